"""Calling any agent in the same way: as a function of a question, and of the options it takes."""

import inspect
from collections.abc import Callable, Iterable
from dataclasses import is_dataclass
from os import PathLike
from typing import Any

from pydantic import BaseModel

from reactloop.base import settings, threads
from reactloop.base.errors import InputError
from reactloop.models import LLM, load_model
from reactloop.models.protocol import Model
from reactloop.run.answer import Answer
from reactloop.structured.loop import ReActAgent

AgentFunction = Callable[..., Any]  # it takes a question, as react_agent does
Agent = AgentFunction | ReActAgent  # or a ReActAgent's method `run`
WITHOUT_TOOLS = "Answer the question from what you know."
ONLY_FOR_SHOW = ("verbose", "on_step")  # an agent that lacks these options runs just the same


def adapted(agent: Agent) -> AgentFunction:
    """Return the agent as a function with the parameters of react_agent."""
    if isinstance(agent, ReActAgent):
        return as_function(agent)
    owner = getattr(agent, "__self__", None)
    return as_function(owner) if isinstance(owner, ReActAgent) else agent


def as_function(agent: ReActAgent) -> AgentFunction:
    """Wrap a ReActAgent in a function, whose attribute `agent` is that ReActAgent.

    Each question is answered by a fresh copy, with no conversation and no memory.
    """

    def ask(
        question: str,
        max_steps: int = agent.max_react_rounds,
        llm: LLM = agent.llm_model,
        tools: Iterable[Any] = agent.tools,
        prompt: str | PathLike[str] | None = agent.prompt,
        verbose: bool = True,
    ) -> Answer:
        fresh = agent.standalone_copy()
        fresh.max_react_rounds = max_steps
        fresh.llm_model = llm
        fresh.tools = tools
        fresh.prompt = prompt
        if prompt is None and agent.tools and not tools:
            # The built-in instructions would order the model to use the tools that are gone.
            fresh.prompt = f"{WITHOUT_TOOLS} {fresh.desc}".strip()
        fresh.verbose = verbose
        return fresh.run(question)

    ask.agent = agent  # type: ignore[attr-defined]
    return ask


def react_agent_in(function: object) -> ReActAgent | None:
    """Return the ReActAgent that an adapted agent, or a sub-agent's tool, stands for."""
    agent = getattr(function, "agent", None)
    return agent if isinstance(agent, ReActAgent) else None


def unwrapped(function: Any) -> Any:
    """Return the function inside a functools.partial or a decorator."""
    return inspect.unwrap(getattr(function, "func", function))


def lesson_of(agent: AgentFunction) -> dict[str, Any]:
    """Return the variables of agent.py, if the agent's file defines or imports react_agent.

    Students' copies of react_agent have None as their defaults, so only PROMPT and TOOLS in
    agent.py tell what they run with. No variable of any other file is used.
    """
    react_agent = getattr(unwrapped(agent), "__globals__", {}).get("react_agent")
    return getattr(unwrapped(react_agent), "__globals__", {})


def takes(agent: AgentFunction, name: str) -> bool:
    """Return whether the agent accepts this option, by name or through **options."""
    parameters = inspect.signature(agent).parameters.values()
    return any(one.name == name or one.kind is one.VAR_KEYWORD for one in parameters)


def default_of(agent: Agent, name: str) -> Any:
    """Return what the agent uses if it is not given this option, or None if that is not known.

    A function with **options is taken to pass them on to react_agent.
    """
    agent = adapted(agent)
    parameter = inspect.signature(agent).parameters.get(name)
    if parameter and parameter.default is not None and parameter.default is not parameter.empty:
        return parameter.default
    lesson = lesson_of(agent)
    is_passed_on = parameter is None and takes(agent, name)
    if name != "llm" and (is_passed_on or unwrapped(agent) is unwrapped(lesson.get("react_agent"))):
        return lesson.get(name.upper())
    return None


def tools_of(agent: Agent) -> list[Any]:
    """Return the agent's own tools."""
    return list(default_of(agent, "tools") or [])


def model_for(agent: AgentFunction, llm: LLM, temperature: float) -> Model | None:
    """Load the model to give to the agent. Return None if the agent takes no model."""
    if not takes(agent, "llm"):
        accepted(agent, {"llm": llm or temperature or None})  # it would ignore either
        return None
    return load_model(llm or default_of(agent, "llm"), temperature)


def accepted(agent: AgentFunction, options: dict[str, Any]) -> dict[str, Any]:
    """Return the options to call the agent with. Refuse one that it would ignore."""
    given = {}
    for name, value in options.items():
        if value is not None and takes(agent, name):
            given[name] = value
        elif value is not None and name not in ONLY_FOR_SHOW:
            raise InputError(
                f"This agent has no parameter `{name}`, so that option would be ignored. Leave "
                "the option out, or give the function **options and pass them on to react_agent."
            )
    return given


def call(agent: AgentFunction, question: str, **options: Any) -> Answer:
    """Ask the agent one question. An option that is None is left to the agent."""
    result = threads.resolve(agent(question, **accepted(agent, options)))
    if isinstance(result, Answer):
        return result
    has_fields = isinstance(result, dict | BaseModel) or is_dataclass(result)
    text = settings.without_keys(str(result))
    return Answer(text, question=question, output=result if has_fields else None)
