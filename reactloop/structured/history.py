"""A conversation's earlier turns, and which of them fit into the next request."""

from collections import deque
from dataclasses import dataclass

from reactloop.base import threads
from reactloop.base.messages import Message, estimated_tokens
from reactloop.base.text import shorten
from reactloop.run.answer import Answer
from reactloop.structured.options import Options


@dataclass(frozen=True, eq=False)
class Turn:
    question: Message
    steps: list[list[Message]]  # each a reply with all of its results, kept or dropped as one
    answer: Message
    sources: list[str]  # its question and observations, from which later answers may take numbers


def ended_turn(answer: Answer) -> str:
    """What the conversation keeps as the answer. A run with none stays in it too, if tools ran."""
    if answer.found:
        return answer.text or "(empty reply)"
    ran = [step for step in answer.steps if step.ran][-100:]
    made = [f"- {s.tool}({s.argument}): {shorten(s.observation or '', 300)}" for s in ran]
    return "\n".join(["I reached no answer. These calls were made:", *made]) if made else ""


class History:
    def __init__(self, options: Options) -> None:
        self.options = options
        self.turns: deque[Turn] = deque(maxlen=options.short_memory_size)

    def ranked(self) -> list[tuple[Turn, int | None]]:
        """Each turn (None) and each of its steps, the most worth keeping first."""
        options = self.options
        parts = [
            (turn, step) for turn in list(self.turns) for step in (None, *range(len(turn.steps)))
        ]
        scores = []
        for position, (_, step) in enumerate(parts, 1):
            order = options.func_map_memory_order
            weight = options.weight_short_memory if step is None else options.weight_react_memory
            scores.append(
                weight * (threads.in_caller_thread(order, position) if order else position)
            )
        return [parts[at] for at in sorted(range(len(parts)), key=lambda at: -scores[at])]

    def select(self, ranked: list[tuple[Turn, int | None]], budget: int) -> list[Message]:
        """What fits, in time order. A step is kept only with its question and answer."""
        kept: dict[int, list[int]] = {}  # a turn's id: its kept steps
        for turn, step in ranked:
            cost = 0 if id(turn) in kept else estimated_tokens([turn.question, turn.answer])
            cost += 0 if step is None else estimated_tokens(turn.steps[step])
            if cost <= budget:  # one that is too large does not keep out smaller ones
                budget -= cost
                kept.setdefault(id(turn), []).extend([] if step is None else [step])
        messages: list[Message] = []
        for turn in list(self.turns):
            if id(turn) in kept:
                steps = [message for step in sorted(kept[id(turn)]) for message in turn.steps[step]]
                messages += [turn.question, *steps, turn.answer]
        return messages
