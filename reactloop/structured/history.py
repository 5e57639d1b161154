"""A conversation's earlier turns, and which of them fit into the next request."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from reactloop.base import threads
from reactloop.base.messages import Message, estimated_tokens
from reactloop.base.text import shorten
from reactloop.run.answer import Step
from reactloop.structured.options import Options

Exchange = list[Message]  # a reply with all of its results. They are kept or dropped together
MAX_LISTED_CALLS = 100
NOT_ENDED = "(it was started, but no result came back; it may have acted)"


@dataclass(eq=False)
class Turn:
    """One question of a conversation, with its answer."""

    question: Message
    exchanges: list[Exchange]
    answer: Message
    sources: list[str]  # its question and observations, from which later answers may take numbers


class Part(NamedTuple):
    """A turn's question and answer, or else one of its exchanges."""

    turn: Turn
    exchange: int | None  # its position in the turn


def kept_answer(answer: str | None, steps: list[Step]) -> Message | None:
    """Return the message that a conversation keeps as a turn's answer.

    With no answer, that is a list of the calls that ran, so that the model will not make them
    again. With no calls either, there is nothing to keep.
    """
    if answer is not None:
        return {"role": "assistant", "content": answer or "(empty reply)"}
    ran = [step for step in steps if step.ran]
    if not ran:
        return None
    lines = ["I reached no answer. These calls were made:"]
    for step in ran[-MAX_LISTED_CALLS:]:
        lines.append(
            f"- {step.tool}({step.argument}): {shorten(step.observation or NOT_ENDED, 300)}"
        )
    return {"role": "assistant", "content": "\n".join(lines)}


class EarlierTurns:
    """The turns that a run follows on from, ranked by how much each part is worth keeping."""

    def __init__(self, turns: Iterable[Turn], options: Options) -> None:
        self.turns = list(turns)
        parts = []
        for turn in self.turns:
            parts.append(Part(turn, None))
            parts += [Part(turn, position) for position in range(len(turn.exchanges))]
        scores = {part: score(part, number, options) for number, part in enumerate(parts, 1)}
        self.ranked = sorted(parts, key=lambda part: scores[part], reverse=True)

    def that_fit(self, budget: int) -> list[Message]:
        """Return the best parts that fit into `budget` tokens, as messages in time order.

        An exchange is kept only together with its turn's question and answer.
        """
        kept: dict[Turn, list[int]] = {}  # for each kept turn, its kept exchanges
        for turn, exchange in self.ranked:
            cost = 0
            if turn not in kept:
                cost += estimated_tokens([turn.question, turn.answer])
            if exchange is not None:
                cost += estimated_tokens(turn.exchanges[exchange])
            if cost > budget:
                continue  # a smaller part may still fit
            budget -= cost
            kept.setdefault(turn, [])
            if exchange is not None:
                kept[turn].append(exchange)

        messages = []
        for turn in self.turns:
            if turn in kept:
                messages.append(turn.question)
                for exchange in sorted(kept[turn]):
                    messages += turn.exchanges[exchange]
                messages.append(turn.answer)
        return messages


def score(part: Part, number: int, options: Options) -> float:
    """Return how much a part is worth keeping. The parts are numbered from 1, oldest first."""
    order: float = number
    if options.func_map_memory_order:
        order = threads.in_caller_thread(options.func_map_memory_order, number)
    if part.exchange is None:
        return order * options.weight_short_memory
    return order * options.weight_react_memory
