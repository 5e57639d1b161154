"""What each command does."""

import json
from argparse import Namespace
from pathlib import Path
from typing import Any

from reactloop.base import cached, settings
from reactloop.base.errors import InputError
from reactloop.cli import chat as chatting
from reactloop.course import health, marking, scaffold
from reactloop.course.loading import load, own_agent
from reactloop.lab import ablation, adapters, evaluation, handed_in, replaying
from reactloop.lab.results import aligned
from reactloop.lab.rules import without_rule
from reactloop.lab.setups import with_imports
from reactloop.page import web as open_page
from reactloop.run import saving
from reactloop.run.screens import emit
from reactloop.structured.loop import ReActAgent


def chosen_agent(given: Namespace, installed: bool = False) -> adapters.Agent:
    if getattr(given, "agent", None):
        agent = own_agent(given.agent)
        cached.in_use.update(with_imports(Path(given.agent.rpartition(":")[0]).resolve(), set()))
        return adapters.adapted(agent)
    if given.structured:
        return adapters.adapted(ReActAgent(tools=load("tools", installed).TOOLS))
    return load("agent", installed).react_agent


def one_prompt(given: Namespace) -> Path | None:
    if len(given.prompt or []) > 1:
        raise InputError("Only eval takes several prompts. Give --prompt once.")
    return Path(given.prompt[0]) if given.prompt else None


def prepare_to_save(file: str | None) -> None:
    """Before the run, which may take minutes."""
    if file:
        saving.check_target(Path(file))
        Path(file).parent.mkdir(parents=True, exist_ok=True)


def ask(given: Namespace) -> None:
    """Answer a question, showing each step."""
    agent = chosen_agent(given)
    prompt: str | Path | None = one_prompt(given)
    if given.without_rule is not None:
        if not (path := prompt or adapters.prompt_of(agent)):
            raise InputError(
                "This agent has no prompt.md, and so no rules. Leave out --without-rule."
            )
        prompt = without_rule(path, given.without_rule)
    prepare_to_save(given.save)
    answer = adapters.call(
        agent,
        given.question,
        max_steps=given.max_steps,
        llm=given.model,
        prompt=prompt,
        verbose=not given.json,
    )
    if given.json:  # written again as ASCII, which any pipe can carry
        print(json.dumps(answer.to_dict(), indent=1))
    if given.save:
        answer.save(given.save)


def check(given: Namespace) -> None:
    """Before a class: try the model and each tool."""
    tools = load("tools")
    if not health.check(
        [*tools.TOOLS, *filter(None, [getattr(tools, "execute_python", None)])], llm=given.model
    ):
        raise SystemExit(1)


def new(given: Namespace) -> None:
    """Make your own copy of the three files, the blank agent and the course."""
    tops = (path.relative_to(given.folder).parts[0] for path in scaffold.new(given.folder))
    written = ", ".join(dict.fromkeys(tops)) or "nothing"
    emit(
        f"Wrote {written} in {Path(given.folder).resolve()}\n"
        "A file that exists is never overwritten. Work in that folder, and follow docs/tutorial.md."
    )


def replay(given: Namespace) -> None:
    """Show a saved run, or change one observation and let the model go on."""
    if (given.fork is None) != (given.observation is None):
        raise InputError("--fork STEP and --observation TEXT go together. Give both.")
    prepare_to_save(given.save)
    run = replaying.find(given.run)
    if given.fork is None:
        replaying.replay(run, sent=given.sent)
    else:
        given.structured = run.agent == "structured"
        run = replaying.fork(
            chosen_agent(given),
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
    return {name: getattr(given, name) for name in names} | {"llm": given.model, "resume": True}


def report(result: Any, as_json: bool) -> None:
    emit(settings.without_keys(json.dumps(result.summary, indent=1) if as_json else repr(result)))


def evaluate(given: Namespace) -> None:
    """Run a set of questions and score the answers."""
    sources, options = given.prompt or [], measuring(given)
    if len(sources) > 1 or any(Path(source).is_dir() for source in sources):
        places = [Path(source).resolve() for source in sources]
        is_theirs = any(Path.cwd().is_relative_to(place) for place in places)
        agent = chosen_agent(given, installed=is_theirs)  # never a student's agent.py
        report(handed_in.score_prompts(agent, given.questions, sources, **options), given.json)
    else:
        agent, prompt = chosen_agent(given), one_prompt(given)
        report(evaluation.evaluate(agent, given.questions, prompt=prompt, **options), given.json)


def ablate(given: Namespace) -> None:
    """Run the same questions with and without one rule."""
    agent = chosen_agent(given)
    report(
        ablation.ablate(
            agent,
            given.questions,
            rule=given.rule,
            against=given.against,
            prompt=one_prompt(given),
            **measuring(given),
        ),
        given.json,
    )


def database_agent(given: Namespace) -> dict[str, Any]:
    """A search query could carry the user's data away, so beside it the web must be asked for."""
    tools = load("tools")
    others = [tools.calculate, *([tools.search_web] if given.web or not given.db else [])]
    return chatting.database_options(given.db, given.model, others)


def chat(given: Namespace) -> None:
    """Ask about a SQLite database or CSV files, or talk to a ReActAgent of your own."""
    if given.agent and (given.db or given.web):
        raise InputError("--agent brings its own tools. Leave out --db and --web.")
    if given.agent:
        agent = own_agent(given.agent)
        agent.llm_model = given.model or agent.llm_model
        chatting.Chat(agent, None, not given.no_memory).converse()
    else:
        agent = ReActAgent(**database_agent(given))
        chatting.Chat(agent, chatting.opened(given.db), not given.no_memory).converse()


def compare(given: Namespace) -> None:
    """Run the hand-written loop beside its LangGraph twin."""
    from reactloop.cli.compare import in_two_columns

    usual = {"tools": load("tools").TOOLS, "llm_model": given.model}
    in_two_columns(given.question, database_agent(given) if given.db else usual)


def web(given: Namespace) -> None:
    """Open the lab in a browser: switch a rule off, and see two runs side by side."""
    open_page(given.port, model=given.model, agent=given.agent)


def mark(given: Namespace) -> None:
    """Run the course's checks on each my_agent.py in a folder. This runs the students' code."""
    emit(aligned(marking.check_class(Path(given.folder))))


def serve(given: Namespace) -> None:
    """Offer the embedded model as an OpenAI-compatible endpoint."""
    from reactloop.models.local import endpoint

    endpoint.serve(
        given.model,
        given.host,
        9931 if given.port is None else given.port,
        given.key,
        given.students,
    )


def mcp(given: Namespace) -> None:
    """Serve the TOOLS of tools.py over MCP, on standard input and output."""
    from reactloop.mcp.server import serve

    serve(load("tools").TOOLS)
