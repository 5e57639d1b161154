"""What happened in a run: its steps and its answer."""

from collections import Counter
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any, Self

from pydantic_core import to_jsonable_python

from reactloop.base.messages import Message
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
    checked: str = field(default="", repr=False)  # equal for equal calls, however spelled
    rejected: bool = False  # by `approve` or `func_reflexion`, and not for a fault of its form
    cut_off: bool = False  # the reply met the output limit
    inner: list["Answer"] = field(default_factory=list)  # the runs of agents that its tool asked

    @property
    def failed(self) -> bool:
        return (self.observation or "").startswith("Error:")

    @property
    def tokens(self) -> int:
        return self.prompt_tokens + self.completion_tokens

    def add_tokens(self, prompt: int, completion: int) -> None:
        self.prompt_tokens += prompt
        self.completion_tokens += completion

    @property
    def note_names(self) -> list[str]:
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

    def __new__(cls, text: str, *details: Any, **named_details: Any) -> Self:
        return super().__new__(cls, text)

    @property
    def messages(self) -> list[Message]:
        """The conversation, as the model was last sent it."""
        return self.steps[-1].messages if self.steps else []

    @property
    def tool_calls(self) -> Counter[str]:
        return Counter(step.tool for step in self.steps if step.tool and step.ran)

    @property
    def tokens(self) -> int:
        return sum(step.tokens for step in self.steps)

    @property
    def earlier(self) -> list[Message]:
        """The turns that it followed on from, without the prompt."""
        first = self.steps[0].messages if self.steps else []
        is_known = self.prompt_turns or self.agent != "text"  # format 1 does not say
        return first[self.prompt_turns or 1 : -1] if is_known else []

    def conversation(self) -> list[Message]:
        """For a follow-up. It lacks the prompt, so that an edit to prompt.md holds there too."""
        if not self.steps:
            return []
        last, turns = self.steps[-1], list(self.messages)
        endings = [self.question, *(step.observation or "" for step in self.steps)]
        for step, ending in zip(self.steps, endings, strict=False):
            turn = turns[at := len(step.messages) - 1]
            while ending[-50:] in turn["content"] and not turn["content"].endswith(ending[-50:]):
                # The loop added "Give your Final Answer now", which must not hold any more.
                turn = turns[at] = turn | {
                    "content": turn["content"].rpartition("\n\n")[0] or ending
                }
        turns = turns[len(self.steps[0].messages) - 1 - len(self.earlier) :]
        lead, text, _ = last.reply.rpartition(self.text)
        said = lead.rpartition("</think>")[2].lstrip() + text or f"Final Answer: {self.text}"
        return [*turns, {"role": "assistant", "content": said if self.found else "(I gave up.)"}]

    def to_dict(self) -> dict[str, Any]:
        """Plain data, ready for json.dumps."""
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
    steps, before = [], Step()
    for step in answer.steps:
        growing = {
            "messages": saving.difference(before.messages, step.messages),
            "schemas": saving.difference(before.schemas, step.schemas),
        }
        steps.append(vars(step) | growing | {"inner": [to_data(run) for run in step.inner]})
        before = step
    details = {k: v for k, v in vars(answer).items() if k not in ("text", "steps", "output")}
    return {"answer": answer.text, **details, "steps": steps}


def from_data(data: dict[str, Any]) -> Answer:
    """A field that a file lacks gets its default, and one that we no longer have is passed over."""
    steps, before = [], Step()
    for saved in data["steps"]:
        saved.setdefault("cut_off", any(note.startswith("cut_off") for note in saved["notes"]))
        saved["inner"] = [from_data(run) for run in saved.get("inner", [])]
        for name in ("messages", "schemas"):
            saved[name] = getattr(before, name)[: saved[name]["kept"]] + saved[name]["added"]
        steps.append(before := Step(**{k: v for k, v in saved.items() if k in vars(before)}))
    details = {k: v for k, v in data.items() if k in Answer.__dataclass_fields__}
    return replace(Answer(data["answer"], **details), steps=steps)
