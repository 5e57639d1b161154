"""Forking a saved run: changing one observation, and letting the model go on from there."""

import os
from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any

from reactloop.base.errors import InputError
from reactloop.base.messages import Message, Reply, Schema
from reactloop.base.notes import note
from reactloop.lab import adapters
from reactloop.lab.recordings import Saved, find, step_of
from reactloop.models import LLM, load_model
from reactloop.models.protocol import Model, OnText
from reactloop.run import display
from reactloop.run.answer import Answer, Step
from reactloop.run.recorder import OnStep


def fork(
    agent: adapters.Agent,
    saved: Saved,
    step: int,
    observation: str,
    *,
    llm: LLM = None,
    tools: Iterable[Any] | None = None,
    prompt: str | PathLike[str] | None = None,
    verbose: bool = True,
    on_step: OnStep = None,
) -> Answer:
    """Run `agent` from a saved run's `step`, with another observation at that step.

    The steps up to there are taken from the saved run, and their tools do not run again.
    """
    run = find(saved)
    changed = step_of(run, step)
    if changed.observation is None:
        raise InputError(f"Step {step} has no observation to change. Choose a step with an Action.")
    agent = adapters.adapted(agent)
    model = load_model(llm or adapters.default_of(agent, "llm"))

    if prompt is None:
        prompt = prompt_to_go_on_with(run)
        if verbose and isinstance(prompt, str) and run.agent == "text":
            said = "with its saved prompt, not prompt.md. To use a file, add --prompt prompt.md."
            display.show([[("Fork", f"this run goes on {said}")]])
    return adapters.call(
        agent,
        run.question,
        max_steps=run.max_steps if adapters.takes(agent, "max_steps") else None,
        llm=Playback(model, run.earlier, recorded_replies(run, changed, observation)),
        tools=tools,
        prompt=prompt,
        verbose=verbose,
        on_step=on_step,
    )


def prompt_to_go_on_with(run: Answer) -> str | Path | None:
    """Return the prompt that a run was made with. None stands for today's prompt.md."""
    if Path(run.prompt_name).name == "prompt.md":
        return None
    if os.path.isfile(run.prompt_name):
        return Path(run.prompt_name)
    return run.prompt


def recorded_replies(run: Answer, changed: Step, observation: str) -> list[Reply]:
    """Return the run's replies up to the changed step, each with its calls' observations."""
    replies = []
    for number in range(1, changed.round + 1):
        steps = [step for step in run.steps if step.round == number]
        given = [observation if step is changed else step.observation for step in steps]
        first = steps[0]
        replies.append(
            Reply(first.reply, cut_off=first.cut_off, message=first.native_turn, observations=given)
        )
    return replies


class Playback(Model):
    """A model that first gives a saved run's replies, and then asks the real model."""

    def __init__(self, model: Model, earlier: list[Message], replies: list[Reply]) -> None:
        self.model = model
        self.earlier = earlier  # the conversation that the saved run followed on from
        self.replies = replies
        self.name = model.name
        self.observation_chars = model.observation_chars
        self.native_tools = model.native_tools

    def prepare(self, prompt: list[Message]) -> None:
        """Let the real model read the prompt, once it is needed."""
        if not self.replies:
            self.model.prepare(prompt)

    def __call__(
        self,
        messages: list[Message],
        schemas: list[Schema] | None = None,
        on_text: OnText | None = None,
    ) -> Reply:
        """Return the next saved reply, or else the real model's."""
        if self.earlier:
            messages[-1:-1] = self.earlier  # this inserts those turns before the question
            self.earlier = []
        if self.replies:
            note("recorded", "this reply comes from the saved run")
            return self.replies.pop(0)
        try:
            return self.model(messages, schemas, on_text)
        finally:
            self.native_tools = self.model.native_tools  # the server may have refused them
