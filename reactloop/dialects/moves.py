"""Finding a reply's move: an Action or a Final Answer, whichever comes first."""

import re
from dataclasses import replace

from reactloop.dialects import actions, mentions, unbracketed
from reactloop.dialects.labels import Label, find_labels
from reactloop.dialects.mentions import MAX_TRIES, MOVES
from reactloop.dialects.reading import Move, Unreadable


def first_move(text: str) -> Move:
    if not text:
        return Move(problem="it was empty, or all thinking, perhaps because of the output limit")
    found = find_labels(text)
    quoted = mentions.quoted(text, found)
    found = with_inline_label(text, [label for label in found if label.start not in quoted])
    tries = [position for position, label in enumerate(found) if label.kind in MOVES]
    problem = Move.problem
    for position in tries[:MAX_TRIES]:
        label, later = found[position], found[position + 1 :]
        if label.kind == "weak_answer" and is_aside(found[:position], later):
            continue
        try:
            if move := read_move(text, label, later):
                return placed(move, text, found[: position + 1])
            problem = "its Action is not written as asked" if label.kind == "action" else problem
        except Unreadable as fault:
            problem = str(fault)
            if label.kind != "json" or text.startswith(("<", "[T"), label.start):
                return placed(Move(label.end, problem=problem), text, found[: position + 1])
    end = Label("end", len(text), len(text))
    return placed(Move(len(text), problem=problem), text, [*found, end])


def is_aside(earlier: list[Label], later: list[Label]) -> bool:
    """A bare "Answer:" may belong to a page that the thought quotes."""
    follows_question = len(earlier) > 1 and earlier[-1].kind == "question"
    return follows_question or bool(later and later[0].kind in ("answer", "action"))


def with_inline_label(text: str, found: list[Label]) -> list[Label]:
    """A label inside a line counts only when no Action on a line of its own is next."""
    first = next((label for label in found if label.kind not in ("thought", "question")), None)
    is_last = not first or first.kind == "observation"
    inline = mentions.inside_lines(text, first.start if first else len(text), is_last)
    if not inline or (first and first.kind in ("action", inline.kind)):
        return found
    return sorted([*found, inline], key=lambda label: label.start)


def read_move(text: str, label: Label, later: list[Label]) -> Move | None:
    if label.kind == "action":
        return actions.after_label(text, label, later)
    if label.kind == "json":
        return actions.from_json(text, label.start)
    end = answer_end(text, label, later)
    answer = text[label.end : end].strip()
    if mark := label.open_mark:  # **Final Answer: 42**
        line, newline, rest = answer.partition("\n")
        answer = "".join(line.rsplit(mark, 1)).strip() + newline + rest
    return actions.call_or_answer("finish", answer, end)


def answer_end(text: str, label: Label, later: list[Label]) -> int:
    """An answer may hold lists, quizzes and fenced samples, but not the start of another step."""
    end, fences, counted = len(text), 0, label.end
    wrapped = text.count("```", 0, label.start) % 2  # the whole reply stands in a fence
    for other, following in zip(later, [*later[1:], None], strict=False):
        fences += text.count("```", counted, other.start)
        counted = other.start
        another_step = (
            other.kind in ("thought", "observation", "answer")
            or (other.kind == "question" and following and following.kind == "thought")
            or (
                other.kind == "action"
                and re.match(r"\s*\w+(?:[(\[]|_|\n\W*Action)", text[other.end : other.end + 99])
            )
        )
        if another_step and not other.bullet and not fences % 2:
            end = other.start
            break
    if wrapped and text.count("```", label.end, end) % 2:
        end = text.rindex("```", label.end, end)
    return label.end + len(unbracketed.without_residue(text[label.end : end]))


def placed(move: Move, text: str, found: list[Label]) -> Move:
    """The move, with all that stands ahead of it. `found` holds the labels up to its own."""
    kinds, start = [label.kind for label in found], found[-1].start
    thought, invented = move.thought, ""
    said = text[: move.end] if move.tool or move.answer else text
    if "thought" in kinds:
        at = kinds.index("thought")
        thought = section(text, found[at], found[at + 1]) or thought
    if "observation" in kinds:
        at = kinds.index("observation")
        invented = section(text, found[at], found[at + 1])
        said = said[: found[at].start] + said[found[at + 1].start :]
    stops = (label.start for label in found if label.kind in (*MOVES, "observation"))
    lead = text[: next(stops, start)]
    return replace(
        move, thought=thought, start=start, lead=lead, said=said.strip(), invented=invented
    )


def section(text: str, label: Label, following: Label) -> str:
    content = re.sub(r"```\w*\Z", "", text[label.end : following.start].strip()).strip()
    return content.removesuffix(label.open_mark).strip()
