"""Finding a reply's move, in any format that we know: its first Action or Final Answer."""

import re
from collections.abc import Collection
from dataclasses import replace

from reactloop.dialects import actions, answers, mentions
from reactloop.dialects.labels import MOVE_KINDS, Label, find_labels
from reactloop.dialects.reading import NO_MOVE, Move, Unreadable


def first_move(text: str, tools: Collection[str] = ()) -> Move:
    """Return the first move in the text. If there is none, the Move's `problem` says why.

    `tools` are the names of the agent's tools. A call of `finish` is read as an answer,
    unless the agent has a tool of that name.
    """
    if not text:
        return Move(problem="it was empty, or all thinking, perhaps because of the output limit")
    labels = unquoted_labels(text)
    candidates = [index for index, label in enumerate(labels) if label.kind in MOVE_KINDS]

    problem = NO_MOVE
    for index in candidates[: mentions.MAX_TRIES]:
        earlier, label, later = labels[:index], labels[index], labels[index + 1 :]
        if label.kind == "weak_answer" and is_quoted_answer(earlier, later):
            continue
        try:
            move = read_move(text, label, later, tools)
        except Unreadable as fault:
            problem = str(fault)
            if label.kind == "json" and not text.startswith(("<", "[T"), label.start):
                continue  # JSON with no tag such as <tool_call> may be only a part of the thought
            # A broken move is still the first one, so no later move may take its place.
            move = Move(end=label.end, problem=problem)
        if move:
            return with_context(move, text, [*earlier, label])
        if label.kind == "action":
            problem = "its Action is not written as asked"

    end_of_text = Label("end", len(text), len(text))
    return with_context(Move(end=len(text), problem=problem), text, [*labels, end_of_text])


def unquoted_labels(text: str) -> list[Label]:
    """Return the labels that are not just quoted, with any that makes a move inside a line."""
    labels = find_labels(text)
    quoted = mentions.quoted_positions(text, labels)
    labels = [label for label in labels if label.start not in quoted]

    # A label inside a line can only count if it stands before this one.
    first = next((label for label in labels if label.kind not in ("thought", "question")), None)
    if first is None:
        inline = mentions.inline_label(text, len(text), may_be_last=True)
    else:
        inline = mentions.inline_label(text, first.start, may_be_last=first.kind == "observation")
    if inline is None:
        return labels
    if first and first.kind in ("action", inline.kind):
        return labels  # the move has a line of its own, so the thought only spoke of it
    return sorted([*labels, inline], key=lambda label: label.start)


def is_quoted_answer(earlier: list[Label], later: list[Label]) -> bool:
    """Return whether a bare "Answer:" belongs to a page, such as an FAQ, that a thought quotes."""
    follows_question = len(earlier) > 1 and earlier[-1].kind == "question"
    real_move_follows = bool(later) and later[0].kind in ("answer", "action")
    return follows_question or real_move_follows


def read_move(text: str, label: Label, later: list[Label], tools: Collection[str]) -> Move | None:
    """Return the move that this label introduces, or None if it introduces none."""
    if label.kind == "action":
        return actions.read_action(text, label, later, tools)
    if label.kind == "json":
        return actions.read_json(text, label.start, tools)
    return answers.read_answer(text, label, later)


def with_context(move: Move, text: str, labels: list[Label]) -> Move:
    """Return the move with all that stands before it. The last of `labels` is the move's own."""
    kinds = [label.kind for label in labels]
    start = labels[-1].start

    thought = move.thought
    if "thought" in kinds:
        index = kinds.index("thought")
        thought = text_between(text, labels[index], labels[index + 1]) or thought

    invented = ""
    said = text[: move.end] if move.tool or move.answer else text
    if "observation" in kinds:
        index = kinds.index("observation")
        observation, following = labels[index], labels[index + 1]
        invented = text_between(text, observation, following)
        said = said[: observation.start] + said[following.start :]

    stops = [label.start for label in labels if label.kind in (*MOVE_KINDS, "observation")]
    lead = text[: min(stops, default=start)]
    return replace(
        move, thought=thought, start=start, lead=lead, said=said.strip(), invented=invented
    )


def text_between(text: str, label: Label, following: Label) -> str:
    """Return what a label introduces, without a fence that opens for the following label."""
    content = text[label.end : following.start].strip()
    content = re.sub(r"```\w*\Z", "", content).strip()
    return content.removesuffix(label.open_mark).strip()
