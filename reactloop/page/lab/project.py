"""The student's folder as the page sees it: agent.py, tools.py, prompt.md and question files."""

from pathlib import Path
from types import ModuleType
from typing import Any

from reactloop.base.errors import InputError
from reactloop.base.files import read_text
from reactloop.course.loading import load_afresh
from reactloop.lab import adapters, questions
from reactloop.lab.switches import PARTS, Setup, switch_off
from reactloop.models import LLM
from reactloop.page.lab.draft import Draft
from reactloop.page.traces import error_text
from reactloop.run.calls.registry import ToolsByName
from reactloop.run.prompt import load_prompt
from reactloop.run.prompt.loading import MAX_PROMPT_CHARS


def tools_of(module: ModuleType) -> ToolsByName:
    """Return the tools that the react_agent of agent.py uses by default."""
    return ToolsByName(adapters.tools_of(module.react_agent))


class Project:
    """The files that the page runs. `refresh` notices edits, so that no restart is needed."""

    def __init__(self, llm: LLM) -> None:
        self.llm = llm
        self.module = load_afresh()
        self.tools = tools_of(self.module)
        self.code_times: list[int] = []
        self.code_error = ""  # why agent.py or tools.py cannot be loaded
        self.file_text: str | None = None  # of prompt.md
        self.file_error = ""  # why prompt.md cannot be read
        self.refresh()

    @property
    def folder(self) -> Path:
        """Return the folder of agent.py."""
        return Path(str(self.module.__file__)).parent

    @property
    def prompt_file(self) -> Path:
        """Return the path of prompt.md."""
        return Path(getattr(self.module, "PROMPT", self.folder / "prompt.md"))

    @property
    def is_students_own(self) -> bool:
        """Return whether the files lie in the working folder, and are not the installed ones."""
        return self.folder.resolve() == Path.cwd().resolve()

    def refresh(self) -> None:
        """Read prompt.md again, and load the code again if it was saved meanwhile."""
        files = [self.folder / "agent.py", self.folder / "tools.py"]
        times = [file.stat().st_mtime_ns for file in files if file.is_file()]
        if times != self.code_times:  # a broken file must not be run again on every request
            self.code_times = times
            self.load_code()
        try:
            self.file_text, self.file_error = self.read_prompt_file(), ""
        except InputError as error:
            self.file_text, self.file_error = None, str(error)

    def load_code(self) -> None:
        """Load agent.py and tools.py. If that fails, keep the reason and the last good code."""
        try:
            module = load_afresh()
            if module is not self.module:
                self.module, self.tools = module, tools_of(module)
            self.code_error = ""
        except (Exception, SystemExit) as error:  # a student's code may raise anything
            self.code_error = error_text(error)

    def agent(self) -> adapters.AgentFunction:
        """Return react_agent as it is on disk now. Raise InputError if it cannot be loaded."""
        self.load_code()
        if self.code_error:
            raise InputError(self.code_error)
        react_agent: adapters.AgentFunction = self.module.react_agent
        return react_agent

    def read_prompt_file(self) -> str:
        """Return the text of prompt.md."""
        if not self.prompt_file.exists():
            raise InputError(
                f"{self.prompt_file.name} is missing. Press Save to write the editor's text to it, "
                "or get the shipped prompt back with: reactloop new ."
            )
        return read_text(self.prompt_file, 5 * MAX_PROMPT_CHARS)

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

    def file_setup(self) -> Setup:
        """Return prompt.md with all the tools."""
        return Setup(self.read_prompt_file(), self.tools_without([]), [])

    def edited_setup(self, draft: Draft) -> Setup:
        """Return the editor's prompt and the tools, less all that is switched off."""
        self.check(draft.text)
        # The draft may still name a tool that has been deleted from tools.py.
        parts = [part for part in draft.parts_off if part in PARTS or part in self.tools]
        rules = draft.rules_that_are_off()
        return switch_off(draft.text, self.tools_without([]), parts=parts, rules=rules)

    def question_sets(self) -> list[str]:
        """Return the names of the shipped question sets, and of this folder's question files."""
        shipped = [file.stem for file in questions.files_in(questions.SHIPPED)]
        return shipped + [file.name for file in questions.files_in(Path.cwd())]
