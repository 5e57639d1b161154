"""A ReAct agent: the model reasons, a tool acts, the model observes, until there is an answer.

The model only ever writes text, in the format that prompt.md teaches. Three regular expressions
read that text, and one loop decides what happens next. Edit a pattern or delete a guard, and see.
"""

import re
from pathlib import Path
from typing import NamedTuple

from reactloop import LLM, Answer, Approve, OnStep, Run, Tools  # Run, and five types
from reactloop.dialects import Tidied, running_on, tidy, unescape  # for replies that stray
from reactloop.run.guards import repeated, wasted_replies  # for models that go in circles
from tools import TOOLS

PROMPT = Path(__file__).with_name("prompt.md")
LAST_STEP = "This is your last step. Give your Final Answer now, from what you have."
MOVE_ON = "Give your Final Answer now, from what you have, or say what you could not find."
WARN_AFTER = 2  # wasted replies in a row: the model is told to move on
GIVE_UP_AFTER = 3  # wasted replies in a row: the run ends

# With MULTILINE, ^ is the start of any line. With DOTALL, (.+) goes on over several lines.
# Thought: I need the length of the Nile.
THOUGHT = re.compile(r"^Thought:(.+)", re.MULTILINE | re.DOTALL)
# Final Answer: About 6,650 km.
FINAL_ANSWER = re.compile(r"^Final Answer:(.+)", re.MULTILINE | re.DOTALL)
# Action: search_web("Nile length")
QUOTED = r'"((?:[^"\\\n]|\\.)*)"'  # like "(.*)", but a quote inside it must be written \"
ACTION = re.compile(rf"^Action: ([\w-]+)\({QUOTED}\)$", re.MULTILINE)


def before(pattern: re.Pattern[str], text: str) -> str:
    """Return the text that stands before the pattern's first match, or all of it."""
    match = pattern.search(text)
    return text[: match.start()] if match else text


def parse_thought(text: str) -> str | None:
    text = before(ACTION, before(FINAL_ANSWER, text))  # a thought ends where the move begins
    match = THOUGHT.search(text)
    return match[1].strip() if match else None


def parse_action(text: str) -> tuple[str, str] | tuple[None, None]:
    match = ACTION.search(before(FINAL_ANSWER, text))  # an Action inside an answer is only text
    if not match:
        return None, None
    return match[1].lower(), unescape(match[2])  # unescape turns \" back into "


def parse_final_answer(text: str) -> str | None:
    match = FINAL_ANSWER.search(text)
    return match[1].strip() if match else None


def user(text: str) -> dict[str, str]:
    return {"role": "user", "content": text}


def assistant(text: str) -> dict[str, str]:
    return {"role": "assistant", "content": text}


