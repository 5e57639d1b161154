"""The options of ReActAgent. Most of their names are OxyGent's."""

import difflib
import inspect
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from os import PathLike
from typing import Any, Self

from reactloop.base import threads
from reactloop.base.errors import InputError
from reactloop.memory.store import Memory
from reactloop.models import LLM
from reactloop.run.approvals import Approve
from reactloop.run.recorder import check_count
from reactloop.run.trace import OnStep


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
        if not any(one.kind is one.VAR_KEYWORD for one in parameters.values()):  # as a subclass may
            refuse_unknown(options, parameters, "ReActAgent")
        return super().__new__(cls)

    def check(self) -> None:
        """Raise InputError if a number among the options cannot be used."""
        check_count("max_react_rounds", self.max_react_rounds)
        check_count("top_k_tools", self.top_k_tools)
        check_count("short_memory_size", self.short_memory_size, least=0)
        check_count("memory_max_tokens", self.memory_max_tokens, least=0)
        check_seconds("timeout", self.timeout)
        if self.semaphore is not None:
            check_count("semaphore", self.semaphore)
        if self.max_seconds is not None:
            check_seconds("max_seconds", self.max_seconds)

    def score(self, number: int, is_exchange: bool) -> float:
        """Return how much a part of the earlier turns is worth keeping."""
        order: float = number
        if self.func_map_memory_order:
            order = threads.call_hook(self.func_map_memory_order, number)
        return order * (self.weight_react_memory if is_exchange else self.weight_short_memory)


def check_seconds(option: str, value: object) -> None:
    """Raise InputError unless the value is a number above 0."""
    if not (isinstance(value, int | float) and value > 0):
        raise InputError(f"{option} is {value!r}. Make it a number of seconds above 0.")


def refuse_unknown(given: Iterable[str], known: Collection[str], callee: str) -> None:
    """Raise InputError for the first unknown keyword, with the known ones that are most alike."""
    for name in given:
        if name not in known:
            alike = ", ".join(difflib.get_close_matches(name, known, n=4, cutoff=0))
            raise InputError(
                f"{callee} has no keyword {name}=. Its most alike keywords are {alike}. "
                "docs/structured.md lists them all."
            )
