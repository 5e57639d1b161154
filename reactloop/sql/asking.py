"""The model calls that query_database makes for itself."""

from reactloop.base import threads
from reactloop.base.messages import Message, Reply
from reactloop.models.protocol import Model
from reactloop.run.supervision import current_caller


def ask(model: Model, messages: list[Message]) -> Reply:
    """Call the model, and add its tokens to the step that called the tool."""
    threads.raise_if_cancelled()
    reply = model(messages)
    caller = current_caller()
    if caller:
        _, step = caller
        step.add_tokens(reply.prompt_tokens, reply.completion_tokens)
    return reply