def react_agent(
    question: str,
    max_steps: int = 6,  # calls to the model
    *,  # the rest are given by name
    llm: LLM = None,  # a model's name, or a function from messages to text; default: .env
    tools: Tools = None,  # a list of functions, or of their names; default: TOOLS
    prompt: str | Path | None = None,  # its text, or its file; default: PROMPT
    verbose: bool = True,  # show each step
    after: Answer | None = None,  # an earlier answer, whose conversation goes on
    approve: Approve = None,  # approve(name, argument) is asked before each call
    on_step: OnStep = None,  # on_step(step) is given each finished step
) -> Answer:
    """Answer a question with tools. The Answer is a string that also holds the run's `steps`."""
    # `run` holds the model and the tools, and writes down each step for the trace.
    run = Run(
        question,
        llm=llm,
        tools=TOOLS if tools is None else tools,
        prompt=PROMPT if prompt is None else prompt,
        max_steps=max_steps,
        after=after,
        approve=approve,
    )
    # The model remembers nothing, so it is sent this whole list each time: prompt.md (with its
    # examples as turns of a chat), the conversation of `after` if there is one, and the question.
    messages = run.prompt.messages + run.earlier + [user(f"Question: {run.question}")]

    with run.watched(verbose, on_step):  # shows the steps, also if an error ends the run
        for step in range(1, max_steps + 1):
            if step == max_steps:
                run.tell(messages, "last_step", LAST_STEP)  # joins the last message, with a note

            # REASON. A model often writes on past its Action, and even makes up the Observation.
            # `stop_when` watches the text while it is written, and stops the model there.
            reply = run.ask(messages, stop_when=running_on(THOUGHT, ACTION, FINAL_ANSWER))

            # Replies vary. tidy() drops private thinking, cuts the reply after its first Action
            # or Final Answer, and respells search_web[Nile] as search_web("Nile"). Delete this
            # line, and the three patterns are on their own.
            reply = tidy(reply, THOUGHT, ACTION, FINAL_ANSWER)

            # PARSE.
            thought = parse_thought(reply)
            name, argument = parse_action(reply)
            answer = None if name else parse_final_answer(reply)  # only the first move counts
            # This shows the move, and makes it the call that the guards below judge.
            run.record(reply, thought, name, argument)

            # ACT, unless one of the guards below finds a fault.
            fault = check_reply(run, reply, name, answer) or check_call(run, name)
            if fault:
                observation = run.refuse(fault.note, fault.words)  # returns the words
            elif answer:
                return run.finish(answer)
            else:
                # This is tool(argument), within a time limit. An exception or a timeout comes
                # back as text that begins "Error:".
                observation = run.call(name, argument)

            # OBSERVE. The reply goes into the list in the model's own spelling, then the result.
            messages.append(assistant(reply.original))
            messages.append(user(f"Observation: {observation}"))

            # A reply is wasted if it ran no tool, or failed as before. We count those in a row.
            if wasted_replies(run) == WARN_AFTER:
                run.tell(messages, "move_on", MOVE_ON)
            if wasted_replies(run) == GIVE_UP_AFTER:
                return run.give_up("stuck")
        return run.give_up("max_steps")  # "No answer", and what was found


class Fault(NamedTuple):
    """Why a reply or a call is not used."""

    note: str  # the name of a note in the trace, for you
    words: str  # the Observation, for the model


# The guards. Each `if` that returns a Fault stops one thing: delete it, and that gets through.
# The one exception is `approve`, which run.call() obeys whatever you delete here.


def check_reply(run: Run, reply: Tidied, name: str | None, answer: str | None) -> Fault | None:
    if reply.cut_off:  # the model's output limit ended it: "Final Answer: 12" may have been 1250
        words = "Error: your reply was cut off at the output limit. Write a shorter one."
        return Fault("cut_off", words)
    if not name and not answer:  # reply.problem says why; reply_format is quoted from prompt.md
        problem = f"Error: your reply was not used, because {reply.problem}."
        advice = f"Reply like this:\n{run.prompt.reply_format}\nThe tools are: {run.tools.names}."
        return Fault("unreadable", f"{problem} {advice}")
    # reply.invented is the text of an Observation that the model wrote ahead of its answer.
    if answer and reply.invented and not run.came_from_a_tool(reply.invented):
        words = "Error: you wrote an Observation. Only tools give those."
        return Fault("invented_observation", words)
    return None


def check_call(run: Run, name: str | None) -> Fault | None:
    if name is None:  # there is no call to check
        return None
    if run.is_last_step:  # the model would never read the result
        return Fault("no_step_left", "Error: no step is left for this call.")
    if name not in run.tools:
        problem = f"Error: there is no tool named {name}. The tools are: {run.tools.names}."
        return Fault("unknown_tool", f"{problem} Use one of those, or answer from what you have.")
    # A tool may act, so a second call may do harm. @register_tool(polls=True) allows repeats.
    earlier = repeated(run)  # the step that made this same call, unless a retry could help
    if earlier:
        problem = f"You already made this call, and it gave: {str(earlier.observation)[:200]}"
        return Fault("repeat", f"{problem}\nIt was not run again. Go on with what you have.")
    verdict = run.approval()  # what approve(name, argument) returns; with no `approve`, True
    if verdict is not True:  # `if not verdict` would take a reason, such as "Not now", for a yes
        reason = verdict if isinstance(verdict, str) else ""
        return Fault("declined", reason or "The user declined this call. Do not make it again.")
    return None
