"""Finding a prompt's examples, and cutting each into the turns of a chat.

An example is a section that holds a question and replies, in any language.
"""

import re

from reactloop.base.errors import InputError
from reactloop.base.messages import Message
from reactloop.dialects.labels import find_labels
from reactloop.run.prompt.sections import NUMBERED_ITEM, heading_of

EXAMPLE_HEADING = re.compile(r"#+[ \t]+example\b", re.IGNORECASE)
# "Question:", or a label in any other language, such as "Вопрос:"
ANY_LABEL = re.compile(r"^([^\W\d][\w ]{0,24}?)[ \u00a0\u202f]?[:：]", re.MULTILINE)
# Any label, and then a call: Действие: calculate("1")
CALL_LINE = re.compile(r"^[\w ]{1,25}[:：] ?([\w-]+)[(\[].*[)\]][ \t]*$", re.MULTILINE)
# "Action: calculate", whatever follows the name
ACTION_LINE = re.compile(r"^Action[ \u00a0\u202f]?: *([\w-]+)", re.MULTILINE)


def is_example(section: str) -> bool:
    """Return whether a section is an example, judged by its heading or else by its turns."""
    if EXAMPLE_HEADING.match(section):
        return True
    if not section.startswith("#"):
        return False

    introduction, turns = split_turns(section)
    opening = f"{heading_of(section)}\n{introduction}"
    if NUMBERED_ITEM.search(opening) or "format" in opening.lower() or "{tools}" in opening:
        return False  # these are instructions, which show the format with sample turns
    if len(turns) < 2 or not all(turns) or CALL_LINE.search(turns[-1]):
        return False  # this conversation does not reach an answer
    has_answer = any("answer" in label.kind for label in find_labels(turns[-1]))
    return has_answer or bool(CALL_LINE.search(section))


def tools_called_in(example: str) -> list[str]:
    """Return the names of the tools that an example calls, in alphabetical order."""
    return sorted({*ACTION_LINE.findall(example), *CALL_LINE.findall(example)})


def as_chat(example: str) -> list[Message]:
    """Turn an example into messages, in which the user and the model speak in turn."""
    _, turns = split_turns(example)
    if not turns or not all(turns) or len(turns) % 2 == 1:
        raise InputError(
            f'In the prompt, "{heading_of(example)}" needs a Question line, and a reply after '
            "that and after each Observation. Complete it, or delete it."
        )
    messages: list[Message] = []
    for asked, replied in zip(turns[0::2], turns[1::2], strict=True):
        messages.append({"role": "user", "content": asked})
        messages.append({"role": "assistant", "content": replied})
    return messages


def split_turns(section: str) -> tuple[str, list[str]]:
    """Return the text before a section's question, and then the turns. The user's comes first."""
    body = section.partition("\n")[2]
    labels = user_labels(body)
    if not labels:
        return body.strip(), []
    any_label = "|".join(re.escape(label) for label in labels)
    # A user's turn is one such line, with the indented lines below it.
    user_turn = rf"(?m)^((?:{any_label})[ \u00a0\u202f]?[:：].*(?:\n[ \t]+\S.*)*)"
    introduction, *turns = [part.strip() for part in re.split(user_turn, body)]
    return introduction, turns


def user_labels(body: str) -> set[str]:
    """Return the words that begin the user's turns, such as "Question" and "Observation"."""
    kind_at = {label.start: label.kind for label in find_labels(body)}
    lines = list(ANY_LABEL.finditer(body))
    words = {line[1] for line in lines if kind_at.get(line.start()) in ("question", "observation")}

    if lines and lines[0].start() not in kind_at and "question" not in kind_at.values():
        # We do not know this language. The first label asks, and one that follows a call observes.
        words.add(lines[0][1])
        for line in lines:
            line_above = body[: line.start()].rstrip().rpartition("\n")[2]
            if CALL_LINE.match(line_above):
                words.add(line[1])
    return words
