"""What happened in a run: its steps and its answer."""

import ast
from collections import Counter
from dataclasses import dataclass, field, fields
from os import PathLike
from pathlib import Path
from typing import Any, Self

from pydantic_core import to_jsonable_python

from reactloop.base.messages import Message
from reactloop.dialects.packaging import without_thinking
from reactloop.run import saving


@dataclass
class Step:
    """One tool call, or one reply that called no tool."""

    reply: str = ""  # exactly as the model wrote it
    thought: str | None = None
    tool: str | None = None
    argument: Any = None  # a string; a dict in the structured agent
    observation: str | None = None
    ran: bool = False  # False when the call was refused
    notes: list[str] = field(default_factory=list)  # "name: detail", each time the code stepped in
    prompt_tokens: int = 0
    completion_tokens: int = 0
    seconds: float = 0.0
    round: int = 0  # the model call it came from: calls made together share one
    native_turn: Message | None = field(default=None, repr=False)  # a reply with native calls
    messages: list[Message] = field(default_factory=list, repr=False)  # what the model was sent
    schemas: list[dict[str, Any]] = field(default_factory=list, repr=False)  # and its native tools
    written: str = ""  # a text call's several arguments or its keyword, as the model wrote them
    move: str = field(default="", repr=False)  # the Action or Final Answer, as the model wrote it
    thought_label: str = field(default="", repr=False)  # "Thought: ", or perhaps "Pensée : "
    checked: str = field(default="", repr=False)  # equal for equal calls, however spelled
    rejected: bool = False  # by `approve`, `output_type` or `func_reflexion`
    cut_off: bool = False  # the reply met the output limit
    outage: bool = False  # a service that its tool, or a sub-agent's tool, needs was down
    inner: list["Answer"] = field(default_factory=list)  # the runs of agents that its tool asked
    told: list[str] = field(default_factory=list, repr=False)  # what `run.tell` added for this step

    @property
    def failed(self) -> bool:
        """Whether the observation is an error."""
        return (self.observation or "").startswith("Error:")

    @property
    def tokens(self) -> int:
        """The tokens that the model read and wrote."""
        return self.prompt_tokens + self.completion_tokens

    def add_tokens(self, prompt: int, completion: int) -> None:
        """Count the tokens of one call to a model."""
        self.prompt_tokens += prompt
        self.completion_tokens += completion

    @property
    def note_names(self) -> list[str]:
        """The name of each note, without its detail."""
        return [note.partition(":")[0] for note in self.notes]

    def last_message(self) -> Message:
        """Return the last message that the model was sent, without what `run.tell` added.

        "Give your Final Answer now" was meant for this step, and must not hold in a follow-up.
        """
        content = self.messages[-1]["content"]
        if isinstance(content, str):
            for words in reversed(self.told):
                content = content.removesuffix(f"\n\n{words}")
        return self.messages[-1] | {"content": content}


