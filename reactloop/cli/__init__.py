"""The `reactloop` command: its arguments. What each does is in commands.py."""

import argparse
from collections.abc import Sequence
from typing import Any

from reactloop.base.settings import VERSION
from reactloop.cli import commands
from reactloop.course.loading import warn_of_lone_prompt
from reactloop.run.display import plain_errors

OPTIONS: dict[str, dict[str, Any]] = {
    "question": {"metavar": "QUESTION"},
    "folder": {"metavar": "DIR"},
    "run": {"metavar": "FILE", "help": "a saved run, or a shipped one: tokyo, newyork, weather"},
    "questions": {
        "metavar": "FILE",
        "nargs": "?",
        "help": "JSON Lines or CSV, or a shipped set: sample, rules, arithmetic, comparisons",
    },
    "--model": {"help": "in place of REACT_MODEL, as in .env.example"},
    "--max-steps": {"type": int, "metavar": "N", "help": "the most calls to the model"},
    "--without-rule": {"type": int, "metavar": "N", "help": "leave out this rule"},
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
    "--no-tools": {"action": "store_true", "help": "the model's own score"},
    "--jobs": {
        "type": int,
        "metavar": "N",
        "default": 1,
        "help": "runs at once, against an endpoint",
    },
    "--out": {"metavar": "DIR", "help": "where to save the results"},
    "--rule": {"type": int, "metavar": "N", "help": "the rule to measure"},
    "--against": {"metavar": "OTHER.md", "help": "another prompt, in place of --rule"},
    "--db": {"metavar": "FILE", "help": "a SQLite file, a CSV or .xlsx file, or a folder of those"},
    "--web": {
        "action": "store_true",
        "help": "offer web search beside --db; a query may hold data",
    },
    "--agent": {"metavar": "FILE:NAME", "help": "your own ReActAgent, such as app.py:agent"},
    "--no-memory": {"action": "store_true", "help": "neither recall nor save long-term memory"},
}
MEASURING = (
    "questions --prompt --model --max-steps --limit --repeat --temperature "
    "--no-tools --structured --agent --jobs --out --json"
)
COMMANDS = {
    "ask": (
        commands.ask,
        "question --prompt --model --max-steps --without-rule --structured --save --json",
    ),
    "check": (commands.check, "--model"),
    "new": (commands.new, "folder"),
    "replay": (commands.replay, "run --sent --fork --observation --prompt --model --save"),
    "eval": (commands.evaluate, MEASURING),
    "ablate": (commands.ablate, f"--rule --against {MEASURING}"),
    "chat": (commands.chat, "--db --web --agent --model --no-memory"),
    "compare": (commands.compare, "question --db --web --model"),
    "web": (commands.web, "--port --model --agent"),
    "mark": (commands.mark, "folder"),
    "serve": (commands.serve, "--port --host --key --students --model"),
    "mcp": (commands.mcp, ""),
}


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        "reactloop", description="A ReAct agent to read, run and break."
    )
    parser.add_argument("--version", action="version", version=VERSION)
    choices = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, (command, options) in COMMANDS.items():
        choice = choices.add_parser(name, help=command.__doc__, description=command.__doc__)
        choice.set_defaults(command=command)
        for option in options.split():
            choice.add_argument(option, **OPTIONS[option])
    given = parser.parse_args(arguments)
    with plain_errors():
        if getattr(given, "prompt", True) is None:
            warn_of_lone_prompt()
        given.command(given)
