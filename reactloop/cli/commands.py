"""What each command does. Each imports its own chapter, so that the others start quickly."""

import json
import sys
from argparse import Namespace
from collections.abc import Callable
from contextlib import nullcontext, redirect_stdout
from pathlib import Path
from typing import Any

from reactloop.base import settings
from reactloop.base.errors import InputError
from reactloop.course.loading import load, own_agent, own_agent_or_function
from reactloop.run import display
from reactloop.run.answer import check_target
from reactloop.run.approvals import confirming_acts
from reactloop.run.screens import choose, emit

DEFAULT_PORT = 9931


def ask(given: Namespace) -> None:
    """Answer a question, showing each step."""
    from reactloop.lab import adapters

    agent = chosen_agent(given)
    options = {"prompt": one_prompt(given), "max_steps": given.max_steps, "llm": given.model}
    unsaid = []  # what was left out, if the run itself will not say so
    if given.without or given.without_rule:
        from reactloop.lab.differences import Side

        prompt = options["prompt"] or adapters.default_of(agent, "prompt")
        side = Side("", prompt, adapters.tools_of(agent), given.without, given.without_rule)
        options |= side.options
        if prompt is None or adapters.react_agent_in(agent):
            unsaid = side.setup.left_out
    prepare_to_save(given.save)

    with (
        redirect_stdout(sys.stderr if given.json else sys.stdout),  # JSON must stand alone
        confirming_acts(confirm) if given.agent else nullcontext(),
    ):
        display.show([[("Left out", part) for part in unsaid]])
        answer = adapters.call(agent, given.question, verbose=not given.json, **options)
    answer.left_out = list(dict.fromkeys(unsaid + answer.left_out))
    if given.json:  # in ASCII, which any pipe can carry
        print(json.dumps(answer.to_dict(), indent=1))
    elif not adapters.takes(agent, "verbose"):  # a function that may have shown nothing
        choose().line("Answer", answer.text)
    if given.save:
        answer.save(given.save)


def check(given: Namespace) -> None:
    """Before a class: try the model and each tool."""
    from reactloop.course import health

    module = load("tools")
    tools = list(module.TOOLS)
    if hasattr(module, "execute_python"):
        tools.append(module.execute_python)
    if not health.check(tools, llm=given.model):
        raise SystemExit(1)


def new(given: Namespace) -> None:
    """Make your own copy of the three files, the blank agent and the course."""
    from reactloop.course import scaffold

    files = scaffold.new(given.folder, given.part)
    top_names = dict.fromkeys(path.relative_to(given.folder).parts[0] for path in files)
    written = ", ".join(top_names) or "nothing"
    emit(
        f"Wrote {written} in {Path(given.folder).resolve()}\n"
        "A file that exists is never overwritten. Work in that folder, and follow docs/tutorial.md."
    )


def replay(given: Namespace) -> None:
    """Show a recorded experiment or a saved run, or change one observation and go on."""
    from reactloop.lab import forking, recordings

    if (given.fork is None) != (given.observation is None):
        raise InputError("--fork STEP and --observation TEXT go together. Give both.")
    if given.run is None:
        if given.fork is not None or given.sent is not None or given.save:
            raise InputError("Name the run too, as in: reactloop replay tokyo --sent 1")
        recordings.list_recordings()
        return

    prepare_to_save(given.save)
    if given.fork is None:
        run = recordings.replay(given.run, sent=given.sent)
    else:
        saved = recordings.find(given.run)
        agent = lesson_agent(structured=saved.agent == "structured")
        run = forking.fork(
            agent, saved, given.fork, given.observation, llm=given.model, prompt=one_prompt(given)
        )
    if given.save:
        run.save(given.save)


def evaluate(given: Namespace) -> None:
    """Run a set of questions and score the answers."""
    from reactloop.lab import evaluation, marks

    sources = [Path(source) for source in given.prompt]
    if len(sources) > 1 or any(map(Path.is_dir, sources)):
        # Inside a folder that was handed in, agent.py is a student's, and must not run.
        is_inside = any(Path.cwd().is_relative_to(source.resolve()) for source in sources)
        measure(marks.score_prompts, given, installed=is_inside, sources=sources)
    else:
        measure(evaluation.evaluate, given, prompt=one_prompt(given))


