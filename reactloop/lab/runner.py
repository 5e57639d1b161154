"""Running an agent on one question of an evaluation, and saving the run so that it is reused."""

import inspect
import json
from collections.abc import Iterable
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

from reactloop.base import settings, threads
from reactloop.base.errors import InputError
from reactloop.base.files import write_text
from reactloop.lab import adapters, folders, report
from reactloop.lab.fingerprints import fingerprint_of
from reactloop.lab.questions import Question
from reactloop.lab.results import DECLINED, Evaluation, Result, met_an_outage
from reactloop.lab.scoring.runs import Scorer, score_run
from reactloop.lab.scoring.verdicts import Score
from reactloop.models import LLM
from reactloop.run.answer import Answer, load_run
from reactloop.run.prompt import read_prompt
from reactloop.run.supervision import confirming_acts
from reactloop.structured.typed import OutputType


@dataclass(frozen=True)
class Task:
    """One run that is to be made."""

    number: int  # of the question, from 1
    turn: int  # among the repeats of that question, from 1
    question: Question

    def file_in(self, folder: Path) -> Path:
        """Return the path of the run's file."""
        name = f"{self.number}-{self.turn}-{folders.digest(self.question.text)}.json"
        return folder / "runs" / name


@dataclass(frozen=True)
class Outcome:
    """A task's result, with the exception that the agent raised, if it raised one."""

    result: Result
    error: Exception | None = None


def tasks_for(questions: list[Question], repeat: int) -> list[Task]:
    """Return `repeat` tasks for each question."""
    return [
        Task(number, turn, question)
        for number, question in enumerate(questions, 1)
        for turn in range(1, repeat + 1)
    ]


def decline(name: str, arguments: dict[str, Any]) -> str:
    """Decline a call of a tool that acts. Nobody watches an evaluation to allow it."""
    return DECLINED


class Runner:
    """An agent with one model, one prompt and one set of tools."""

    def __init__(
        self,
        agent: adapters.AgentFunction,
        *,
        llm: LLM,
        tools: Iterable[Any] | None,
        prompt: str | PathLike[str] | None,
        max_steps: int | None,
        temperature: float,
        scorer: Scorer | None,
    ) -> None:
        if scorer is not None and not callable(scorer):
            raise InputError("scorer takes a function, such as lambda answer, expected: True.")
        if prompt is None and "prompt" in inspect.signature(agent).parameters:
            prompt = adapters.prompt_of(agent)
        self.agent = agent
        self.model = adapters.model_for(agent, llm, temperature)
        self.tools = None if tools is None else list(tools)
        # The file is read once, so that an edit during the evaluation cannot split its runs.
        self.prompt = None if prompt is None else read_prompt(prompt)[1]
        self.max_steps = max_steps
        self.scorer = scorer
        options = {"temperature": float(temperature), "steps": max_steps}
        self.fingerprint = fingerprint_of(agent, self.model, self.prompt, self.tools, **options)
        self.model_name = self.fingerprint["model"]

    def run(self, task: Task, folder: Path) -> Outcome:
        """Reuse the task's saved run. If there is none, or it failed, run the agent and save."""
        threads.raise_if_cancelled()
        saved = self.saved_result(task, folder)
        if saved is not None and not saved.failed:
            return Outcome(saved)
        failure = None
        try:
            answer = self.ask(task.question.text)
        except Exception as error:
            failure = error
            text = settings.without_keys(f"{type(error).__name__}: {error}")
            steps = getattr(error, "steps", [])
            answer = Answer(text, "error", steps, task.question.text, found=False)
        # to_dict() keeps a typed answer's value too, which is what is scored.
        data = json.dumps(answer.to_dict(), ensure_ascii=False, indent=1)
        write_text(task.file_in(folder), data + "\n")
        return Outcome(self.scored(task, answer), failure)

    def ask(self, question: str) -> Answer:
        """Run the agent. Unless it has its own `approve`, it may not call a tool that acts."""
        with confirming_acts(decline, unless_approve=True):
            return adapters.call(
                self.agent,
                question,
                llm=self.model,
                tools=self.tools,
                prompt=self.prompt,
                max_steps=self.max_steps,
                verbose=False,
            )

    def saved_result(self, task: Task, folder: Path) -> Result | None:
        """Load and score the task's saved run. Return None if it cannot be reused."""
        try:
            answer = load_run(task.file_in(folder))
        except InputError:  # it has not run yet, or its file is damaged
            return None
        if answer.output is None or self.scorer is None:
            return self.scored(task, answer)

        # The file holds a typed value as plain data, but a user's scorer expects the real type.
        react_agent = adapters.react_agent_in(self.agent)
        if react_agent is None:
            return None  # a function does not say which type it returns
        try:
            output = OutputType(react_agent.output_type).value_in(answer.text)
        except Exception:  # one of the type's own validators rejects it today
            return None
        return self.scored(task, replace(answer, output=output))

    def scored(self, task: Task, answer: Answer) -> Result:
        """Score a run. One that gave no answer, or met an outage, is not shown to the scorer."""
        score = Score()
        if answer.found and not met_an_outage(answer):
            score = score_run(answer, task.question, self.scorer)
        return Result(task.number, task.question, answer, task.turn, score)

    def summarise(self, results: list[Result], folder: Path) -> Evaluation:
        """Write the summary and the report of these results into the folder."""
        in_order = sorted(results, key=lambda result: (result.number, result.turn))
        evaluation = Evaluation(in_order, folder, self.model_name)
        folders.write_record(folder, self.fingerprint, evaluation.summary)
        report.write_page(folder / "report.html", "Evaluation", evaluation.html)
        return evaluation
