"""The options of ReActAgent. Most of their names are OxyGent's."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from os import PathLike
from typing import Any, Self

from reactloop.base.errors import InputError
from reactloop.memory.store import Memory
from reactloop.models import LLM
from reactloop.run.approvals import Approve
from reactloop.run.recorder import OnStep

RENAMED = {"llm": "llm_model", "max_steps": "max_react_rounds"}  # from react_agent's


@dataclass(kw_only=True, eq=False)
class Options:
    name: str = "agent"
    desc: str = ""
    tools: Iterable[Any] = ()  # functions, registered names, groups, agents, MCP tools
    llm_model: LLM = None
    prompt: str | PathLike[str] | None = None
    output_type: Any = None  # what pydantic can validate; `answer.output` is then one
    timeout: float = 30  # seconds for each tool call
    max_seconds: float | None = None  # for a whole run
    approve: Approve = None  # only True runs the call
    on_step: OnStep = None
    semaphore: int = 2  # runs at one time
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

    def __new__(cls, **options: Any) -> Self:
        for name in RENAMED.keys() & options.keys():
            raise InputError(f"{name}= is react_agent's. For a ReActAgent, write {RENAMED[name]}=.")
        return super().__new__(cls)

    def check(self) -> None:
        lowest = {
            "max_react_rounds": 1,
            "semaphore": 1,
            "top_k_tools": 1,
            "short_memory_size": 0,
            "memory_max_tokens": 0,
        }
        for option, least in lowest.items():
            if not isinstance(value := getattr(self, option), int) or value < least:
                raise InputError(
                    f"{option} is {value!r}. Make it a whole number, at least {least}."
                )
        for option in ("timeout", "max_seconds")[: 1 if self.max_seconds is None else 2]:
            if not isinstance(value := getattr(self, option), int | float) or not value > 0:
                raise InputError(f"{option} is {value!r}. Make it a number of seconds above 0.")
