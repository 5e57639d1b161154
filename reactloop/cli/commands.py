"""What each command does. Each imports its own chapter, so that the others start quickly."""

import json
import sys
from argparse import Namespace
from collections.abc import Callable
from contextlib import ExitStack, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Any

from reactloop.base import settings
from reactloop.base.errors import InputError
from reactloop.cli.asking import confirm_in_terminal
from reactloop.course.loading import load, own_agent, own_agent_or_function
from reactloop.run import display, saving
from reactloop.run.screens import emit
from reactloop.run.supervision import confirming_acts

if TYPE_CHECKING:
    from reactloop.lab.findings import Ablation
    from reactloop.lab.marks import Marks
    from reactloop.lab.results import Evaluation

DEFAULT_PORT = 9931


def ask(given: Namespace) -> None:
    """Answer a question, showing each step."""
    from reactloop.lab import adapters
    from reactloop.lab.switches import switch_off

    agent = chosen_agent(given)
    options: dict[str, Any] = {"prompt": one_prompt(given)}
    unsaid = []  # what was left out, if the run itself will not say so
    if given.without or given.without_rule:
        prompt = options["prompt"] or adapters.prompt_of(agent)
        tools = adapters.tools_of(agent)
        setup = switch_off(prompt, tools, parts=given.without, rules=given.without_rule)
        options = adapters.options_for(agent, setup)
        if setup.prompt is None or adapters.react_agent_in(agent):
            unsaid = setup.left_out
    options.update(max_steps=given.max_steps, llm=given.model, verbose=not given.json)
    prepare_to_save(given.save)

    with ExitStack() as stack:
        if given.json:  # stdout must hold the JSON alone
            stack.enter_context(redirect_stdout(sys.stderr))
        if given.agent:
            stack.enter_context(confirming_acts(confirm_in_terminal))
        display.show([[("Left out", part) for part in unsaid]])
        answer = adapters.call(agent, given.question, **options)
    answer.left_out = list(dict.fromkeys([*unsaid, *answer.left_out]))
    if given.json:  # in ASCII, which any pipe can carry
        print(json.dumps(answer.to_dict(), indent=1))
    elif not adapters.takes(agent, "verbose"):  # a function that may have shown nothing
        display.show([[("Answer", answer.text)]])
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

    top_names = [path.relative_to(given.folder).parts[0] for path in scaffold.new(given.folder)]
    written = ", ".join(dict.fromkeys(top_names)) or "nothing"
    emit(
        f"Wrote {written} in {Path(given.folder).resolve()}\n"
        "A file that exists is never overwritten. Work in that folder, and follow docs/tutorial.md."
    )


def replay(given: Namespace) -> None:
    """Show a recorded experiment or a saved run, or change one observation and go on."""
    from reactloop.lab import forking, recordings, replaying

    if (given.fork is None) != (given.observation is None):
        raise InputError("--fork STEP and --observation TEXT go together. Give both.")
    if given.run is None:
        if given.fork is not None or given.sent is not None or given.save:
            raise InputError("Name the run too, as in: reactloop replay tokyo --sent 1")
        replaying.list_recordings()
        return

    prepare_to_save(given.save)
    if given.fork is None:
        run = replaying.replay(given.run, sent=given.sent)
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

    sources = given.prompt or []
    options = measuring_options(given)
    if len(sources) > 1 or any(Path(source).is_dir() for source in sources):
        # Inside a folder that was handed in, agent.py is a student's, and must not run.
        is_inside = any(Path.cwd().is_relative_to(Path(source).resolve()) for source in sources)
        agent = chosen_agent(given, installed=is_inside)
        print_result(marks.score_prompts(agent, given.questions, sources, **options), given.json)
    else:
        agent = chosen_agent(given)
        result = evaluation.evaluate(agent, given.questions, prompt=one_prompt(given), **options)
        print_result(result, given.json)


def ablate(given: Namespace) -> None:
    """Run the same questions with and without a rule, the examples, the Thoughts or tools."""
    from reactloop.lab import ablation

    result = ablation.ablate(
        chosen_agent(given),
        given.questions,
        rule=given.rule,
        without=given.without,
        against=given.against,
        prompt=one_prompt(given),
        **measuring_options(given),
    )
    print_result(result, given.json)


def chat(given: Namespace) -> None:
    """Ask about a SQLite database or CSV files, or talk to a ReActAgent of your own."""
    from reactloop.cli.chat import Chat
    from reactloop.cli.database import checked_database, database_options
    from reactloop.structured.loop import ReActAgent

    if given.agent:
        if given.db or given.web:
            raise InputError("--agent brings its own tools. Leave out --db and --web.")
        database = None
        agent = own_agent(given.agent)
        agent.llm_model = given.model or agent.llm_model
    else:
        database = checked_database(given.db)
        agent = ReActAgent(**database_options(given.db, given.model, given.web))
    Chat(agent, database, remembers=not given.no_memory).converse()


def compare(given: Namespace) -> None:
    """Run the hand-written loop beside its LangGraph twin."""
    from reactloop.cli.compare import in_two_columns
    from reactloop.cli.database import database_options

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
    from reactloop.models.local import endpoint

    port = DEFAULT_PORT if given.port is None else given.port
    endpoint.serve(given.model, given.host, port, given.key, given.students)


def mcp(given: Namespace) -> None:
    """Serve the TOOLS of tools.py over MCP, on standard input and output."""
    from reactloop.mcp import server

    server.serve(load("tools").TOOLS)


# What several commands share.


def chosen_agent(given: Namespace, installed: bool = False) -> Callable[..., Any]:
    """Return the agent that --agent or --structured asks for, or else react_agent."""
    from reactloop.lab import adapters

    if not given.agent:
        return lesson_agent(given.structured, installed)
    agent = adapters.adapted(own_agent_or_function(given.agent))
    options = {
        "llm": given.model or getattr(given, "temperature", 0),
        "prompt": given.prompt,
        "max_steps": given.max_steps,
    }
    for name, value in options.items():
        if value and not adapters.takes(agent, name):
            raise InputError(
                f"{given.agent} has no parameter `{name}`, so one of your options would be "
                "ignored. Give the function **options, and pass them on to react_agent."
            )
    return agent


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
    if not given.prompt:
        return None
    if len(given.prompt) > 1:
        raise InputError("Only eval takes several prompts. Give --prompt once.")
    return Path(given.prompt[0])


def prepare_to_save(file: str | None) -> None:
    """Check the file of --save before the run, which may take minutes."""
    if file:
        saving.check_target(Path(file))
        Path(file).parent.mkdir(parents=True, exist_ok=True)


def measuring_options(given: Namespace) -> dict[str, Any]:
    """Return the options that eval and ablate share. On the command line, both always resume."""
    names = ("max_steps", "limit", "repeat", "temperature", "no_tools", "jobs", "out")
    return {name: getattr(given, name) for name in names} | {"llm": given.model, "resume": True}


def print_result(result: "Evaluation | Ablation | Marks", as_json: bool) -> None:
    """Print the result of eval or ablate, for a person or as JSON."""
    text = json.dumps(result.summary, indent=1) if as_json else repr(result)
    emit(settings.without_keys(text))
