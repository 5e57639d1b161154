"""Turning prompt.md into messages: the instructions, the examples as chat turns, then the rest.

An example is known by its turns, in any language: a section that holds a question and replies.
"""

import re
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

from reactloop.base.errors import InputError
from reactloop.base.files import read_text
from reactloop.base.messages import Message
from reactloop.dialects.labels import find_labels

MAX_PROMPT_CHARS = 200_000
HEADING = re.compile(r"^(?=#{1,6}[ \t])", re.MULTILINE)
# A rule runs on over its indented lines.
RULE = re.compile(
    r"^[ \t]*+\(?(\d{1,3})[.)][ \t]+(.*(?:\n[ \t]++(?!\d+[.)])\S.*)*)\n?", re.MULTILINE
)
LABEL = re.compile(r"^([^\W\d][\w ]{0,24}?) ?[:：]", re.MULTILINE)
CALL = re.compile(r"^[\w ]{1,25}[:：] ?([\w-]+)[(\[].*[)\]][ \t]*$", re.MULTILINE)
CALLED_TOOL = re.compile(r"^Action ?: *([\w-]+)", re.MULTILINE)
STRAIGHT = str.maketrans("“”‘’\u00a0\u202f", "\"\"''  ")
# tool_name("argument")
SAMPLE_CALL = re.compile(r"\btool_name([^\w\n]{1,6})argument([^\w\s]{0,6})")
LISTED_CALL = re.compile(r'^(- \S+?)\("(\w+)"\)', re.MULTILINE)
SLOT = re.compile(r"(?<!\{)\{(?!tools\})[A-Za-z_]{3,40}\}")  # {input}, which LangChain would fill


@dataclass(frozen=True)
class Prompt:
    name: str
    text: str
    messages: list[Message]
    reply_format: str = ""  # quoted back to a model whose reply cannot be read
    summary: str = ""
    left_out: list[str] = field(default_factory=list)


def read_prompt(source: str | PathLike[str]) -> tuple[str, str]:
    """A prompt's name and text. A path is read anew each time, so that an edit shows at once."""
    if not isinstance(source, str):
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
    return name, text.translate(STRAIGHT)


def load_prompt(source: str | PathLike[str], tools: dict[str, str]) -> Prompt:
    """`tools` holds each tool's line for {tools}, by its name."""
    name, text = read_prompt(source)
    above, sections, below = divided(text)
    instructions = (above + below).strip()
    examples, left_out = examples_in(sections, tools)
    opening, closing = (above.strip(), below.strip()) if above.strip() else (instructions, "")
    if "{tools}" not in instructions and any(name not in instructions for name in tools):
        opening += "\n\nTools:\n{tools}"
    listed = "\n".join(tools.values()) or "(none)"
    if shown := SAMPLE_CALL.search(instructions):  # a model writes its calls as the list does
        listed = LISTED_CALL.sub(lambda call: call[1] + shown[1] + call[2] + shown[2], listed)
    messages = [{"role": "system", "content": opening.replace("{tools}", listed)}]
    messages += [turn for example in examples for turn in example]
    if closing:  # a small model heeds most what it read last; servers want the roles to alternate
        messages.append({"role": "user", "content": closing.replace("{tools}", listed)})
        messages.append({"role": "assistant", "content": "OK."})

    counts = {"rule": len(RULE.findall(instructions)), "example": len(examples), "tool": len(tools)}
    summary = ", ".join(f"{count} {word}{'s' * (count != 1)}" for word, count in counts.items())
    if slots := ", ".join(dict.fromkeys(SLOT.findall(text))):
        left_out.append(f"a value for {slots}. Only {{tools}} is filled: delete the other slots")
    is_named = re.search(r'\b(?:Thought|Action|Final Answer)\b|"action"|tool_name', text)
    if not (sections or is_named or find_labels(text)):
        left_out.append(
            "the format. This prompt teaches no Thought, Action or Final Answer, so replies may "
            "be unreadable. Copy the opening of the shipped prompt.md into it"
        )
    return Prompt(name, text, messages, format_in(instructions), summary, left_out)


def examples_in(
    sections: list[str], tools: dict[str, str]
) -> tuple[list[list[Message]], list[str]]:
    """Each as a chat, which a small model follows far better. And what could not be used."""
    examples, left_out = [], []
    known = {"none", "finish", *(name.lower() for name in tools)}
    for section in sections:
        heading, (lead, *parts) = section.partition("\n")[0].strip(), turns(section)
        called = {*CALLED_TOOL.findall(section), *CALL.findall(section)}
        if lacking := sorted(tool for tool in called if tool.lower() not in known):
            left_out.append(f'"{heading}", since it calls {lacking[0]}, which is not a tool here')
        elif not parts or not all(parts) or len(parts) % 2:
            raise InputError(
                f'In the prompt, "{heading}" needs a Question line, and a reply after that '
                "and after each Observation. Complete it, or delete it."
            )
        else:
            roles = ("user", "assistant") * (len(parts) // 2)
            examples.append([{"role": r, "content": c} for r, c in zip(roles, parts, strict=True)])
            if lead:
                left_out.append(f'the text between "{heading}" and its question, which is no turn')
    return examples, left_out


def divided(text: str) -> tuple[str, list[str], str]:
    """The instructions above the last example, the examples, and all that is left below."""
    above, examples, below = "", [], ""
    for section in HEADING.split(text):
        if is_example(section):
            above, below = above + below, ""
            examples.append(section)
        else:
            below += section
    return above, examples, below


def format_in(instructions: str) -> str:
    """Each paragraph from its Thought on, if those show how to act and not only how to answer."""
    shown = []
    for paragraph in re.split(r"\n\s*\n", instructions):
        labels = [label for label in find_labels(paragraph) if label.kind != "question"]
        if labels and labels[0].kind == "thought":
            ends = (label.start for label in labels if label.kind == "observation")
            shown.append(paragraph[labels[0].start : next(ends, None)].strip("`\n "))
    acting = [part for part in shown if "answer" not in {f.kind for f in find_labels(part)}]
    shows_action = acting or any(f.kind == "action" for part in shown for f in find_labels(part))
    return "\nor\n".join(shown) if shows_action else "the format that your instructions give."


def is_example(section: str) -> bool:
    if re.match(r"#+[ \t]+example\b", section, re.IGNORECASE):
        return True
    lead, *parts = turns(section)
    above = section.partition("\n")[0] + f"\n{lead}"
    if not section.startswith("#") or RULE.search(above) or re.search("(?i)format|{tools}", above):
        return False
    is_whole = len(parts) > 1 and all(parts) and not CALL.search(parts[-1])
    answers = is_whole and any("answer" in label.kind for label in find_labels(parts[-1]))
    return answers or (is_whole and bool(CALL.search(section)))


def turns(section: str) -> list[str]:
    """The text before the first question; then what the user and the model say, in turn."""
    body = section.partition("\n")[2]
    known = {label.start: label.kind for label in find_labels(body)}
    lines = list(LABEL.finditer(body))
    asking = [line for line in lines if known.get(line.start()) in ("question", "observation")]
    if lines and lines[0].start() not in known and "question" not in known.values():
        asking.append(lines[0])  # in a language that we do not know: the first label,
        asking += [  # and each that follows a call
            line for line in lines if CALL.match(body[: line.start()].rstrip().rpartition("\n")[2])
        ]
    if not asking:
        return [body.strip()]
    words = "|".join({re.escape(line[1]) for line in asking})
    user_turn = rf"(?m)^((?:{words}) ?[:：].*(?:\n[ \t]+\S.*)*)"
    return [part.strip() for part in re.split(user_turn, body)]
