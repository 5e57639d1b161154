"""Showing a saved run, and going on from the middle of one."""

import json
import os
from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any

from reactloop.base.errors import InputError
from reactloop.base.messages import Message, Reply, Schema
from reactloop.base.notes import note
from reactloop.lab import adapters
from reactloop.models import LLM
from reactloop.models.protocol import Model, OnText
from reactloop.run import display
from reactloop.run.answer import Answer, Step, load_run
from reactloop.run.recorder import OnStep

RECORDED = Path(__file__).with_name("recorded")
Saved = Answer | str | PathLike[str]  # a run, its file, or the name of a shipped one


def find(saved: Saved) -> Answer:
    if isinstance(saved, Answer):
        return saved
    shipped = RECORDED / f"{str(saved).lower()}.json"
    return load_run(shipped if not Path(saved).is_file() and shipped.is_file() else saved)


def step_of(run: Answer, number: int) -> Step:
    if not 1 <= number <= len(run.steps):
        raise InputError(f"The run has no step {number}. Choose one from 1 to {len(run.steps)}.")
    return run.steps[number - 1]


def replay(saved: Saved, *, sent: int | None = None) -> Answer:
    """Show a run again, with no model, key or network; or what the model was `sent` at one step."""
    run = find(saved)
    label = [("Recorded", f"on {run.date}. This is a replay: no model is running.")]
    if sent is None:
        opening, *steps = display.paragraphs(run)
        display.show(
            [label + opening, *([("Step", str(n)), *lines] for n, lines in enumerate(steps, 1))]
        )
        return run
    step = step_of(run, sent)
    blocks = [label] + [
        [("tool schema", json.dumps(schema, ensure_ascii=False))] for schema in step.schemas
    ]
    for message in step.messages:
        is_plain = isinstance(message["content"], str) and len(message) == 2
        blocks.append(
            [
                (
                    message["role"],
                    message["content"] if is_plain else json.dumps(message, ensure_ascii=False),
                )
            ]
        )
    display.show([*blocks, [("It replied", step.reply)]])
    return run


class Playback(Model):
    """Gives a saved run's replies, each with its observations, and then asks the real model."""

    def __init__(self, model: Model, earlier: list[Message], replies: list[Reply]) -> None:
        self.model, self.earlier, self.replies = model, earlier, replies
        self.name, self.observation_chars = model.name, model.observation_chars
        self.native_tools = model.native_tools

    def prepare(self, prompt: list[Message]) -> None:
        if not self.replies:
            self.model.prepare(prompt)

    def __call__(
        self,
        messages: list[Message],
        schemas: list[Schema] | None = None,
        on_text: OnText | None = None,
    ) -> Reply:
        messages[-1:-1], self.earlier = self.earlier, []  # of a follow-up, ahead of its question
        if self.replies:
            note("recorded", "this reply comes from the saved run")
            return self.replies.pop(0)
        try:
            return self.model(messages, schemas, on_text)
        finally:
            self.native_tools = self.model.native_tools  # the server may have refused them


def recorded_replies(run: Answer, changed: Step, observation: str) -> list[Reply]:
    replies = []
    for number in range(1, changed.round + 1):
        steps = [step for step in run.steps if step.round == number]
        given = [observation if step is changed else step.observation for step in steps]
        first = steps[0]
        replies.append(
            Reply(first.reply, cut_off=first.cut_off, message=first.native_turn, observations=given)
        )
    return replies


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
    """Take over a run's first steps without running their tools, change one observation, go on."""
    run = find(saved)
    changed = step_of(run, step)
    if changed.observation is None:
        raise InputError(f"Step {step} has no observation to change. Choose an earlier step.")
    agent = adapters.adapted(agent)
    if not (model := adapters.model_for(agent, llm, 0)):
        raise InputError("A fork plays the saved replies as a model. Give this agent an `llm`.")
    if (
        prompt is None and Path(run.prompt_name).name != "prompt.md"
    ):  # else the agent's, as it is now
        prompt = Path(run.prompt_name) if os.path.isfile(run.prompt_name) else run.prompt
        if verbose and isinstance(prompt, str) and run.agent == "text":
            said = "with its saved prompt, not prompt.md. To use a file, add --prompt prompt.md."
            display.show([[("Fork", f"this run goes on {said}")]])
    playback = Playback(model, run.earlier, recorded_replies(run, changed, observation))
    given = {"llm": playback, "tools": tools, "prompt": prompt, "verbose": verbose}
    return adapters.call(agent, run.question, max_steps=run.max_steps, on_step=on_step, **given)
