"""The labels of a reply or a prompt: `Action:`, `**Action 2**:`, `### Action`, `Pensée :`."""

import re
from dataclasses import dataclass

WORDS = {
    "input": r"action(?: ?\d{1,3})?[ _]?input|tool[ _]input|input|arguments?|args"
    r"|entr[ée]e(?: de l['’]action| d['’]action)?"
    r"|entrada(?: de (?:la )?acci[óo]n)?|(?:行动|动作)?输入",
    "thought": r"thoughts?|thinking|reasoning|pens[ée]e|r[ée]flexion|raisonnement|pensamiento"
    r"|pensamento|pensiero|gedanke|思考|想法",
    "action": r"action|acci[óo]n|a[çc][ãa]o|azione|aktion|行动|动作",
    "observation": r"observation|observaci[óo]n|observa[çc][ãa]o|beobachtung|观察(?:结果)?",
    "answer": r"final[ _-]?(?:answer|response)|r[ée]ponse finale|respuesta final|resposta final"
    r"|risposta finale|(?:endgültige|finale) antwort|最终(?:答案|回答)",
    "weak_answer": r"answer|r[ée]ponse|respuesta|antwort|答案",
    "question": r"question",
}
ANY_WORD = "|".join(f"(?P<{kind}>{words})" for kind, words in WORDS.items())
# Every repeat is bounded or possessive, so that the time stays linear in the reply's length.
AT_LINE_START = re.compile(
    r"^[ \t]*+(?P<bullet>(?:[-*+•>]|\d{1,2}[.)]|#{1,6})[ \t]++)?(?:step \d{1,2}[:.] )?"
    r"(?:[\u2190-\u2bff\ufe0f\u200d\U0001f300-\U0001faff]{1,6}+[ ]?)?"  # an emoji
    rf"(?P<open>[*_`]{{0,3}})(?:{ANY_WORD})(?: ?\d{{1,3}})?(?P<early>[*_`]{{0,3}})"
    r"(?:[ \t\u00a0\u202f]{0,3}(?P<colon>[:：])(?P<late>(?P=open))?|[ \t]*+$)",
    re.IGNORECASE | re.MULTILINE,
)
DSML = r"[｜|]{1,2}DSML[｜|]{1,2}"  # DeepSeek's markup
CALL_TAGS = rf"<tool_call>|<function[= ]|\[TOOL_CALLS\]|<\|python_tag\|>|<{DSML}"
JSON_START = re.compile(CALL_TAGS + r"|^[ \t]*+(?=(?:\[\s{0,9})?\{\s{0,40}[\"'])", re.MULTILINE)


@dataclass(frozen=True)
class Label:
    kind: str
    start: int
    end: int
    open_mark: str = ""  # the ** of "**Action: x**", which closes at the end of the line
    bullet: str = ""


def find_labels(text: str) -> list[Label]:
    labels = [
        matched_label(match)
        for match in AT_LINE_START.finditer(text)
        if match["colon"] or match["open"] or "#" in (match["bullet"] or "")
    ]
    labels += [Label("json", match.start(), match.start()) for match in JSON_START.finditer(text)]
    return sorted(labels, key=lambda found: found.start)


def matched_label(match: re.Match[str]) -> Label:
    groups = match.groupdict()
    kind = next(kind for kind in WORDS if groups.get(kind))
    closed = groups["early"] or groups["late"]
    return Label(kind, *match.span(), "" if closed else groups["open"], groups.get("bullet") or "")
