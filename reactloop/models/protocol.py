"""What all models have in common: each is a function from messages to a reply."""

from collections.abc import Callable

from reactloop.base.messages import Message, Reply, Schema

# A function that is given the reply so far, each time it grows. Returning True stops the model.
OnText = Callable[[str], bool | None]
# Tells `reactloop serve` how many of a request's messages are the prompt, and so hold no question.
PROMPT_HEADER = "X-Prompt-Messages"


class Model:
    """The base class of every model.

    choosing.py picks the subclass. The usual one is CompatibleModel, in hosted/compatible.py.
    """

    name = ""
    address = ""  # of its server, or of its file
    native_tools = False  # whether its API takes tools, so that the prompt need not describe them
    observation_chars = 6000  # the longest observation that it should be given

    def __call__(
        self,
        messages: list[Message],
        schemas: list[Schema] | None = None,
        on_text: OnText | None = None,
    ) -> Reply:
        """Return the reply to the messages. `schemas` describes the tools, for native calls."""
        raise NotImplementedError

    def prepare(self, prompt: list[Message]) -> None:
        """Get ready for requests that all begin with these messages. Most models need not."""

    def delay(self) -> str:
        """Return a sentence on what `prepare` is waiting for, or "" if the model is ready."""
        return ""

    def for_openai(self) -> tuple[str, str, str]:
        """Return the address, key and name with which the `openai` package reaches this model."""
        raise NotImplementedError
