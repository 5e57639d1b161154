"""What happened in a run: its steps and its answer, and the JSON file that keeps them."""

import ast
import json
from collections import Counter
from dataclasses import dataclass, field, fields
from os import PathLike
from pathlib import Path
from typing import Any, Self

from pydantic_core import to_jsonable_python

from reactloop.base import settings
from reactloop.base.errors import InputError
from reactloop.base.files import read_text, write_text
from reactloop.base.messages import Message
from reactloop.dialects.packaging import without_thinking

FORMAT = "reactloop-run"
VERSION = 2
TOLD = "the model was told "  # how the note of `run.tell` goes on after its name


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
    written: str = ""  # in an older saved run, which has no `move`: a call's several arguments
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
    turn_starts: list[int] = field(default_factory=list)  # of each question, after the prompt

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

    @property
    def sources(self) -> list[str]:
        """The question, and what each tool that ran gave back."""
        return [self.question, *(step.observation or "" for step in self.steps if step.ran)]

    def last_reply(self) -> str:
        """Return the reply that gave the answer, without private thinking or text after it."""
        if not self.steps:
            return ""
        if not self.found:
            return "(I gave up.)"
        before, answer, _ = without_thinking(self.steps[-1].reply).rpartition(self.text)
        if not answer:  # the model wrote it in another form, such as JSON
            return f"Final Answer: {self.text}"
        return before.lstrip() + answer

    def to_dict(self) -> dict[str, Any]:
        """Return the run as plain data, ready for json.dumps."""
        return plain(to_data(self) | {"output": as_data(self.output)})

    def save(self, path: str | PathLike[str]) -> None:
        """Write the run as JSON, which `load_run` and `reactloop replay` read."""
        check_target(Path(path))
        text = json.dumps(plain(to_data(self)), ensure_ascii=False, indent=1)
        write_text(Path(path), text + "\n")


def as_data(value: Any) -> Any:
    """Return a value in JSON's types, also if it holds a date, an enum or a pydantic model."""
    try:
        return to_jsonable_python(value, bytes_mode="hex", fallback=str)
    except ValueError:  # it is nested too deeply, or a key is not valid Unicode
        return repr(value)


# A saved run's file


def load_run(path: str | PathLike[str]) -> Answer:
    """Read a run that `Answer.save` wrote."""
    text = read_text(Path(path))
    try:
        data = json.loads(text)
        if data["format"] != FORMAT:
            raise KeyError("format")
        if data["version"] <= VERSION:
            return from_data(data)
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError, SyntaxError):
        advice = "Make one with --save."
        raise InputError(f"{path} is not a saved run, or is damaged. {advice}") from None
    raise InputError(f"{path} has format {data['version']}, not {VERSION}. Upgrade reactloop.")


def plain(data: dict[str, Any]) -> dict[str, Any]:
    """Return a run's data as its file holds it: only JSON's types, a version, and no API key."""
    whole = {"format": FORMAT, "version": VERSION, **data}
    text = json.dumps(whole, ensure_ascii=False, default=str)
    return dict(json.loads(settings.without_keys(text)))


def check_target(path: Path) -> None:
    """Raise InputError if saving a run at this path would overwrite anything but a saved run."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give a file's name to save the run as.")
    if path.exists() and path.stat().st_size:
        try:
            load_run(path)
        except InputError:
            raise InputError(f"{path} exists, and is no saved run. Choose another name.") from None


def to_data(answer: Answer) -> dict[str, Any]:
    """Return a run as the dict that its file holds."""
    steps = []
    before = Step()
    for step in answer.steps:
        saved = dict(vars(step))
        saved["messages"] = difference(before.messages, step.messages)
        saved["schemas"] = difference(before.schemas, step.schemas)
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
        saved["messages"] = restored(before.messages, saved["messages"])
        saved["schemas"] = restored(before.schemas, saved["schemas"])
        saved["inner"] = [from_data(run) for run in saved.get("inner", [])]
        fill_newer_fields(saved)
        before = Step(**known_fields(saved, Step))
        steps.append(before)
    return Answer(data["answer"], **known_fields(data | {"steps": steps}, Answer))


def difference(before: list[Any], after: list[Any]) -> dict[str, Any]:
    """Return how many items of `before` are kept in `after`, and the items that follow them.

    Each request repeats the one before it, so the file holds only what is new.
    """
    kept = 0
    for old, new in zip(before, after, strict=False):
        if old != new:
            break
        kept += 1
    return {"kept": kept, "added": after[kept:]}


def restored(before: list[Any], change: dict[str, Any]) -> list[Any]:
    """Undo `difference`: return the list that it was given as `after`."""
    return [*before[: change["kept"]], *change["added"]]


def known_fields(data: dict[str, Any], kind: type[Step | Answer]) -> dict[str, Any]:
    """Return the data without the fields that this version does not have."""
    return {known.name: data[known.name] for known in fields(kind) if known.name in data}


def fill_newer_fields(saved: dict[str, Any]) -> None:
    """Add the fields of a step that an older file holds only in its notes."""
    notes = [note.partition(": ") for note in saved["notes"]]
    names = [name for name, _, _ in notes]
    saved.setdefault("cut_off", "cut_off" in names)
    in_a_sub_agent = any(run.met_an_outage for run in saved["inner"])
    saved.setdefault("outage", in_a_sub_agent or "outage" in names)
    if "told" not in saved:
        quoted = [detail.removeprefix(TOLD) for _, _, detail in notes if detail.startswith(TOLD)]
        saved["told"] = [ast.literal_eval(words) for words in quoted if words[:1] in ("'", '"')]
