"""A conversation in the terminal: about a database, or with a user's own agent."""

import sys
from pathlib import Path
from typing import Any

from reactloop.base import settings
from reactloop.base.errors import InputError, ModelError
from reactloop.course.loading import load
from reactloop.memory.store import Memory
from reactloop.run import display
from reactloop.run.screens import choose
from reactloop.sql.database import database_tool, sample_shop
from reactloop.structured.loop import ReActAgent

ROUNDS = 8
TOOL_SECONDS = 900  # query_database calls the model up to four times, and it may be a slow one
JOB = "answer questions about the user's database with query_database."
SESSION = "default"  # Users' long-term memories are stored under this name, so it must not change.
CAUTION = (
    "read the SQL. A wrong query can run without an error, "
    "and the model's own check can miss the mistake."
)
HELP = """Ask a question, or type:
/memory          list long-term memory; /memory off and /memory on switch it
/remember TEXT   add an entry
/forget N        forget entry N; /forget all forgets every entry
/new             start a new conversation
/quit            leave (or Ctrl-D). Ctrl-C stops only the current question."""


def database_path(database: str | None) -> Path:
    """Return the full path of the database, or of the sample shop. Its memory has this name."""
    return Path(database or sample_shop()).expanduser().resolve()


def database_options(database: str | None, llm: str | None, with_web: bool) -> dict[str, Any]:
    """Return the options of a ReActAgent that answers from the database."""
    module = load("tools")
    tools = [database_tool(database or sample_shop(), llm), module.calculate]
    # A search could carry the user's data away, so beside real data it must be asked for.
    if with_web or not database:
        tools.append(module.search_web)
    return {
        "name": "chat",
        "desc": JOB,
        "tools": tools,
        "llm_model": llm,
        "max_react_rounds": ROUNDS,
        "timeout": TOOL_SECONDS,
        "is_discard_react_memory": False,  # from bare answers, a model learns to skip tools
    }


class Chat:
    """A chat with one agent. `database` is None if the agent is the user's own."""

    def __init__(self, agent: ReActAgent, database: Path | None, remembers: bool) -> None:
        self.agent = agent
        self.database = database
        self.screen = choose()
        self.long_term = agent.memory  # it is kept here while memory is switched off
        # /forget N counts in the list that was last shown, since another chat may add entries.
        self.listed: list[str] | None = None
        if database:
            self.screen.line("Database", str(database))
            self.screen.line("Caution", CAUTION)
        self.switch_memory(remembers and bool(database or self.long_term))
        self.screen.line("Help", HELP)

    def converse(self) -> None:
        """Read and answer lines until the user leaves."""
        enable_line_editing()
        while True:
            try:
                line = input("\n> ").strip()
                if line.lower() in ("/quit", "/exit", "quit", "exit"):
                    return
                if line.startswith("/"):
                    name, _, argument = line.partition(" ")
                    self.command(name.lower(), argument.strip())
                elif line:
                    self.answer(line)
            except EOFError:
                return
            except KeyboardInterrupt:
                self.screen.gap()
                self.screen.line("Interrupted", "ask again, or type /quit.")
            except (ModelError, InputError, OSError) as error:
                self.screen.line("Error", str(error))

    def answer(self, question: str) -> None:
        """Answer one question."""
        answer = self.agent.run(question, session=SESSION)
        if not self.agent.verbose:  # otherwise the run has shown its answer
            self.screen.line(*display.closing(answer)[0])

    def command(self, name: str, argument: str) -> None:
        """Carry out a line that begins with a slash."""
        if name == "/new":
            self.agent.forget(SESSION)
            self.screen.line("Conversation", "new.")
        elif name == "/memory" and argument in ("on", "off"):
            self.switch_memory(argument == "on")
        elif name == "/memory":
            self.list_memory()
        elif name == "/remember":
            self.memory().add(argument)
            self.screen.line("Memory", "added.")
        elif name == "/forget":
            self.forget(argument)
        else:
            self.screen.line("Help", HELP)

    def memory(self) -> Memory:
        """Return the long-term memory. It can be listed and changed even while it is off."""
        if self.long_term is None:
            if self.database is None:
                raise InputError("This agent has no long-term memory. Give it memory=Memory(...).")
            self.long_term = Memory(str(self.database))
        return self.long_term

    def switch_memory(self, on: bool) -> None:
        """Give the agent its long-term memory, or take it away."""
        try:
            self.agent.memory = self.memory() if on else None
            self.screen.line("Memory", "on." if on else "off.")
        except InputError as reason:
            self.screen.line("Memory", f"off. {reason}")

    def list_memory(self) -> None:
        """Show the entries, with the numbers that /forget takes."""
        self.listed = self.memory().entries()
        for number, entry in enumerate(self.listed, 1):
            self.screen.line(str(number), entry)
        self.screen.line("Memory", f"{len(self.listed)} in all.")

    def forget(self, which: str) -> None:
        """Forget the entry with this number, or "all"."""
        memory = self.memory()
        if which == "all":
            entries = memory.entries()
        else:
            listed = memory.entries() if self.listed is None else self.listed
            by_number = {str(number): entry for number, entry in enumerate(listed, 1)}
            if which not in by_number:
                raise InputError("Give /forget a number that /memory lists, or the word all.")
            entries = [by_number[which]]
        memory.forget(*entries)
        # An earlier release kept the typed lines in a file, which may hold the same text.
        (settings.folder("chat", keep=True) / "history").unlink(missing_ok=True)
        for entry in entries:
            self.screen.line("Forgotten", entry)


def enable_line_editing() -> None:
    """Let the arrow keys edit a line and recall earlier ones. Windows does that by itself."""
    if sys.platform != "win32" and sys.stdin.isatty():
        import readline  # noqa: F401 (importing it is enough)
