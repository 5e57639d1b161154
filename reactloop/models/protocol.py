"""What every model of ours is: a function from messages to a reply that knows its own cost."""

from collections.abc import Callable

from reactloop.base.messages import Message, Reply, Schema, estimated_tokens

OnText = Callable[[str], bool | None]  # is given the reply so far. True stops the model there


class Model:
    name = ""
    address = ""  # of its server, or of its file
    native_tools = False
    observation_chars = 6000

    def __call__(
        self,
        messages: list[Message],
        schemas: list[Schema] | None = None,
        on_text: OnText | None = None,
    ) -> Reply:
        raise NotImplementedError

    def prepare(self, prompt: list[Message]) -> None:
        """Each request of a run is going to begin with these messages."""

    def delay(self) -> str:
        """What must happen before it can be asked, if that takes long."""
        return ""

    def for_openai(self) -> tuple[str, str, str]:
        """The address, key and name with which the `openai` package reaches it."""
        raise NotImplementedError


def stopped_reply(text: str, messages: list[Message]) -> Reply:
    written = estimated_tokens([{"content": text}])
    return Reply(text, estimated_tokens(messages), written, stopped=True, estimated=True)
