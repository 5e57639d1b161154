"""Calling any agent in the same way: as a function of a question, and of the options it takes."""

import inspect
import re
from collections.abc import Callable, Iterable
from dataclasses import is_dataclass
from os import PathLike
from typing import Any

from pydantic import BaseModel

from reactloop.base import threads
from reactloop.base.errors import InputError
from reactloop.lab import cuts
from reactloop.lab.switches import Setup, whole_words
from reactloop.models import LLM, load_model
from reactloop.models.protocol import Model
from reactloop.run.answer import Answer
from reactloop.run.calls.registry import ToolsByName
from reactloop.structured.loop import ReActAgent

AgentFunction = Callable[..., Any]  # it takes a question, as react_agent does
Agent = AgentFunction | ReActAgent  # or a ReActAgent's method `run`
WITHOUT_TOOLS = "Answer the question from what you know."


def adapted(agent: Agent) -> AgentFunction:
    """Return the agent as a function with the parameters of react_agent.

    A ReActAgent answers each question as a fresh copy, with no conversation and no memory.
    """
    if isinstance(agent, ReActAgent):
        return as_function(agent)
    owner = getattr(agent, "__self__", None)
    if isinstance(owner, ReActAgent):
        return as_function(owner)
    return agent


def as_function(agent: ReActAgent) -> AgentFunction:
    """Wrap a ReActAgent in a function, whose attribute `agent` is that ReActAgent."""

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
        fresh.desc = description_for(agent, tools)
        fresh.prompt = prompt
        if prompt is None and agent.tools and not tools:
            # The built-in instructions would order the model to use the tools that are gone.
            fresh.prompt = f"{WITHOUT_TOOLS} {fresh.desc}".strip()
        fresh.verbose = verbose
        return fresh.run(question)

    ask.__name__ = agent.name
    ask.agent = agent  # type: ignore[attr-defined]
    return ask


def description_for(agent: ReActAgent, tools: Iterable[Any]) -> str:
    """Return the agent's `desc`, without the sentences that name a tool that it has lost."""
    if tools is agent.tools:
        return agent.desc
    kept = ToolsByName(tools)
    lost = [re.escape(name) for name in ToolsByName(agent.tools) if name not in kept]
    if not lost:
        return agent.desc
    description, _ = cuts.cut_sentences(agent.desc, whole_words(lost))
    return description.strip()


def react_agent_in(function: object) -> ReActAgent | None:
    """Return the ReActAgent that an adapted agent, or a sub-agent's tool, stands for."""
    agent = getattr(function, "agent", None)
    return agent if isinstance(agent, ReActAgent) else None


def takes(agent: AgentFunction, name: str) -> bool:
    """Return whether the agent accepts this option, by name or through **options."""
    return name in inspect.signature(agent).parameters or takes_any_option(agent)


def takes_any_option(agent: AgentFunction) -> bool:
    """Return whether the agent has a parameter such as **options."""
    parameters = inspect.signature(agent).parameters.values()
    return any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters)


def default_of(agent: AgentFunction, name: str) -> Any:
    """Return the default value of one of the agent's parameters, or None."""
    parameter = inspect.signature(agent).parameters.get(name)
    if parameter is None or parameter.default is parameter.empty:
        return None
    return parameter.default


def unwrapped(function: Any) -> Any:
    """Return the function inside a functools.partial or a decorator."""
    return inspect.unwrap(getattr(function, "func", function))


def global_of(agent: AgentFunction, name: str) -> Any:
    """Return a variable of the agent's module, such as PROMPT, or None.

    A function that passes **options on to react_agent gets the variable of agent.py.
    """
    variables = getattr(unwrapped(agent), "__globals__", {})
    if name not in variables and takes_any_option(agent):
        variables = getattr(variables.get("react_agent"), "__globals__", {})
    return variables.get(name)


def prompt_of(agent: Agent) -> str | PathLike[str] | None:
    """Return the agent's own prompt: its parameter's default, or else its module's PROMPT."""
    agent = adapted(agent)
    prompt: str | PathLike[str] | None = default_of(agent, "prompt") or global_of(agent, "PROMPT")
    return prompt


def tools_of(agent: Agent) -> list[Any]:
    """Return the agent's own tools: its parameter's default, or else its module's TOOLS."""
    agent = adapted(agent)
    tools = default_of(agent, "tools")
    if tools is None:
        tools = global_of(agent, "TOOLS")
    return list(tools) if isinstance(tools, list | tuple) else []


def model_for(agent: AgentFunction, llm: LLM, temperature: float) -> Model | None:
    """Load the model to give to the agent. Return None if the agent takes no model."""
    if not takes(agent, "llm"):
        return None
    return load_model(llm or default_of(agent, "llm"), temperature)


def options_for(agent: AgentFunction, setup: Setup) -> dict[str, Any]:
    """Return the options `prompt` and `tools` that make the agent run with this setup."""
    has_own_tools = setup.tools == tools_of(agent)
    if not has_own_tools and not takes(agent, "tools"):
        raise InputError("This agent's tools cannot be changed. Give it a `tools` parameter.")
    if setup.prompt is not None and not takes(agent, "prompt"):
        raise InputError("This agent's prompt cannot be changed. Give it a `prompt` parameter.")
    return {"prompt": setup.prompt, "tools": None if has_own_tools else setup.tools}


def call(agent: AgentFunction, question: str, **options: Any) -> Answer:
    """Ask the agent one question. An option is left out if it is None, or is not taken."""
    given = {
        name: value for name, value in options.items() if value is not None and takes(agent, name)
    }
    result = threads.resolve(agent(question, **given))
    if isinstance(result, Answer):
        return result
    has_fields = isinstance(result, dict | BaseModel) or is_dataclass(result)
    return Answer(str(result), question=question, output=result if has_fields else None)
