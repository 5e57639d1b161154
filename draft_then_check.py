"""Exercise 7: the model first answers alone, and the ReAct loop then checks that draft.

python draft_then_check.py "A pen costs $3. What do 14 pens cost, with $5 off?"
reactloop eval arithmetic --agent draft_then_check.py:draft_then_check
"""

import sys

from agent import react_agent
from reactloop import LLM, Answer, plain_errors
from reactloop.lab.baseline import model_alone

CHECK = "A first attempt, made with no tools. Check it with your tools, then answer:"


def draft_then_check(question: str, llm: LLM = None, verbose: bool = True) -> Answer:
    """Answer with chain of thought first, and then let `react_agent` check that answer."""
    draft = model_alone(question, llm=llm, verbose=verbose)
    drafting = draft.steps[0]
    answer = react_agent(f"{question}\n{CHECK}\n{drafting.reply}", llm=llm, verbose=verbose)

    # The draft is part of the cost, so it is added to the answer's totals.
    answer.seconds += draft.seconds
    answer.steps[0].add_tokens(drafting.prompt_tokens, drafting.completion_tokens)
    return answer


if __name__ == "__main__":
    with plain_errors():
        draft_then_check(" ".join(sys.argv[1:]) or "What do 14 pens at $3 cost, with $5 off?")
