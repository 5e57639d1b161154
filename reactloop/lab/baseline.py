"""The model alone, to compare an agent with: one call, and no tools."""

from reactloop.dialects import moves, packaging
from reactloop.models import LLM
from reactloop.run.answer import Answer
from reactloop.run.prompt import Prompt
from reactloop.run.recorder import Run

NO_TOOLS = (
    "Answer the question from what you know, in one sentence. If it needs "
    "arithmetic, work that out first, step by step."
)
CUT_OFF = "No answer: the reply was cut off. REACT_REPLY_TOKENS sets how long a reply may be."


def model_alone(question: str, *, llm: LLM = None, verbose: bool = True) -> Answer:
    """Ask the model once, with no tools and no format. Its whole reply is the answer."""
    prompt = Prompt("(built in)", NO_TOOLS, [{"role": "system", "content": NO_TOOLS}])
    # With max_steps=1, an answer would count as given at the step limit.
    run = Run(question, llm=llm, tools=[], prompt=prompt, max_steps=2, agent="no tools")
    with run.watched(verbose):
        reply = run.ask([*prompt.messages, {"role": "user", "content": run.question}])
        if reply.cut_off:
            # A loop would ask again, but the model alone has only this one step.
            return run.end(CUT_OFF, "cut_off")
        move = moves.first_move(packaging.unpack(reply)[0])
        return run.finish(move.answer or move.said)
