"""Any agent in one shape: a function of a question and of those options that it takes."""

import inspect
from collections.abc import Callable
from os import PathLike
from typing import Any

from reactloop.base import threads
from reactloop.models import LLM, load_model
from reactloop.models.protocol import Model
from reactloop.run.answer import Answer
from reactloop.structured.loop import ReActAgent

Agent = Any  # a function of a question, a ReActAgent, or its `run`


def takes(agent: Agent, name: str) -> bool:
    accepted = inspect.signature(agent).parameters
    return name in accepted or any(p.kind is p.VAR_KEYWORD for p in accepted.values())


def default_of(agent: Agent, name: str) -> Any:
    found = inspect.signature(agent).parameters.get(name)
    return found.default if found and found.default is not found.empty else None


def call(agent: Agent, question: str, **options: Any) -> Answer:
    given = {name: v for name, v in options.items() if v is not None and takes(agent, name)}
    answer = threads.resolve(agent(question, **given))
    return answer if isinstance(answer, Answer) else Answer(str(answer), question=question)


def model_for(agent: Agent, llm: LLM, temperature: float) -> Model | None:
    """None if the agent has its own, and takes no other."""
    if not (takes(agent, "llm") if llm else "llm" in inspect.signature(agent).parameters):
        return None
    return load_model(llm or default_of(agent, "llm"), temperature)


def prompt_of(agent: Agent) -> str | PathLike[str] | None:
    """Its parameter's default; or else the PROMPT of its module, as in agent.py."""
    module = inspect.getmodule(getattr(agent, "func", agent))
    return default_of(agent, "prompt") or getattr(module, "PROMPT", None)


def adapted(agent: Agent) -> Callable[..., Any]:
    """A ReActAgent answers each question as a copy of itself, with no conversation or memory."""
    own = getattr(agent, "__self__", agent)
    if not isinstance(own, ReActAgent):
        return agent  # type: ignore[no-any-return]

    def ask(
        question: str,
        max_steps: int = own.max_react_rounds,
        llm: LLM = own.llm_model,
        tools: Any = own.tools,
        prompt: Any = own.prompt,
        verbose: bool = True,
    ) -> Answer:
        fresh = own.standalone_copy()
        fresh.llm_model, fresh.prompt, fresh.max_react_rounds = llm, prompt, max_steps
        fresh.tools, fresh.verbose = tools, verbose
        return fresh.run(question)

    ask.__name__, ask.__dict__["options"] = own.name, own
    return ask
