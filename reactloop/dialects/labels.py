"""The labels of a reply or a prompt: `Action:`, `**Action 2**:`, `### Action`, `Pensée :`."""

import re
from dataclasses import dataclass

# Each kind of label, with the words that models write for it.
WORDS = {
    "input": (
        r"action(?: ?\d{1,3})?[ _]?input|tool[ _]input|input|arguments?|args"
        r"|entr[ée]e(?: de l['’]action| d['’]action)?"
        r"|entrada(?: de (?:la )?acci[óo]n)?|(?:行动|动作)?输入"
    ),
    "thought": (
        r"thoughts?|thinking|reasoning|pens[ée]e|r[ée]flexion|raisonnement|pensamiento"
        r"|pensamento|pensiero|gedanke|思考|想法"
    ),
    "action": r"action|acci[óo]n|a[çc][ãa]o|azione|aktion|行动|动作",
    "observation": r"observation|observaci[óo]n|observa[çc][ãa]o|beobachtung|观察(?:结果)?",
    "answer": (
        r"final[ _-]?(?:answer|response)|r[ée]ponse finale|respuesta final|resposta final"
        r"|risposta finale|(?:endgültige|finale) antwort|最终(?:答案|回答)"
    ),
    "weak_answer": r"answer|r[ée]ponse|respuesta|antwort|答案",  # without the word "final"
    "question": r"question",
}
MOVE_KINDS = ("action", "answer", "weak_answer", "json")  # "json" marks where a JSON call begins

# The parts of a label such as "- **Action 2:**". A repeat such as *+ never gives back what it
# has matched. Every repeat is of that sort or has a bound, so the time stays linear.
BULLET = r"(?P<bullet>(?:[-*+•>]|\d{1,2}[.)]|#{1,6})[ \t]++)?"
STEP_NUMBER = r"(?:step \d{1,2}[:.] )?"
EMOJI = r"(?:[\u2190-\u2bff\ufe0f\u200d\U0001f300-\U0001faff]{1,6}+ ?)?"
OPENING_MARK = r"(?P<open>[*_`]{0,3})"
ANY_WORD = "|".join(f"(?P<{kind}>{words})" for kind, words in WORDS.items())
NUMBER = r"(?: ?\d{1,3})?"
MARK_BEFORE_COLON = r"(?P<early>[*_`]{0,3})"
COLON = r"[ \t\u00a0\u202f]{0,3}(?P<colon>[:：])(?P<late>(?P=open))?"
AT_LINE_START = re.compile(
    rf"^[ \t]*+{BULLET}{STEP_NUMBER}{EMOJI}{OPENING_MARK}(?:{ANY_WORD}){NUMBER}"
    rf"{MARK_BEFORE_COLON}(?:{COLON}|[ \t]*+$)",
    re.IGNORECASE | re.MULTILINE,
)

DSML = r"[｜|]{1,2}DSML[｜|]{1,2}"  # DeepSeek's markup
CALL_TAGS = rf"<tool_call>|<function[= ]|\[TOOL_CALLS\]|<\|python_tag\|>|<{DSML}"
LINE_OF_JSON = r"^[ \t]*+(?=(?:\[\s{0,9})?\{\s{0,40}[\"'])"  # it begins {" or [{"
JSON_START = re.compile(f"{CALL_TAGS}|{LINE_OF_JSON}", re.MULTILINE)


@dataclass(frozen=True)
class Label:
    """One label in a text. What it introduces begins at `end`."""

    kind: str  # a key of WORDS, or "json"
    start: int
    end: int
    open_mark: str = ""  # the ** of "**Action: x**", which closes at the end of the line
    bullet: str = ""  # such as "- ", "1. ", "> " or "## "


def find_labels(text: str) -> list[Label]:
    """Return the labels that begin a line, and the starts of JSON calls, in their order."""
    labels = []
    for match in AT_LINE_START.finditer(text):
        is_heading = match["open"] or "#" in (match["bullet"] or "")
        if match["colon"] or is_heading:  # a bare word on a line of its own is no label
            labels.append(label_of(match))
    for match in JSON_START.finditer(text):
        labels.append(Label("json", match.start(), match.start()))
    return sorted(labels, key=lambda label: label.start)


def label_of(match: re.Match[str]) -> Label:
    """Return the Label for a match of a pattern that has the groups of AT_LINE_START."""
    groups = match.groupdict()
    kind = next(kind for kind in WORDS if groups.get(kind))
    mark_is_closed = groups["early"] or groups["late"]
    open_mark = "" if mark_is_closed else groups["open"]
    return Label(kind, match.start(), match.end(), open_mark, groups.get("bullet") or "")
