"""What each command does. Each imports its own part, so that the others cost it no time."""

import json
from argparse import Namespace
from pathlib import Path
from typing import Any

import reactloop
from reactloop import prompt as prompts
from reactloop.base import settings
from reactloop.base.errors import InputError
from reactloop.cli.loading import load
from reactloop.lab import agents
from reactloop.run.record import to_json
from reactloop.run.screens import emit


def chosen_agent(structured: bool, installed: bool = False) -> agents.Agent:
    if structured:
        return agents.structured(load("tools", installed).TOOLS)
    return load("agent", installed).react_agent


def one_prompt(given: Namespace) -> Path | None:
    if len(given.prompt or []) > 1:
        raise InputError("Only eval takes several prompts. Give --prompt once.")
    return Path(given.prompt[0]) if given.prompt else None


def check_target(file: str | None) -> None:
    """Before the run, which may take minutes."""
    if file:
        Path(file).parent.mkdir(parents=True, exist_ok=True)
        if Path(file).is_dir():
            raise InputError(f"{file} is a folder. Give --save a file's name.")


def ask(given: Namespace) -> None:
    """Answer a question, showing each step."""
    agent = chosen_agent(given.structured)
    prompt: str | Path | None = one_prompt(given)
    if given.without_rule is not None:
        if not (path := prompt or agents.prompt_of(agent)):
            raise InputError(
                "This agent has no prompt.md, and so no rules. Leave out --without-rule."
            )
        prompt = prompts.without_rule(path, given.without_rule)
    check_target(given.save)
    answer = agents.call(
        agent,
        given.question,
        max_steps=given.max_steps,
        llm=given.model,
        prompt=prompt,
        verbose=not given.json,
    )
    if given.json:  # written again as ASCII, which any pipe can carry
        print(json.dumps(json.loads(to_json(answer)), indent=1))
    if given.save:
        answer.save(given.save)


def check(given: Namespace) -> None:
    """Before a class: try the model and each tool."""
    tools = load("tools")
    if not reactloop.check(
        [*tools.TOOLS, *filter(None, [getattr(tools, "execute_python", None)])], llm=given.model
    ):
        raise SystemExit(1)


def new(given: Namespace) -> None:
    """Make your own copy of the three files, the blank agent and the course."""
    written = ", ".join(path.name for path in reactloop.new(given.folder)) or "nothing"
    emit(
        f"Wrote {written} in {Path(given.folder).resolve()}\n"
        "A file that exists is never overwritten. Work in that folder, and follow its tutorial.md."
    )


def replay(given: Namespace) -> None:
    """Show a saved run, or change one observation and let the model go on."""
    from reactloop.lab.replaying import find

    if (given.fork is None) != (given.observation is None):
        raise InputError("--fork STEP and --observation TEXT go together. Give both.")
    check_target(given.save)
    run = find(given.run)
    if given.fork is None:
        reactloop.replay(run, sent=given.sent)
    else:
        run = reactloop.fork(
            chosen_agent(run.agent == "structured"),
            run,
            given.fork,
            given.observation,
            llm=given.model,
            prompt=one_prompt(given),
        )
    if given.save:
        run.save(given.save)


def measuring(given: Namespace) -> dict[str, Any]:
    names = ("max_steps", "limit", "repeat", "temperature", "no_tools", "jobs", "out")
    return {name: getattr(given, name) for name in names} | {"llm": given.model}


def report(result: Any, as_json: bool) -> None:
    emit(settings.without_keys(json.dumps(result.summary, indent=1) if as_json else repr(result)))


def evaluate(given: Namespace) -> None:
    """Run a set of questions and score the answers."""
    from reactloop.lab.handed_in import mark

    sources, options = given.prompt or [], measuring(given)
    if len(sources) > 1 or any(Path(source).is_dir() for source in sources):
        places = [Path(source).resolve() for source in sources]
        is_theirs = any(Path.cwd().is_relative_to(place) for place in places)
        agent = chosen_agent(given.structured, installed=is_theirs)  # never a student's agent.py
        report(mark(agent, given.questions, sources, **options), given.json)
    else:
        agent, prompt = chosen_agent(given.structured), one_prompt(given)
        report(reactloop.evaluate(agent, given.questions, prompt=prompt, **options), given.json)


def ablate(given: Namespace) -> None:
    """Run the same questions with and without one rule."""
    agent = chosen_agent(given.structured)
    report(
        reactloop.ablate(
            agent,
            given.questions,
            rule=given.rule,
            against=given.against,
            prompt=one_prompt(given),
            **measuring(given),
        ),
        given.json,
    )


def chat(given: Namespace) -> None:
    """Ask about a SQLite database or CSV files, in a conversation with memory."""
    from reactloop.cli.chat import Chat

    tools = load("tools")
    Chat(given.db, given.model, [tools.calculate, tools.search_web], not given.no_memory).converse()


def compare(given: Namespace) -> None:
    """Run the hand-written loop beside its LangGraph twin."""
    from reactloop.cli import chat
    from reactloop.cli.compare import side_by_side

    tools = load("tools")
    if given.db:
        database = reactloop.database_tool(chat.opened(given.db), given.model)
        own = [database, tools.calculate, tools.search_web]
        side_by_side(given.question, own, given.model, desc=chat.JOB, timeout=chat.TOOL_SECONDS)
    else:
        side_by_side(given.question, tools.TOOLS, given.model)


def serve(given: Namespace) -> None:
    """Offer the embedded model as an OpenAI-compatible endpoint."""
    from reactloop.models.local import serving

    serving.serve(given.model, given.host, given.port, given.key)


def mcp(given: Namespace) -> None:
    """Serve the TOOLS of tools.py over MCP, on standard input and output."""
    from reactloop.mcp.server import serve

    serve(load("tools").TOOLS)
