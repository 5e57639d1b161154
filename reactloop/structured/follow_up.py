"""Reading a conversation back out of an Answer, for `run(question, after=answer)`."""

from reactloop.base.errors import InputError
from reactloop.base.messages import Message
from reactloop.run.answer import Answer, Step
from reactloop.structured.batches import RESULT_OF
from reactloop.structured.history import Exchange, Turn, kept_answer


def turns_up_to(answer: Answer, keep_exchanges: bool) -> list[Turn]:
    """Return the turns that an answer followed on from, and then its own turn."""
    if not isinstance(answer, Answer) or answer.agent != "structured":
        raise InputError("after takes an answer of a ReActAgent, as it was returned or loaded.")
    turns = turns_in(answer.earlier)
    said = kept_answer(answer.text if answer.found else None, answer.steps)
    if said:
        sources = [answer.question, *(step.observation or "" for step in answer.steps if step.ran)]
        turns.append(Turn(question_of(answer), exchanges_of(answer), said, sources))
    if not keep_exchanges:
        for turn in turns:
            turn.exchanges = []
    return turns


def turns_in(messages: list[Message]) -> list[Turn]:
    """Split earlier messages into turns. A turn ends with a reply that no result follows."""
    turns = []
    start = 0
    for end, message in enumerate(messages):
        has_result = end + 1 < len(messages) and is_result(messages[end + 1])
        if message["role"] == "assistant" and not has_result:
            question, *between = messages[start:end]
            heard = [one for one in messages[start:end] if one["role"] != "assistant"]
            sources = [one["content"] for one in heard if isinstance(one["content"], str)]
            turns.append(Turn(question, exchanges_in(between), message, sources))
            start = end + 1
    return turns


def is_result(message: Message) -> bool:
    """Return whether a message brings a tool's result back to the model."""
    return message["role"] == "tool" or str(message["content"]).startswith(RESULT_OF)


def exchanges_in(messages: list[Message]) -> list[Exchange]:
    """Split messages into exchanges. Each begins with a reply of the model."""
    exchanges: list[Exchange] = []
    for message in messages:
        if message["role"] == "assistant":
            exchanges.append([message])
        elif exchanges:
            exchanges[-1].append(message)
    return exchanges


def question_of(answer: Answer) -> Message:
    """Return the question's message with its images, but without hints from long-term memory."""
    content = answer.steps[0].messages[-1]["content"] if answer.steps else ""
    if isinstance(content, str):
        return {"role": "user", "content": answer.question}
    images = [part for part in content if "image_url" in part]
    return {"role": "user", "content": [{"type": "text", "text": answer.question}, *images]}


def exchanges_of(answer: Answer) -> list[Exchange]:
    """Return an answer's own exchanges. Each stands at the end of the request that followed it."""
    first_steps: dict[int, Step] = {}  # of each round
    for step in answer.steps:
        first_steps.setdefault(step.round, step)
    later_steps = list(first_steps.values())[1:]
    return [exchanges_in([*step.messages[:-1], step.last_message()])[-1] for step in later_steps]
