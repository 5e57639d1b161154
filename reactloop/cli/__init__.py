"""The `reactloop` command: its arguments. What each command does is in commands.py."""

import argparse
from collections.abc import Sequence
from typing import Any

from reactloop.base.settings import VERSION
from reactloop.cli import commands
from reactloop.course.loading import warn_of_lone_prompt
from reactloop.run.display import plain_errors


def text(metavar: str, help: str = "", **more: Any) -> dict[str, Any]:
    """Return what argparse's add_argument is given for an option that takes a value."""
    return {"metavar": metavar, "help": help, **more}


def number(help: str, metavar: str = "N", **more: Any) -> dict[str, Any]:
    """Return the same for an option that takes a whole number."""
    return text(metavar, help, type=int, **more)


def flag(help: str) -> dict[str, Any]:
    """Return the same for an option that takes no value."""
    return {"action": "store_true", "help": help}


RULE = number("leave out this rule; may be repeated", action="append", default=[])
OPTIONS = {
    "question": text("QUESTION"),
    "folder": text("DIR"),
    "run": text(
        "NAME_OR_FILE",
        "a saved run, or a recording such as no-tools. Give no name to list the recordings",
        nargs="?",
    ),
    "questions": text(
        "FILE",
        "JSON Lines or CSV, or a shipped set: sample, rules, arithmetic, comparisons",
        nargs="?",
    ),
    "--model": text("MODEL", "in place of REACT_MODEL, as in .env.example"),
    "--max-steps": number("the most calls to the model"),
    "--without": text(
        "PART",
        "leave out thoughts, examples, tools, or one tool by its name; may be repeated",
        action="append",
        default=[],
    ),
    "--without-rule": RULE,
    "--rule": RULE,
    "--prompt": text(
        "FILE",
        "in place of prompt.md. eval takes several, or a folder, and gives a row for each",
        action="append",
        default=[],
    ),
    "--against": text("OTHER.md", "an edited prompt to compare with, in place of leaving out"),
    "--part": number(
        "the part of the course: 1, or 2 to add its scripts", choices=(1, 2), default=1
    ),
    "--port": number("default: 9931 for serve, and a free one for web", "PORT"),
    "--host": text("HOST", "0.0.0.0 lets other machines in", default="127.0.0.1"),
    "--key": text("KEY", "the key that clients must give; default: a random one"),
    "--students": number("at once; default 8", default=8),
    "--structured": flag("use ReActAgent, with JSON schemas"),
    "--save": text("FILE", "save the run, for replay"),
    "--json": flag("print the result as JSON"),
    "--sent": number("show exactly what the model was sent at this step", "STEP"),
    "--fork": number("change this step's observation, and go on from there", "STEP"),
    "--observation": text("TEXT", "the new observation"),
    "--limit": number("only the first N questions"),
    "--repeat": number("run each question N times", default=1),
    "--temperature": text("T", "0 to 2; default 0", type=float, default=0.0),
    "--no-tools": flag("score the model alone, with no agent"),
    "--jobs": number("runs at once, against an endpoint", default=1),
    "--out": text("DIR", "where to save the results"),
    "--db": text("FILE", "a SQLite file, a CSV or .xlsx file, or a folder of those"),
    "--web": flag("offer web search beside --db, although a search may then give your data away"),
    "--agent": text(
        "FILE:NAME",
        "your own ReActAgent, such as app.py:agent. ask, eval and ablate also take a function",
    ),
    "--no-memory": flag("neither recall nor save long-term memory"),
}
MEASURING = (
    "questions --prompt --model --max-steps --limit --repeat --temperature "
    "--no-tools --structured --agent --jobs --out --json"
)
# Each command's function, and the names of its options.
COMMANDS = {
    "ask": (
        commands.ask,
        "question --without --without-rule --prompt --model --max-steps --structured --agent "
        "--save --json",
    ),
    "check": (commands.check, "--model"),
    "new": (commands.new, "folder --part"),
    "replay": (commands.replay, "run --sent --fork --observation --prompt --model --save"),
    "eval": (commands.evaluate, MEASURING),
    "ablate": (commands.ablate, f"--without --rule --against {MEASURING}"),
    "chat": (commands.chat, "--db --web --agent --model --no-memory"),
    "compare": (commands.compare, "question --db --web --model"),
    "web": (commands.web, "--port --model --agent"),
    "mark": (commands.mark, "folder"),
    "serve": (commands.serve, "--port --host --key --students --model"),
    "mcp": (commands.mcp, ""),
}


def make_parser() -> argparse.ArgumentParser:
    """Return the parser of the command line. A command's docstring is its help text."""
    parser = argparse.ArgumentParser(
        "reactloop", description="A ReAct agent to read, run and break."
    )
    parser.add_argument("--version", action="version", version=VERSION)
    subparsers = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, (command, options) in COMMANDS.items():
        subparser = subparsers.add_parser(name, help=command.__doc__, description=command.__doc__)
        subparser.set_defaults(command=command)
        for option in options.split():
            subparser.add_argument(option, **OPTIONS[option])
    return parser


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the command that the arguments name."""
    given = make_parser().parse_args(arguments)
    uses_own_prompt = "prompt" in given and not given.prompt and not getattr(given, "agent", None)
    with plain_errors():
        if uses_own_prompt:
            warn_of_lone_prompt()
        given.command(given)
