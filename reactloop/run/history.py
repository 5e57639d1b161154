"""A conversation's earlier turns, and what goes when they no longer fit. Both agents use this."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import pairwise

from reactloop.base.messages import Message, estimated_tokens
from reactloop.base.notes import note
from reactloop.run.answer import Answer

# What a part is worth, from its number and whether it is an exchange. The oldest has number 1.
Score = Callable[[int, bool], float]

KEPT_START = 120  # characters
KEPT_END = 100  # the end may tell the model that this is its last step
MARKER = "\n[shortened to fit the model's context]\n"
SHORTEST = KEPT_START + len(MARKER) + KEPT_END


@dataclass(eq=False)
class Turn:
    """A question, its exchanges and its answer. An exchange is a reply with all of its results."""

    messages: list[Message]
    sources: list[str]  # what the user and the tools said. Later answers may take numbers from it


def turns_of(answer: Answer, last_words: str) -> list[Turn]:
    """Return the conversation that an answer ends. With no `last_words`, its own turn is left out.

    The prompt is no part of it, so an edit to prompt.md holds in a follow-up too.
    """
    messages = [*answer.unsent, {"role": "user", "content": answer.question}]
    question_at = len(answer.earlier)
    if answer.steps:
        messages = answer.messages[len(answer.steps[0].messages) - 1 - question_at :]
    # A run that an older release saved does not say where its turns start.
    asked = [at for at, one in enumerate(messages[: question_at + 1]) if one["role"] == "user"]
    starts = answer.turn_starts or asked

    turns = []
    for start, end in pairwise(starts):
        said = [one["content"] for one in messages[start:end] if one["role"] != "assistant"]
        turns.append(Turn(messages[start:end], [text for text in said if isinstance(text, str)]))
    if last_words:
        told = [words for step in answer.steps for words in step.told]
        own = [without(told, message) for message in messages[starts[-1] :]]
        turns.append(Turn([*own, {"role": "assistant", "content": last_words}], answer.sources))
    return turns


def without(told: list[str], message: Message) -> Message:
    """Take off what `run.tell` added. "Give your Final Answer now" must not hold in a follow-up."""
    content = message["content"]
    for words in reversed(told):
        if isinstance(content, str):
            content = content.removesuffix(f"\n\n{words}")
        elif content:
            content = [part for part in content if part.get("text") != words]
    return message | {"content": content}


class History:
    """The turns that a run follows on from, and the messages of theirs that the model is sent."""

    def __init__(self, turns: Iterable[Turn], score: Score = lambda number, _: number) -> None:
        self.turns = list(turns)
        self.sources = [text for turn in self.turns for text in turn.sources]
        self.score = score
        self.messages: list[Message] = []
        self.starts: list[int] = []  # where each turn's question is among the messages
        for turn in self.turns:
            self.add(turn.messages)

    def add(self, messages: Iterable[Message]) -> None:
        """Add the messages of one turn to those that are sent."""
        self.starts.append(len(self.messages))
        self.messages += messages

    def fit(self, tokens: float) -> None:
        """Keep the best parts that fit, in time order.

        A part is a turn's question and answer, either alone or with one of its exchanges.
        """
        parts: list[tuple[float, Turn, set[int]]] = []  # a score, and positions in a turn
        for turn in self.turns:
            ends = {0, len(turn.messages) - 1}
            replies = [at for at, one in enumerate(turn.messages) if one["role"] == "assistant"]
            for exchange in [range(0), *(range(*pair) for pair in pairwise(replies))]:
                parts.append((self.score(len(parts) + 1, bool(exchange)), turn, {*ends, *exchange}))

        kept: defaultdict[Turn, set[int]] = defaultdict(set)
        for _, turn, positions in sorted(parts, key=lambda part: part[0], reverse=True):
            cost = estimated_tokens([turn.messages[at] for at in positions - kept[turn]])
            if cost <= tokens:  # if not, a smaller part may still fit
                tokens -= cost
                kept[turn] |= positions

        self.messages, self.starts = [], []
        for turn in self.turns:
            if kept[turn]:
                self.add(turn.messages[at] for at in sorted(kept[turn]))

    def make_room(self, messages: list[Message], start: int, question_at: int) -> bool:
        """Shorten a request that the model cannot hold. Return False if nothing is left to free.

        Half of the earlier turns go at a time. After them, the oldest observations are cut.
        The prompt's messages, which end before `start`, and the question stay whole.
        """
        if not self.messages or messages[start:question_at] != self.messages:
            return shorten_observations(messages, start, question_at)
        self.fit(estimated_tokens(self.messages) // 2)
        messages[start:question_at] = self.messages
        note("overflow", "the context was full, so earlier turns were left out")
        return True


def shorten_observations(messages: list[Message], start: int, question_at: int) -> bool:
    """Cut the observations to about half, oldest first. Return False if none can be cut."""
    long_ones = {}
    for position, message in enumerate(messages[start:], start):
        content = message["content"]
        is_observation = message["role"] != "assistant" and position != question_at
        if is_observation and isinstance(content, str) and len(content) > SHORTEST:
            long_ones[position] = content
    if not long_ones:
        return False

    to_free = sum(map(len, long_ones.values())) // 2
    for position, content in long_ones.items():
        if to_free > 0:
            kept = max(KEPT_START, len(content) - to_free - len(MARKER) - KEPT_END)
            shorter = content[:kept] + MARKER + content[-KEPT_END:]
            messages[position] = messages[position] | {"content": shorter}
            to_free -= len(content) - len(shorter)
    note("overflow", "the context was full, so the oldest observations were shortened")
    return True
