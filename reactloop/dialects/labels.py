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
# A label begins a line. Some models write all on one line, so it may also follow a sentence.
PLACE = r"(?:^|(?P<inline>(?<=[.!?。！？])|(?=Action Input:)))"
LABEL = re.compile(
    rf"{PLACE}[ \t]*+{BULLET}{STEP_NUMBER}{EMOJI}{OPENING_MARK}(?:{ANY_WORD}){NUMBER}"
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

    kind: str  # a key of WORDS, or "json" where a call in JSON may begin
    start: int
    end: int
    open_mark: str = ""  # the ** of "**Action: x**", which closes at the end of the line
    bullet: str = ""  # such as "- ", "1. " or "## "
    inline: bool = False  # it stands in the middle of a line


def find_labels(text: str, inline: bool = False) -> list[Label]:
    """Return the labels that begin a line, and the starts of JSON calls, in their order.

    With `inline`, labels in the middle of a line count too.
    """
    labels = [Label("json", match.start(), match.start()) for match in JSON_START.finditer(text)]
    for match in LABEL.finditer(text):
        bullet = match["bullet"] or ""
        is_inline = match["inline"] is not None
        is_label = match["colon"] or match["open"] or "#" in bullet  # a bare word is none
        if is_label and (inline or not is_inline):
            kind = next(kind for kind in WORDS if match[kind])
            open_mark = "" if match["early"] or match["late"] else match["open"]
            labels.append(Label(kind, match.start(), match.end(), open_mark, bullet, is_inline))
    return sorted(labels, key=lambda label: label.start)


def section(text: str, kind: str) -> tuple[str, str]:
    """Return the first part of the text with this kind of label: with its label, and without."""
    labels = find_labels(text)
    ends = [label.start for label in labels[1:]] + [len(text)]
    for label, end in zip(labels, ends, strict=False):
        if label.kind == kind:
            content = text[label.end : end].strip().removesuffix(label.open_mark)
            return text[label.start : end], content
    return "", ""
