"""The student's work: the files of their folder, and the draft that they edit on the page."""

import hashlib
import itertools
import json
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from reactloop.base.errors import InputError
from reactloop.base.files import read_text, write_text
from reactloop.course.loading import load_afresh
from reactloop.lab import adapters, questions
from reactloop.lab.differences import Side
from reactloop.lab.switches import PARTS
from reactloop.models import LLM
from reactloop.page.traces import error_text
from reactloop.run.prompt import load_prompt
from reactloop.run.prompt_parts import Rule, rules_of
from reactloop.run.tool import ToolsByName

MAX_PROMPT_BYTES = 1_000_000


def switch_name(rule: Rule) -> str:
    """Return what a rule's switch is known by: the rule's text, because its number may change."""
    return " ".join(rule.text.split())


class Draft(BaseModel):
    """The fields of the lab's page. The browser keeps them, so a restart loses nothing."""

    text: str = ""
    base: str | None = None  # the text of prompt.md that the edit began from; None on a first visit
    question: str = ""
    rules_off: list[str] = []  # each is a `switch_name`
    parts_off: list[str] = []  # "thoughts", "examples", "tools", or a tool's name
    experiment: str = ""  # that set these switches. lab.js undoes them at the student's next edit
    source: str = "rules"  # the questions to measure on
    limit: str = ""  # how many of them, as it was typed

    @property
    def is_edited(self) -> bool:
        """Return whether the editor holds typing that has not been saved."""
        return self.base is not None and self.text != self.base

    def follow(self, file_text: str) -> None:
        """Take over the text of prompt.md, unless that would erase some typing."""
        if not self.is_edited or self.text == file_text:
            self.text = self.base = file_text


class Project:
    """The files that the page runs. `refresh` notices edits, so that no restart is needed."""

    def __init__(self, llm: LLM) -> None:
        self.llm = llm
        # Browsers have stored each folder's draft under this id, so it must not change.
        self.id = hashlib.sha256(json.dumps(str(Path.cwd())).encode()).hexdigest()[:16]
        self.load_code()
        self.code_times: list[int] = []
        self.code_error = ""  # why agent.py or tools.py cannot be loaded

    def load_code(self) -> adapters.AgentFunction:
        """Return react_agent as it is on disk now. If that fails, the last good tools are kept."""
        module = load_afresh()
        agent: adapters.AgentFunction = module.react_agent
        self.tools = ToolsByName(adapters.tools_of(agent))
        self.folder = Path(str(module.__file__)).parent
        self.prompt_file = Path(getattr(module, "PROMPT", self.folder / "prompt.md"))
        self.code_error = ""
        return agent

    def refresh(self) -> None:
        """Load the code again if it was saved meanwhile. A broken file is run only once."""
        files = [self.folder / "agent.py", self.folder / "tools.py"]
        times = [file.stat().st_mtime_ns for file in files if file.is_file()]
        if times != self.code_times:
            self.code_times = times
            try:
                self.load_code()
            except (Exception, SystemExit) as error:  # a student's code may raise anything
                self.code_error = error_text(error)

    def file_text(self) -> str:
        """Return the text of prompt.md."""
        if not self.prompt_file.exists():
            raise InputError(
                f"{self.prompt_file.name} is missing. Press Save to write the editor's text to it, "
                "or get the shipped prompt back with: reactloop new ."
            )
        return read_text(self.prompt_file, MAX_PROMPT_BYTES)

    def question_sets(self) -> list[str]:
        """Return the names of the shipped question sets, and of this folder's question files."""
        shipped = [file.stem for file in questions.files_in(questions.SHIPPED)]
        return shipped + [file.name for file in questions.files_in(Path.cwd())]

    def tools_without(self, parts_off: list[str]) -> list[Any]:
        """Return the functions of the tools that are switched on."""
        if "tools" in parts_off:
            return []
        return [tool.function for name, tool in self.tools.items() if name not in parts_off]

    def check(self, prompt: str) -> None:
        """Raise InputError if the editor's text cannot run, as when an example is broken."""
        if not prompt.strip():
            raise InputError("The prompt is empty. Type a prompt, or discard your edit.")
        load_prompt(prompt, {name: tool.listing for name, tool in self.tools.items()})

    def sides(self, file_text: str, draft: Draft) -> tuple[Side, Side]:
        """Return what the page compares: prompt.md, and the editor's text with its switches."""
        tools = self.tools_without([])
        usual = Side("with prompt.md", file_text, tools)
        self.check(draft.text)
        # The draft may still name a tool that has been deleted from tools.py.
        parts = [part for part in draft.parts_off if part in PARTS or part in self.tools]
        rules: list[int | Rule] = [
            rule for rule in rules_of(draft.text) if switch_name(rule) in draft.rules_off
        ]
        return usual, Side("with your edit", draft.text, tools, parts, rules)

    def save(self, draft: Draft, overwrite: bool) -> str:
        """Write the editor's text to prompt.md, and return sentences that say what was done.

        If prompt.md has changed meanwhile, both versions are kept. The edit goes into a copy; or,
        with `overwrite`, the file's text does. The switches are not saved, so they delete nothing.
        """
        file = self.prompt_file
        if self.folder.resolve() != Path.cwd().resolve():
            raise InputError(
                "This folder has no agent.py and prompt.md of its own. Run `reactloop new .` here, "
                "and start the page again. This browser keeps your edit."
            )
        old_text = self.file_text() if file.exists() else draft.text
        is_conflict = old_text not in (draft.base, draft.text)
        if is_conflict and not overwrite:
            raise InputError(
                f"{file.name} has changed since you began your edit, so it was left as it is. Your "
                f"edit was written to {keep_copy(file, draft.text)}, and is still in the editor."
            )
        self.check(draft.text)

        sentences = [f"Saved {file.name}."]
        if is_conflict:
            sentences.append(f"Its earlier text was kept as {keep_copy(file, old_text)}.")
        write_text(file, draft.text)
        draft.base = draft.text

        kept = {switch_name(rule) for rule in rules_of(draft.text)}
        for rule in rules_of(old_text):
            if switch_name(rule) not in kept:
                sentences.append(f"You removed or reworded rule {rule.number} ({rule.name}).")
        if draft.parts_off or kept.intersection(draft.rules_off):
            sentences.append("The switches are not saved: what is off is still in the file.")
        return " ".join(sentences)


def keep_copy(file: Path, text: str) -> str:
    """Write text beside a file, as prompt-copy-1.md or the next free name, and return the name."""
    copies = (file.with_stem(f"{file.stem}-copy-{number}") for number in itertools.count(1))
    copy = next(path for path in copies if not path.exists() or read_text(path) == text)
    write_text(copy, text)
    return copy.name
