"""A conversation in the terminal: about a database, or with a user's own agent."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from reactloop.base import settings
from reactloop.base.errors import InputError, ModelError, ToolError
from reactloop.memory.store import Memory
from reactloop.run.approvals import confirming
from reactloop.run.calls.signature import Function
from reactloop.run.screens import choose
from reactloop.sql import readonly
from reactloop.sql.database import database_tool, sqlite_file
from reactloop.sql.shop import sample_shop
from reactloop.structured.loop import ReActAgent

ROUNDS = 8
TOOL_SECONDS = 900  # query_database calls the model up to four times, and it may be a slow one
JOB = "answer questions about the user's database with query_database."
CAUTION = (
    "read the SQL. On the embedded model, the check misses most wrong results, "
    "and correcting a failed query was not seen to help."
)
HELP = """Ask a question, or type:
/memory          list long-term memory; /memory off and /memory on switch it
/remember TEXT   add an entry
/forget N        forget entry N; /forget all forgets every one
/new             start a new conversation
/quit            leave (or Ctrl-D). Ctrl-C stops only the question in hand."""


def opened(database: str | None) -> Path:
    """The file or folder, once it is known to be readable."""
    try:
        with readonly.connect(sqlite_file(database or sample_shop())):
            return Path(database or sample_shop()).expanduser().resolve()
    except ToolError as failure:
        raise InputError(str(failure)) from None


def database_options(
    database: str | None, llm: str | None, tools: list[Function]
) -> dict[str, Any]:
    return {
        "name": "chat",
        "desc": JOB,
        "tools": [database_tool(opened(database), llm), *tools],
        "llm_model": llm,
        "max_react_rounds": ROUNDS,
        "timeout": TOOL_SECONDS,
        "is_discard_react_memory": False,  # from bare answers, a model learns to skip tools
    }


class Chat:
    def __init__(self, agent: ReActAgent, database: Path | None, remembers: bool) -> None:
        self.agent, self.database, self.screen = agent, database, choose()
        self.kept = agent.memory
        self.listed: list[str] | None = None  # the entries as last shown: another chat may add more
        if database:
            self.screen.line("Database", str(database))
            self.screen.line("Caution", CAUTION)
        else:
            agent.approve = confirming(agent.approve, self.confirm)
        self.switch_memory(remembers and bool(database or self.kept))
        self.screen.line("Help", HELP)

    def confirm(self, call: str) -> bool:
        self.screen.line("Asks to run", call)
        with suppress(EOFError):
            return input("Allow it? [y/N] ").strip().lower() in ("y", "yes")
        return False

    def converse(self) -> None:
        edit_lines()
        while True:
            try:
                line = input("\n> ").strip()
                if line.lower() in ("/quit", "/exit", "quit", "exit"):
                    return
                if line.startswith("/"):
                    self.command(*line.partition(" ")[::2])
                elif line:
                    answer = self.agent.run(line)
                    if not self.agent.verbose:
                        self.screen.line("Final Answer" if answer.found else "Result", answer)
            except EOFError:
                return
            except KeyboardInterrupt:
                self.screen.gap()
                self.screen.line("Interrupted", "ask again, or type /quit.")
            except (ModelError, InputError, OSError) as error:
                self.screen.line("Error", str(error))

    def command(self, name: str, argument: str) -> None:
        match name.lower(), argument.strip():
            case "/new", _:
                self.agent.forget()
                self.screen.line("Conversation", "new.")
            case "/memory", "on" | "off" as switch:
                self.switch_memory(switch == "on")
            case "/memory", _:
                self.listed = self.memory().entries()
                for number, entry in enumerate(self.listed, 1):
                    self.screen.line(str(number), entry)
                self.screen.line("Memory", f"{len(self.listed)} in all.")
            case "/remember", text:
                self.memory().add(text)
                self.screen.line("Memory", "added.")
            case "/forget", which:
                self.forget(which)
            case _:
                self.screen.line("Help", HELP)

    def memory(self) -> Memory:
        """Entries can be listed and forgotten even while memory is off."""
        if not (self.kept or self.database):
            raise InputError("This agent has no long-term memory. Give it memory=Memory(...).")
        self.kept = self.kept or Memory(str(self.database))
        return self.kept

    def switch_memory(self, on: bool) -> None:
        try:
            self.agent.memory = self.memory() if on else None
            self.screen.line("Memory", "on." if on else "off.")
        except InputError as reason:
            self.screen.line("Memory", f"off. {reason}")

    def forget(self, which: str) -> None:
        memory = self.memory()
        entries = memory.entries() if which == "all" or self.listed is None else self.listed
        numbered = {str(number): [entry] for number, entry in enumerate(entries, 1)} | {
            "all": entries
        }
        if which not in numbered:
            raise InputError("Give /forget a number that /memory lists, or the word all.")
        memory.forget(*numbered[which])
        (settings.folder("chat", keep=True) / "history").unlink(missing_ok=True)  # typed lines
        for entry in numbered[which]:
            self.screen.line("Forgotten", entry)


def edit_lines() -> None:
    """Arrow keys, and this chat's earlier lines. Windows' console does that itself."""
    if sys.platform != "win32" and sys.stdin.isatty():
        import readline  # noqa: F401