def ablate(given: Namespace) -> None:
    """Run the same questions with and without a part of the agent, or with an edited prompt."""
    from reactloop.lab import evaluation

    measure(
        evaluation.ablate,
        given,
        rule=given.rule,
        without=given.without,
        against=given.against,
        prompt=one_prompt(given),
    )


def chat(given: Namespace) -> None:
    """Ask about a SQLite database or CSV files, or talk to a ReActAgent of your own."""
    from reactloop.cli.chat import Chat, database_options, database_path
    from reactloop.structured.loop import ReActAgent

    if given.agent:
        if given.db or given.web:
            raise InputError("--agent brings its own tools. Leave out --db and --web.")
        database = None
        agent = own_agent(given.agent)
        agent.llm_model = given.model or agent.llm_model
    else:
        agent = ReActAgent(**database_options(given.db, given.model, given.web))
        database = database_path(given.db)
    with confirming_acts(confirm):
        Chat(agent, database, remembers=not given.no_memory).converse()


def compare(given: Namespace) -> None:
    """Run the hand-written loop beside its LangGraph twin."""
    from reactloop.cli.chat import database_options
    from reactloop.cli.compare import in_two_columns

    if given.db:
        options = database_options(given.db, given.model, given.web)
    else:
        options = {"tools": load("tools").TOOLS, "llm_model": given.model}
    in_two_columns(given.question, options)


def web(given: Namespace) -> None:
    """Open the lab in a browser, or a chat with your own agent."""
    from reactloop import page

    page.web(given.port, model=given.model, agent=given.agent)


def mark(given: Namespace) -> None:
    """Run the course's checks on each my_agent.py in a folder. This runs the students' code."""
    from reactloop.course import marking
    from reactloop.lab.results import aligned

    emit(aligned(marking.check_class(Path(given.folder))))


def serve(given: Namespace) -> None:
    """Offer the embedded model as an OpenAI-compatible endpoint."""
    from reactloop.serve import serve as start_server

    port = DEFAULT_PORT if given.port is None else given.port
    start_server(given.model, given.host, port, given.key, given.students)


def mcp(given: Namespace) -> None:
    """Serve the TOOLS of tools.py over MCP, on standard input and output."""
    from reactloop.mcp import server

    server.serve(load("tools").TOOLS)


# What several commands share.


def chosen_agent(given: Namespace, installed: bool = False) -> Callable[..., Any]:
    """Return the agent that --agent or --structured asks for, or else react_agent."""
    from reactloop.lab import adapters

    if given.agent:
        return adapters.adapted(own_agent_or_function(given.agent))
    return lesson_agent(given.structured, installed)


def lesson_agent(structured: bool, installed: bool = False) -> Callable[..., Any]:
    """Return react_agent, or a ReActAgent with the same tools.

    With `installed`, the working folder's agent.py and tools.py are not used.
    """
    from reactloop.lab.adapters import adapted
    from reactloop.structured.loop import ReActAgent

    if structured:
        return adapted(ReActAgent(tools=load("tools", installed).TOOLS))
    return adapted(load("agent", installed).react_agent)


def one_prompt(given: Namespace) -> Path | None:
    """Return the file that --prompt names, if it is given."""
    if len(given.prompt) > 1:
        raise InputError("Only eval takes several prompts. Give --prompt once.")
    return Path(given.prompt[0]) if given.prompt else None


def prepare_to_save(file: str | None) -> None:
    """Check the file of --save before the run, which may take minutes."""
    if file:
        check_target(Path(file))
        Path(file).parent.mkdir(parents=True, exist_ok=True)


def measure(
    study: Callable[..., Any], given: Namespace, installed: bool = False, **options: Any
) -> None:
    """Run eval or ablate with the options that they share, and print the result. Both resume."""
    for name in ("max_steps", "limit", "repeat", "temperature", "no_tools", "jobs", "out"):
        options[name] = getattr(given, name)
    agent = chosen_agent(given, installed)
    result = study(agent, given.questions, llm=given.model, resume=True, **options)
    text = json.dumps(result.summary, indent=1) if given.json else repr(result)
    emit(settings.without_keys(text))


def confirm(name: str, arguments: dict[str, Any]) -> bool:
    """Show a call, and return whether the person allows it. With nobody there, it is declined."""
    choose().line("Asks to run", display.call_text(name, arguments))
    try:
        return input("Allow it? [y/N] ").strip().lower() in ("y", "yes")
    except EOFError:
        return False
