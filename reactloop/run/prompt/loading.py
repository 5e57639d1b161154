"""Turning prompt.md into messages: the instructions, the examples as chat turns, then the rest."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

from reactloop.base.errors import InputError
from reactloop.base.files import read_text
from reactloop.base.messages import Message
from reactloop.dialects.labels import find_labels
from reactloop.run.prompt.examples import as_chat, is_example, split_turns, tools_called_in
from reactloop.run.prompt.rules import rules_of
from reactloop.run.prompt.sections import heading_of, split_sections

MAX_PROMPT_CHARS = 200_000
# Word types curly quotes, and the model would copy them into its calls.
PLAIN_QUOTES_AND_SPACES = str.maketrans("“”‘’\u00a0\u202f", "\"\"''  ")
# The marks around the argument of tool_name("argument"), or of tool_name <<argument>>
SAMPLE_CALL = re.compile(r"\btool_name([^\w\n]{1,6})argument([^\w\s]{0,6})")
# A line of the list of tools: - calculate("expression")
LISTED_CALL = re.compile(r'^(- \S+?)\("(\w+)"\)', re.MULTILINE)
# {input}, which LangChain would fill
OTHER_SLOT = re.compile(r"(?<!\{)\{(?!tools\})[A-Za-z_]{3,40}\}")
FORMAT_WORD = re.compile(r'\b(?:Thought|Action|Final Answer)\b|"action"|tool_name')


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
    name, written = read_prompt(source)
    text = written.translate(PLAIN_QUOTES_AND_SPACES)
    above, examples, below = split_at_examples(text)
    instructions = (above + below).strip()
    usable, left_out = usable_examples(examples, tools)

    if above.strip():
        opening, closing = above.strip(), below.strip()
    else:
        opening, closing = instructions, ""
    if "{tools}" not in instructions and any(tool not in instructions for tool in tools):
        opening += "\n\nTools:\n{tools}"
    tool_list = list_tools(tools, instructions)

    messages = [{"role": "system", "content": opening.replace("{tools}", tool_list)}]
    # A small model follows an example far better as a chat than inside its instructions.
    for example in usable:
        messages += as_chat(example)
    if closing:
        # A small model heeds most what it read last, and servers want the roles to alternate.
        messages.append({"role": "user", "content": closing.replace("{tools}", tool_list)})
        messages.append({"role": "assistant", "content": "OK."})

    if isinstance(written, ReducedPrompt):
        left_out = [*written.left_out, *left_out]
    left_out += missing_parts(text, has_examples=bool(examples))
    counts = {"rule": len(rules_of(text)), "example": len(usable), "tool": len(tools)}
    summary = ", ".join(counted(count, noun) for noun, count in counts.items())
    return Prompt(name, text, messages, reply_format_in(instructions), summary, left_out)


def counted(count: int, noun: str) -> str:
    """Return "1 rule" or "6 rules"."""
    return f"1 {noun}" if count == 1 else f"{count} {noun}s"


def split_at_examples(text: str) -> tuple[str, list[str], str]:
    """Return the instructions above the last example, the examples, and the text below them."""
    above, below = "", ""
    examples = []
    for section in split_sections(text):
        if is_example(section):
            examples.append(section)
            above += below
            below = ""
        else:
            below += section
    return above, examples, below


def usable_examples(examples: list[str], tools: dict[str, str]) -> tuple[list[str], list[str]]:
    """Return the examples that call only these tools, and a description of what is left out."""
    usable, left_out = [], []
    known = {"none", "finish", *(name.lower() for name in tools)}  # "Action: finish" calls nothing
    for example in examples:
        heading = heading_of(example)
        unknown = [tool for tool in tools_called_in(example) if tool.lower() not in known]
        if unknown:
            left_out.append(f'"{heading}", since it calls {unknown[0]}, which is not a tool here')
            continue
        usable.append(example)
        introduction, _ = split_turns(example)
        if introduction:
            left_out.append(f'the text between "{heading}" and its question, which is no turn')
    return usable, left_out


def list_tools(tools: dict[str, str], instructions: str) -> str:
    """Return the text for {tools}, with calls written as the instructions write them.

    A model copies this list, so the list must not contradict a student's own format.
    """
    listed = "\n".join(tools.values()) or "(none)"
    sample = SAMPLE_CALL.search(instructions)
    if not sample:
        return listed
    opening_mark, closing_mark = sample.groups()
    return LISTED_CALL.sub(lambda call: call[1] + opening_mark + call[2] + closing_mark, listed)


def missing_parts(text: str, has_examples: bool) -> list[str]:
    """Describe what a prompt lacks: values for another library's slots, or a reply format."""
    missing = []
    slots = ", ".join(dict.fromkeys(OTHER_SLOT.findall(text)))
    if slots:
        missing.append(f"a value for {slots}. Only {{tools}} is filled: delete the other slots")
    if not (has_examples or FORMAT_WORD.search(text) or find_labels(text)):
        missing.append(
            "the format. This prompt teaches no Thought, Action or Final Answer, so replies may "
            "be unreadable. Copy the opening of the shipped prompt.md into it"
        )
    return missing


def reply_format_in(instructions: str) -> str:
    """Return the sample replies of the instructions, as a reminder for a model that strays.

    A reminder that showed only how to answer would make the model give up its tools. In that
    case the model is only pointed back to its instructions.
    """
    samples = []
    shows_how_to_act = False
    for paragraph in re.split(r"\n\s*\n", instructions):
        labels = [label for label in find_labels(paragraph) if label.kind != "question"]
        if not labels or labels[0].kind not in ("thought", "action", "answer"):
            continue
        observations = [label.start for label in labels if label.kind == "observation"]
        end = observations[0] if observations else len(paragraph)
        sample = paragraph[labels[0].start : end].strip("`\n ")
        samples.append(sample)
        kinds = {label.kind for label in find_labels(sample)}
        if "action" in kinds or "answer" not in kinds:
            shows_how_to_act = True
    if not shows_how_to_act:
        return "the format that your instructions give."
    return "\nor\n".join(samples)
