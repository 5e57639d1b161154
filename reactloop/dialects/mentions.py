"""Telling a label that makes a move from one that is only mentioned or quoted."""

import re
from itertools import islice

from reactloop.dialects.labels import Label, matched_label

INSIDE_LINE = re.compile(
    r"(?<=[\s。.!?])(?P<open>\*{0,2})"
    r"(?:(?P<action>Action|ACTION)|(?P<answer>Final [Aa]nswer|FINAL ANSWER))"
    r"(?: \d{1,3})?(?P<early>\*{0,2}) ?[:：](?P<late>(?P=open))?"
)
CALL_TO_LINE_END = re.compile(r" ?\w++[(\[].*[)\]]$", re.MULTILINE)
SPOKEN_OF = re.compile(r"[ \t]*+`[^`\n]{1,20}`:? [a-z]++ ")  # `Final Answer:` comes later
FENCED = re.compile(r'^(```|~~~|""").*?^\1', re.MULTILINE | re.DOTALL)
MOVES = ("action", "answer", "weak_answer", "json")
MAX_TRIES = 10  # each try may scan the whole reply


def inside_lines(text: str, end: int, is_last: bool) -> Label | None:
    """ "I need the crossings. Action: ...", but not a label that is only quoted or spoken of."""
    for match in list(INSIDE_LINE.finditer(text, 0, end))[:20]:
        before = text[: match.start()].rpartition("\n")[2].rstrip()
        call = is_last and match["action"] and CALL_TO_LINE_END.match(text, match.end())
        is_call = call and not text[call.end() : end].strip()
        is_fenced = text.count("```", 0, match.start()) % 2 and not text.startswith("```")
        is_quoted = is_fenced or in_quotes(before) or (before[:1] == ">" != text[0])
        if not is_quoted and (is_call or before.endswith(tuple(".!?。！？"))):
            return matched_label(match)
    return None


def in_quotes(before: str) -> bool:
    opened = len(re.findall(r"[“«„]|(?<!\S)['‘]", before))
    closed = len(re.findall(r"[”»]|(?<=\S)['’](?!\w)", before))
    return bool(opened > closed or before.count('"') % 2 or before.count("`") % 2)


def quoted(text: str, found: list[Label]) -> set[int]:
    """Where the labels begin that a thought only quotes: after a >, in `ticks` or in a fence."""
    starts = {label.start for label in found if SPOKEN_OF.match(text, label.start)}
    in_quote = {label.start for label in found if label.bullet.startswith(">")}
    if len(in_quote) < len(found):  # or else the whole reply stands in one
        starts |= in_quote
    for fence in islice(FENCED.finditer(text), MAX_TRIES):
        before = [label for label in found if label.start < fence.start()]
        before = [label for label in before if label.start not in starts]
        if [label.kind for label in before[-1:]] != ["thought"]:
            continue
        after = [label for label in found if label.start >= fence.end()]
        moves_on = next((label.kind for label in after if label.kind != "thought"), "") in MOVES
        is_introduced = text[: fence.start()].rstrip().endswith(":")
        is_discussed = text[fence.end() : after[0].start if after else None].strip()
        starts |= {
            label.start
            for label in found
            if fence.start() < label.start < fence.end()
            and (moves_on or (is_introduced and is_discussed and label.kind != "json"))
            and (is_introduced or is_discussed or label.kind == "answer")
        }
    return starts
