"""Telling a label that makes a move from a label that is only mentioned or quoted."""

import re
from itertools import islice

from reactloop.dialects.labels import MOVE_KINDS, Label, label_of

MAX_TRIES = 10  # each try may scan the whole reply, so their number has a limit
MAX_INLINE_LABELS = 20

# "Action:" or "**Final Answer:**" in the middle of a line.
INSIDE_LINE = re.compile(
    r"(?<=[\s。.!?])(?P<open>\*{0,2})"
    r"(?:(?P<action>Action|ACTION)|(?P<answer>Final [Aa]nswer|FINAL ANSWER))"
    r"(?: \d{1,3})?(?P<early>\*{0,2}) ?[:：](?P<late>(?P=open))?"
)
CALL_TO_LINE_END = re.compile(r" ?\w++[(\[].*[)\]]$", re.MULTILINE)  # search_web[tides]
SPOKEN_OF = re.compile(r"[ \t]*+`[^`\n]{1,20}`:? [a-z]++ ")  # `Final Answer:` comes later
FENCED = re.compile(r'^(```|~~~|""").*?^\1', re.MULTILINE | re.DOTALL)
SENTENCE_ENDS = (".", "!", "?", "。", "！", "？")


def inline_label(text: str, end: int, may_be_last: bool) -> Label | None:
    """Return the first label before `end` that makes a move in the middle of a line.

    It must follow a whole sentence, as in "I need the tides. Action: ...". With `may_be_last`,
    it also counts if it has a whole call, and nothing more stands between that call and `end`.
    """
    for match in islice(INSIDE_LINE.finditer(text, 0, end), MAX_INLINE_LABELS):
        line_so_far = text[: match.start()].rpartition("\n")[2].rstrip()
        # A fence or a ">" around the whole reply quotes nothing.
        in_fence = is_in_fence(text, match.start()) and not text.startswith("```")
        in_block_quote = line_so_far.startswith(">") and not text.startswith(">")
        if in_fence or in_block_quote or has_open_quote(line_so_far):
            continue
        if line_so_far.endswith(SENTENCE_ENDS):
            return label_of(match)
        if may_be_last and match["action"]:
            call = CALL_TO_LINE_END.match(text, match.end())
            if call and not text[call.end() : end].strip():
                return label_of(match)
    return None


def is_in_fence(text: str, position: int) -> bool:
    """Return whether a ``` fence is open at this position."""
    return text.count("```", 0, position) % 2 == 1


def has_open_quote(line: str) -> bool:
    """Return whether the line opens a quotation that it does not close."""
    opened = len(re.findall(r"[“«„]|(?<!\S)['‘]", line))
    closed = len(re.findall(r"[”»]|(?<=\S)['’](?!\w)", line))  # the ' of "it's" closes nothing
    return opened > closed or line.count('"') % 2 == 1 or line.count("`") % 2 == 1


def quoted_positions(text: str, labels: list[Label]) -> set[int]:
    """Return where the labels begin that are only quoted: in `ticks`, after a > or in a fence."""
    quoted = {label.start for label in labels if SPOKEN_OF.match(text, label.start)}

    in_block_quote = {label.start for label in labels if label.bullet.startswith(">")}
    if len(in_block_quote) < len(labels):  # otherwise the whole reply stands in a block quote
        quoted |= in_block_quote

    for fence in islice(FENCED.finditer(text), MAX_TRIES):
        before = [label for label in labels if label.start < fence.start()]
        unquoted = [label for label in before if label.start not in quoted]
        if unquoted and unquoted[-1].kind == "thought":
            quoted |= quoted_in_fence(fence, labels)
    return quoted


def quoted_in_fence(fence: re.Match[str], labels: list[Label]) -> set[int]:
    """Return where the labels begin that a fence inside a thought only quotes.

    A model may also put its real move in a fence, so the text around the fence decides.
    """
    text = fence.string
    inside = [label for label in labels if fence.start() < label.start < fence.end()]
    after = [label for label in labels if label.start >= fence.end()]
    kinds_after = [label.kind for label in after if label.kind != "thought"]
    next_label = after[0].start if after else len(text)

    a_move_follows = bool(kinds_after) and kinds_after[0] in MOVE_KINDS
    is_introduced = text[: fence.start()].rstrip().endswith(":")  # "The page says:"
    is_discussed = bool(text[fence.end() : next_label].strip())  # "I will ignore that."

    if a_move_follows and (is_introduced or is_discussed):
        return {label.start for label in inside}
    if a_move_follows:
        return {label.start for label in inside if label.kind == "answer"}
    if is_introduced and is_discussed:
        return {label.start for label in inside if label.kind != "json"}
    return set()
