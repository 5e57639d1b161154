"""The `reactloop` command: its arguments. What each command does is in commands.py."""

import argparse
from collections.abc import Sequence
from typing import Any

from reactloop.base.settings import VERSION
from reactloop.cli import commands
from reactloop.course.loading import warn_of_lone_prompt
from reactloop.run.display import plain_errors

# What argparse's add_argument is given for each option.
OPTIONS: dict[str, dict[str, Any]] = {
    "question": {"metavar": "QUESTION"},
    "folder": {"metavar": "DIR"},
    "run": {
        "metavar": "NAME_OR_FILE",
        "nargs": "?",
        "help": "a saved run, or a recording: no-tools, no-thoughts, no-examples, no-calculate, "
        "injection. There are more: give no name to list them all",
    },
    "questions": {
        "metavar": "FILE",
        "nargs": "?",
        "help": "JSON Lines or CSV, or a shipped set: sample, rules, arithmetic, comparisons",
    },
    "--model": {"help": "in place of REACT_MODEL, as in .env.example"},
    "--max-steps": {"type": int, "metavar": "N", "help": "the most calls to the model"},
    "--without": {
        "metavar": "PART",
        "action": "append",
        "default": [],
        "help": "leave out thoughts, examples, tools, or one tool by its name; may be repeated",
    },
    "--without-rule": {
        "type": int,
        "metavar": "N",
        "action": "append",
        "default": [],
        "help": "leave out this rule; may be repeated",
    },
    "--prompt": {
        "metavar": "FILE",
        "action": "append",
        "help": "in place of prompt.md. eval takes several, or a folder, and gives a row for each",
    },
    "--port": {"type": int, "help": "default: 9931 for serve, and a free one for web"},
    "--host": {"default": "127.0.0.1", "help": "0.0.0.0 lets other machines in"},
    "--key": {"help": "the key that clients must give; default: a random one"},
    "--students": {"type": int, "metavar": "N", "default": 8, "help": "at once; default 8"},
    "--structured": {"action": "store_true", "help": "use ReActAgent, with JSON schemas"},
    "--save": {"metavar": "FILE", "help": "save the run, for replay"},
    "--json": {"action": "store_true", "help": "print the result as JSON"},
    "--sent": {
        "type": int,
        "metavar": "STEP",
        "help": "show exactly what the model was sent at this step",
    },
    "--fork": {
        "type": int,
        "metavar": "STEP",
        "help": "change this step's observation, and go on from there",
    },
    "--observation": {"metavar": "TEXT", "help": "the new observation"},
    "--limit": {"type": int, "metavar": "N", "help": "only the first N questions"},
    "--repeat": {"type": int, "metavar": "N", "default": 1, "help": "run each question N times"},
    "--temperature": {"type": float, "metavar": "T", "default": 0.0, "help": "0 to 2; default 0"},
    "--no-tools": {"action": "store_true", "help": "score the model alone, with no agent"},
    "--jobs": {
        "type": int,
        "metavar": "N",
        "default": 1,
        "help": "runs at once, against an endpoint",
    },
    "--out": {"metavar": "DIR", "help": "where to save the results"},
    "--rule": {"type": int, "metavar": "N", "help": "the rule to leave out"},
    "--against": {"metavar": "OTHER.md", "help": "another prompt, in place of --rule or --without"},
    "--db": {"metavar": "FILE", "help": "a SQLite file, a CSV or .xlsx file, or a folder of those"},
    "--web": {
        "action": "store_true",
        "help": "offer web search beside --db, although a search may then give your data away",
    },
    "--agent": {
        "metavar": "FILE:NAME",
        "help": "your own ReActAgent, such as app.py:agent. ask, eval and ablate also take a "
        "function",
    },
    "--no-memory": {"action": "store_true", "help": "neither recall nor save long-term memory"},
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
    "new": (commands.new, "folder"),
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