@dataclass(eq=False, repr=False)
class Answer(str):
    """The final answer, as a string that also tells how it was reached."""

    text: str
    stop_reason: str = "answered"  # or "max_steps", "max_seconds" or "stuck"
    steps: list[Step] = field(default_factory=list)
    question: str = ""
    found: bool = True  # False when the text only says that there is no answer
    model: str = ""
    agent: str = "text"  # or "structured"
    prompt_name: str = ""
    prompt: str = ""
    max_steps: int = 0
    date: str = ""
    seconds: float = 0.0
    sent: str = ""  # "6 rules, 2 examples, 3 tools"
    left_out: list[str] = field(default_factory=list)  # parts of the prompt, each with its reason
    prompt_turns: int = 0  # how many of the messages came from the prompt
    output: Any = None  # the value of ReActAgent's output_type. A saved run has it as `text`
    unsent: list[Message] = field(default_factory=list)  # `earlier`, if there is no step to hold it

    def __new__(cls, text: str, *details: Any, **named_details: Any) -> Self:
        return super().__new__(cls, text)  # str takes only the text; the dataclass takes the rest

    @property
    def messages(self) -> list[Message]:
        """The conversation, as the model was last sent it."""
        return self.steps[-1].messages if self.steps else []

    @property
    def tool_calls(self) -> Counter[str]:
        """How often each tool ran."""
        return Counter(step.tool for step in self.steps if step.tool and step.ran)

    @property
    def tokens(self) -> int:
        """The tokens of all the steps."""
        return sum(step.tokens for step in self.steps)

    @property
    def met_an_outage(self) -> bool:
        """Whether a service was down at any step, or an error ended the run."""
        return self.stop_reason == "error" or any(step.outage for step in self.steps)

    @property
    def earlier(self) -> list[Message]:
        """The messages of the earlier turns that this run followed on from."""
        if not self.steps:
            return self.unsent
        if self.agent == "text" and not self.prompt_turns:
            return []  # a run in format 1 does not say where its prompt ends
        return self.steps[0].messages[self.prompt_turns or 1 : -1]

    def conversation(self) -> list[Message]:
        """Return the text agent's conversation up to and with this answer, for a follow-up.

        The prompt is left out, so that an edit to prompt.md holds in the follow-up too.
        """
        if not self.steps:
            return []
        messages = list(self.messages)
        for step in self.steps:
            if step.told:
                messages[len(step.messages) - 1] = step.last_message()
        question_at = len(self.steps[0].messages) - 1
        start = question_at - len(self.earlier)
        return [*messages[start:], {"role": "assistant", "content": self.last_reply()}]

    def last_reply(self) -> str:
        """Return the reply that gave the answer, without private thinking or text after it."""
        if not self.found:
            return "(I gave up.)"
        before, answer, _ = without_thinking(self.steps[-1].reply).rpartition(self.text)
        if not answer:  # the model wrote it in another form, such as JSON
            return f"Final Answer: {self.text}"
        return before.lstrip() + answer

    def to_dict(self) -> dict[str, Any]:
        """Return the run as plain data, ready for json.dumps."""
        output = to_jsonable_python(self.output, fallback=str)
        return saving.plain(to_data(self) | {"output": output})

    def save(self, path: str | PathLike[str]) -> None:
        """Write the run as JSON, which `load_run` and `reactloop replay` read."""
        saving.write_run(Path(path), to_data(self))


def load_run(path: str | PathLike[str]) -> Answer:
    """Read a run that `Answer.save` wrote."""
    with saving.reading_run(Path(path)) as data:
        return from_data(data)


def to_data(answer: Answer) -> dict[str, Any]:
    """Return a run as the dict that its file holds."""
    steps = []
    before = Step()
    for step in answer.steps:
        saved = dict(vars(step))
        saved["messages"] = saving.difference(before.messages, step.messages)
        saved["schemas"] = saving.difference(before.schemas, step.schemas)
        saved["inner"] = [to_data(run) for run in step.inner]
        steps.append(saved)
        before = step
    details = dict(vars(answer))
    for name in ("text", "steps", "output"):
        del details[name]
    return {"answer": answer.text, **details, "steps": steps}


def from_data(data: dict[str, Any]) -> Answer:
    """Return the run that `to_data` was given. A field that the data lacks gets its default."""
    steps = []
    before = Step()
    for saved in data["steps"]:
        saved["messages"] = saving.restored(before.messages, saved["messages"])
        saved["schemas"] = saving.restored(before.schemas, saved["schemas"])
        saved["inner"] = [from_data(run) for run in saved.get("inner", [])]
        fill_newer_fields(saved)
        before = Step(**known_fields(saved, Step))
        steps.append(before)
    return Answer(data["answer"], **known_fields(data | {"steps": steps}, Answer))


def known_fields(data: dict[str, Any], kind: type[Step | Answer]) -> dict[str, Any]:
    """Return the data without the fields that this version does not have."""
    return {known.name: data[known.name] for known in fields(kind) if known.name in data}


def fill_newer_fields(saved: dict[str, Any]) -> None:
    """Add the fields of a step that an older file holds only in its notes."""
    notes = saved["notes"]
    if "cut_off" not in saved:
        saved["cut_off"] = any(note.startswith("cut_off") for note in notes)
    if "outage" not in saved:
        in_a_sub_agent = any(run.met_an_outage for run in saved["inner"])
        saved["outage"] = in_a_sub_agent or any(note.startswith("outage") for note in notes)
    if "told" not in saved:
        saved["told"] = []
        for note in notes:
            detail = note.partition(": ")[2]
            if detail.startswith(("the model was told '", 'the model was told "')):
                saved["told"].append(ast.literal_eval(detail.removeprefix("the model was told ")))
