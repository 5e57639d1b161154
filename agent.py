"""A ReAct agent: the model reasons, a tool acts, the model observes, until there is an answer.

The model only ever writes text, in the format that prompt.md teaches. Three regular expressions
read that text, and one loop decides what happens next. Edit a pattern or delete a branch, and see.
"""

import re
from collections.abc import Callable, Iterable
from pathlib import Path

from reactloop import LLM, Answer, Run, Step, Toolbox, check_tools_module, load_prompt
from reactloop.dialects import first_move, tidy, unescape
from reactloop.run.guards import is_stuck, repeated
from reactloop.run.provenance import miscopied

check_tools_module(__file__)  # another file named tools.py could hide ours
from tools import TOOLS  # noqa: E402

PROMPT = Path(__file__).with_name("prompt.md")

# Thought: I need the length of the Nile.
THOUGHT = re.compile(r"^Thought:(.+)", re.MULTILINE | re.DOTALL)
# Action: search_web("Nile length")
ACTION = re.compile(r'^Action: ([\w-]+)\("((?:[^"\\\n]|\\.)*)"\)$', re.MULTILINE)
# Final Answer: The Nile is about 6,650 km long.
FINAL_ANSWER = re.compile(r"^Final Answer:(.+)", re.MULTILINE | re.DOTALL)

# Real models stray. tidy() is text to text: it drops private thinking, cuts the reply after its
# first move (an Action or a Final Answer), and respells a move that these patterns cannot read,
# such as search_web[Nile], like the samples above.


def parse_thought(text: str) -> str | None:
    """The model's reasoning, which stands before its move."""
    text = tidy(text, ACTION, FINAL_ANSWER, THOUGHT)
    match = THOUGHT.search(ACTION.split(FINAL_ANSWER.split(text)[0])[0])
    return (match[1].strip() or None) if match else None


def parse_action(text: str) -> tuple[str, str] | tuple[None, None]:
    """The tool that the model asks for, and its argument. One inside an answer is only text."""
    match = ACTION.search(FINAL_ANSWER.split(tidy(text, ACTION, FINAL_ANSWER, THOUGHT))[0])
    return (match[1].lower(), unescape(match[2])) if match else (None, None)


def parse_final_answer(text: str) -> str | None:
    """The answer. One that follows an Action was cut off: the model had not seen the result."""
    match = FINAL_ANSWER.search(tidy(text, ACTION, FINAL_ANSWER, THOUGHT))
    return (match[1].strip() or None) if match else None


def react_agent(
    question: str,
    max_steps: int = 6,  # calls to the model
    *,
    llm: LLM = None,  # a model's name, or a function from messages to text
    tools: Iterable[Callable[..., object] | str] | None = None,  # default: TOOLS
    prompt: str | Path | None = None,  # its text or its file; default: PROMPT
    verbose: bool = True,
    after: Answer | None = None,  # an earlier answer, whose conversation goes on
    approve: Callable[[str, str], object] | None = None,  # True runs a call; all else declines it
    on_step: Callable[[Step], object] | None = None,
) -> Answer:
    """Answer a question with tools. The result is a string that also holds its `steps`."""
    toolbox = Toolbox(TOOLS if tools is None else tools)
    taught = load_prompt(PROMPT if prompt is None else prompt, toolbox)
    listed = f"The tools are: {', '.join(toolbox) or 'none'}."

    # `run` shows and records. discard() and refuse() add a named note, and return their words.
    with Run(question, llm, taught, toolbox, max_steps, verbose, after, on_step) as run:
        messages = [*taught.messages, *run.earlier, user(f"Question: {run.question}")]
        for step in range(1, max_steps + 1):
            if step == max_steps:
                words = "This is your last step. Give your Final Answer now, from what you have."
                run.tell(messages, "last_step", words)
            reply = run.ask(messages)  # REASON
            name, argument = parse_action(reply)
            answer = parse_final_answer(reply)
            said = first_move(reply, ACTION, FINAL_ANSWER, THOUGHT)  # cut, but not respelled
            run.record(said, parse_thought(reply), name, argument)

            if reply.cut_off and not said.went_on:  # the move itself may be half written
                words = "Error: your reply was cut off at the output limit. Write a shorter one."
                observation = run.discard("cut_off", words)
            elif answer and said.invented and not run.has_seen(said.invented):  # no tool gave it
                words = "Error: you wrote an Observation yourself. Only tools give Observations."
                observation = run.discard("invented_observation", words)
            elif answer:
                return run.finish(answer)
            elif name is None:
                words = f"Error: your reply was not used, because {said.problem}. Reply like this:"
                observation = run.discard("unreadable", f"{words}\n{taught.format}\n{listed}")
            elif step == max_steps:  # no call is left in which the model could read the result
                break
            elif name not in toolbox:
                words = f"Error: there is no tool named {name}. {listed} If none can do this, stop"
                observation = run.refuse("unknown_tool", f"{words} and say so in a Final Answer.")
            elif earlier := repeated(toolbox[name], run.steps):  # with no other new call since
                words = f"You already made this call, and it gave: {earlier.observation!s:.200}"
                observation = run.refuse("repeat", f"{words}\nAnswer, or try something different.")
            elif meant := miscopied(argument, run.sources):  # such as 7205301 for 7,250,301
                words = f'Error: you miscopied a number. Did you mean {name}("{meant}")?'
                observation = run.refuse("miscopied_number", words)
            elif approve and (verdict := run.ask_user(approve)) is not True:
                words = verdict or "The user declined this call. Do not make it again."
                observation = run.refuse("declined", words)
            else:  # ACT. An exception or a timeout comes back as text that begins "Error:"
                observation = run.call(toolbox[name], argument)

            messages += [assistant(said), user(f"Observation: {observation}")]  # OBSERVE
            if is_stuck(run.steps):  # three replies in a row got nowhere
                return run.give_up("stuck")
        return run.give_up("max_steps")  # "No answer", and what was found


def user(text: str) -> dict[str, str]:
    return {"role": "user", "content": text}


def assistant(text: str) -> dict[str, str]:
    return {"role": "assistant", "content": str(text)}
