"""Turning prompt.md into messages: the instructions, the examples as chat turns, then the rest."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from os import PathLike
from pathlib import Path

from reactloop.base.errors import InputError
from reactloop.base.files import read_text
from reactloop.base.messages import Message
from reactloop.dialects.labels import find_labels
from reactloop.run.prompt_parts import fit_to_tools, is_example, rules_of, sections_of, split_turns

MAX_PROMPT_CHARS = 200_000
# Word types curly quotes, and the model would copy them into its calls.
PLAIN_QUOTES_AND_SPACES = str.maketrans("“”‘’\u00a0\u202f", "\"\"''  ")
# The marks around the argument of tool_name("argument"), or of tool_name <<argument>>
SAMPLE_CALL = re.compile(r"\btool_name([^\w\n]{1,6})argument([^\w\s]{0,6})")
# A line of the list of tools: - calculate("expression")
LISTED_CALL = re.compile(r'^(- \S+?)\("(\w+)"\)', re.MULTILINE)
# {input}, which LangChain would fill
OTHER_SLOT = re.compile(r"(?<!\{)\{(?!tools\})[A-Za-z_]{3,40}\}")
# A format in any language has a colon or a bracket. Plain prose can only name ours.
SIGN_OF_A_FORMAT = re.compile(r"[:：=<(\[]|\b(?:Thought|Action|Final Answer)\b")


@dataclass(frozen=True)
class Prompt:
    """A prompt that is ready to be sent."""

    name: str
    text: str
    messages: list[Message]
    reply_format: str = ""  # quoted back to a model whose reply cannot be read
    summary: str = ""  # "6 rules, 2 examples, 3 tools"
    left_out: list[str] = field(default_factory=list)  # what the model is not sent, and why


class ReducedPrompt(str):
    """A prompt's text with some parts switched off. It names them, so that a run can say so."""

    left_out: Sequence[str] = ()


def read_prompt(source: str | PathLike[str]) -> tuple[str, str]:
    """Return a prompt's name and text. A file is read anew each time, so an edit shows at once."""
    text: str
    if isinstance(source, ReducedPrompt):
        name, text = "(with parts switched off)", source
    elif not isinstance(source, str):
        name, text = str(source), read_text(Path(source), 5 * MAX_PROMPT_CHARS)
    elif re.fullmatch(r"\S+\.(md|txt)", source):
        raise InputError(f"prompt takes the text itself. For a file, pass Path({source!r}).")
    else:
        name, text = "(given as text)", source.replace("\r\n", "\n")

    if not text.strip():
        raise InputError(
            f"The prompt {name} is empty. Restore it, or copy one from `reactloop new`."
        )
    if len(text) > MAX_PROMPT_CHARS:
        raise InputError(f"The prompt {name} has over {MAX_PROMPT_CHARS:,} characters. Shorten it.")
    return name, text


def load_prompt(source: str | PathLike[str], tools: dict[str, str]) -> Prompt:
    """Read a prompt, and make its messages. `tools` maps each name to its line for {tools}."""
    name, text = read_prompt(source)
    prompt = parse_prompt(name, text, tuple(tools.items()))
    switched_off = text.left_out if isinstance(text, ReducedPrompt) else []
    # Each run gets messages of its own, because a student's loop may change them.
    messages = [dict(message) for message in prompt.messages]
    return replace(prompt, messages=messages, left_out=[*switched_off, *prompt.left_out])


@lru_cache(maxsize=8)
def parse_prompt(name: str, text: str, listings: tuple[tuple[str, str], ...]) -> Prompt:
    """Make the messages for a prompt's text. They are made again only if it or the tools change."""
    tools = dict(listings)
    text = text.translate(PLAIN_QUOTES_AND_SPACES)
    sent, left_out = fit_to_tools(text, tools)
    above, examples, below = split_at_examples(sent)
    instructions = above + below
    if not above.strip():
        above, below = instructions, ""
    if "{tools}" not in instructions and any(tool not in instructions for tool in tools):
        above = f"{above.strip()}\n\nTools:\n{{tools}}"
    tool_list = list_tools(tools, instructions)

    messages = [{"role": "system", "content": above.strip().replace("{tools}", tool_list)}]
    # A small model follows an example far better as a chat than inside its instructions.
    for example in examples:
        opening, turns = split_turns(example)
        heading, _, introduction = opening.partition("\n")
        if not turns or not all(turns) or len(turns) % 2 == 1:
            raise InputError(
                f'In the prompt, "{heading}" needs a Question line, and a reply after that and '
                "after each Observation. Complete it, or delete it."
            )
        if introduction:
            left_out.append(f'the text between "{heading}" and its question, which is no turn')
        for position, turn in enumerate(turns):
            messages.append({"role": "assistant" if position % 2 else "user", "content": turn})
    if below.strip():
        # A small model heeds most what it read last, and servers want the roles to alternate.
        messages.append({"role": "user", "content": below.strip().replace("{tools}", tool_list)})
        messages.append({"role": "assistant", "content": "OK."})

    counts = {"rule": len(rules_of(sent)), "example": len(examples), "tool": len(tools)}
    summary = ", ".join(f"{n} {noun}" if n == 1 else f"{n} {noun}s" for noun, n in counts.items())
    left_out += missing_parts(text)
    return Prompt(name, text, messages, reply_format_in(instructions), summary, left_out)


def split_at_examples(text: str) -> tuple[str, list[str], str]:
    """Return the instructions above the last example, the examples, and the text below them."""
    above, below = "", ""
    examples = []
    for section in sections_of(text):
        if is_example(section):
            examples.append(section)
            above += below
            below = ""
        else:
            below += section
    return above, examples, below


def list_tools(tools: dict[str, str], instructions: str) -> str:
    """Return the text for {tools}, with calls written as the instructions write them.

    A model copies this list, so the list must not contradict a student's own format.
    """
    listed = "\n".join(tools.values()) or "(none)"
    sample = SAMPLE_CALL.search(instructions)
    if not sample:
        return listed
    return LISTED_CALL.sub(lambda call: call[1] + sample[1] + call[2] + sample[2], listed)


def missing_parts(text: str) -> list[str]:
    """Describe what a prompt lacks: values for another library's slots, or a reply format."""
    missing = []
    slots = ", ".join(dict.fromkeys(OTHER_SLOT.findall(text)))
    if slots:
        missing.append(f"a value for {slots}. Only {{tools}} is filled: delete the other slots")
    if not SIGN_OF_A_FORMAT.search(text):
        missing.append(
            "the format. This prompt teaches no Thought, Action or Final Answer, so replies may "
            "be unreadable. Copy the opening of the shipped prompt.md into it"
        )
    return missing


def reply_format_in(instructions: str) -> str:
    """Return the sample replies of the instructions, as a reminder for a model that strays.

    A reminder that showed only how to act, or only how to answer, would push the model that way.
    So unless the samples show both, the model is only pointed back to its instructions.
    """
    samples = []
    for paragraph in re.split(r"\n\s*\n", instructions):
        labels = [label for label in find_labels(paragraph) if label.kind != "question"]
        if labels and labels[0].kind in ("thought", "action", "answer"):
            ends = [label.start for label in labels if label.kind == "observation"]
            samples.append(paragraph[labels[0].start : min(ends, default=None)].strip("`\n "))
    reminder = "\nor\n".join(samples)
    kinds = {label.kind for label in find_labels(reminder)}
    if "answer" in kinds and ("action" in kinds or SAMPLE_CALL.search(reminder)):
        return reminder
    return "the format that your instructions give."
