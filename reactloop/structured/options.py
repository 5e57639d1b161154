"""The options of ReActAgent. Most of their names are OxyGent's."""

import inspect
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from os import PathLike
from typing import Any, Self

from reactloop.base.errors import InputError
from reactloop.memory.store import Memory
from reactloop.models import LLM
from reactloop.run.approvals import Approve
from reactloop.run.recorder import OnStep
from reactloop.structured.keywords import refuse_unknown


@dataclass(kw_only=True, eq=False)
class Options:
    """Every keyword of ReActAgent, with its default. docs/structured.md explains them."""

    name: str = "agent"  # the name of the tool, if another agent calls this one
    desc: str = ""  # its job. Its own model is told this, and so is an agent that calls it
    tools: Iterable[Any] = ()  # functions, registered names, groups, agents, MCP tools
    llm_model: LLM = None
    prompt: str | PathLike[str] | None = None
    output_type: Any = None  # what pydantic can validate; `answer.output` is then one
    timeout: float = 30  # seconds for each tool call
    max_seconds: float | None = None  # for a whole run
    approve: Approve = None  # only True runs the call
    on_step: OnStep = None
    semaphore: int | None = None  # the most runs at one time. None: no limit
    verbose: bool = True

    max_react_rounds: int = 16
    trust_mode: bool = False  # a single successful tool result is the answer
    is_multimodal_supported: bool = False
    func_parse_llm_response: Callable[[str], Any] | None = None  # returns an LLMResponse
    func_reflexion: Callable[[str, Any], Any] | None = None  # returns feedback, or None to accept

    is_discard_react_memory: bool = True  # earlier turns keep only question and answer
    short_memory_size: int = 1000  # turns kept for each session
    memory_max_tokens: int = 24_800
    func_map_memory_order: Callable[[int], Any] | None = None
    weight_short_memory: float = 5
    weight_react_memory: float = 1
    memory: Memory | None = None  # long-term

    top_k_tools: int = 10  # with more tools than this, only those that fit are described
    is_sourcing_tools: bool = False  # describe retrieve_tools alone
    is_retrieve_even_if_tools_scarce: bool = False

    def __new__(cls, *values: Any, **options: Any) -> Self:
        """Explain an unknown keyword, before __init__ can raise a bare TypeError."""
        parameters = inspect.signature(cls.__init__).parameters
        takes_any = any(one.kind is one.VAR_KEYWORD for one in parameters.values())  # a subclass
        if not takes_any:
            refuse_unknown(options, list(parameters)[1:], of_run=False)  # without self
        return super().__new__(cls)

    def check(self) -> None:
        """Raise InputError if a number among the options cannot be used."""
        check_count("max_react_rounds", self.max_react_rounds, least=1)
        check_count("top_k_tools", self.top_k_tools, least=1)
        check_count("short_memory_size", self.short_memory_size, least=0)
        check_count("memory_max_tokens", self.memory_max_tokens, least=0)
        check_seconds("timeout", self.timeout)
        if self.semaphore is not None:
            check_count("semaphore", self.semaphore, least=1)
        if self.max_seconds is not None:
            check_seconds("max_seconds", self.max_seconds)


def check_count(option: str, value: object, least: int) -> None:
    """Raise InputError unless the value is a whole number that is large enough."""
    if not isinstance(value, int) or value < least:
        raise InputError(f"{option} is {value!r}. Make it a whole number, at least {least}.")


def check_seconds(option: str, value: object) -> None:
    """Raise InputError unless the value is a number above 0."""
    if not (isinstance(value, int | float) and value > 0):
        raise InputError(f"{option} is {value!r}. Make it a number of seconds above 0.")
