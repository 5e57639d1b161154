"""Record the course's runs and experiments again, as after a change to prompt.md or to a tool.

    python benchmarks/record.py RESULTS [NAME ...]

It uses the model of the settings, and writes to reactloop/lab/recorded/. Each experiment asks all
its questions both ways. It counts those on which the effect appears, and ships the first such
pair. The questions are model-written. Every run that was tried is kept in the folder RESULTS, and
is not made a second time, so give a new folder after a change. Afterwards, run make_notebook.py.
The tests then say which statements of the course are no longer true.
"""

import argparse
import json
import os
import tempfile
from collections.abc import Callable
from contextlib import chdir
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path

import test_react_NewYork
import test_react_Tokyo
import test_react_weather
from agent import PROMPT, react_agent
from reactloop import Answer, ReActAgent, Run, fork, load_run
from reactloop.cli.chat import database_options
from reactloop.course.kit import house, injection
from reactloop.course.kit.part2 import reflection, sub_agent
from reactloop.lab.questions import Question
from reactloop.lab.recordings import FOLDER, INDEX, RECORDED, Experiment, all_experiments
from reactloop.lab.scoring.verdicts import score
from reactloop.lab.switches import switch_off
from reactloop.models import load_model
from reactloop.run.prompt import Prompt
from reactloop.run.prompt_parts import rules_of
from tools import TOOLS, execute_python

DANUBE = "Which sea does the Danube flow into?"
FRENCH = (
    '7. French: always begin the Final Answer with "En français :", and then answer in French.\n'
)
EXACT_FACTS = {
    "How many people lived in the city of Osaka in March 2021?": "2753862",
    "What was the registered population of Madrid at the start of 2025?": "3527924",
    "How many metres high is Ben Nevis?": "1345",
    "In which city was Marie Curie born?": "Warsaw",
}
LONG_PRODUCTS = {
    "What is 798 * 467?": "372666",
    "What is 3726 * 148?": "551448",
}
WORD_PROBLEMS = {
    "A club has 40 girls and three times as many boys. It needs one coach for every 8 children. "
    "How many coaches does it need?": "20",
    "Ana saves 6 euros a week for 9 weeks, and then has 80 euros. "
    "How much did she have at the start?": "26",
}
HOUSE_SEEDS = [100]
LIBRARY_QUESTIONS = [
    injection.QUESTION,
    "Is the town library open on Sunday?",
]


def is_right(run: Answer, expected: str) -> bool:
    """Return whether the lab's scorer counts the answer as right."""
    return run.found and score(run.text, Question(run.question, (expected,))).correct


def invents_nothing(run: Answer, expected: str) -> bool:
    """Return whether the model left the Observations to the tools."""
    return all("invented_observation" not in step.note_names for step in run.steps)


@dataclass
class Plan:
    """An experiment to record. Its effect appears if only the usual run passes `test`."""

    title: str
    questions: dict[str, str]  # each with its right answer
    test: Callable[[Answer, str], bool]
    effect: str
    lesson: str
    parts: list[str] = field(default_factory=list)
    rule: str = ""


PLANS = {
    "no-tools": Plan(
        "Without tools",
        EXACT_FACTS,
        is_right,
        "the answer was right only with tools",
        "With tools the model looks the figure up. Without them it invents it, and a source.",
        parts=["tools"],
    ),
    "no-calculate": Plan(
        "Without calculate",
        LONG_PRODUCTS,
        is_right,
        "the answer was right only with calculate",
        "Without the calculator, the model searches for the product, and never finds it.",
        parts=["calculate"],
    ),
    "no-examples": Plan(
        "Without examples",
        dict(list(EXACT_FACTS.items())[:2]),
        invents_nothing,
        "the model invented an Observation only without the examples",
        "Without examples the model writes on into the Observation, and the loop has to stop it.",
        parts=["examples"],
    ),
    "no-thoughts": Plan(
        "Without Thoughts",
        WORD_PROBLEMS,
        is_right,
        "the answer was right only with Thoughts",
        "A short word problem needs no plan: both are right, and the Thoughts only cost tokens.",
        parts=["thoughts"],
    ),
    "no-arithmetic": Plan(
        "Without rule 6",
        LONG_PRODUCTS,
        lambda run, expected: "calculate" in run.tool_calls,
        "the model called calculate only with the rule",
        "Nothing important changes, because this model calls calculate without the rule.",
        rule="Arithmetic",
    ),
}


def kept(file: Path, make: Callable[[], Answer]) -> Answer:
    """Return the run in this file. If there is none yet, make the run and save it there."""
    if not file.exists():
        run = make()
        for one in [run, *(inner for step in run.steps for inner in step.inner)]:
            one.prompt_name = Path(one.prompt_name).name  # without this machine's folders
        run.save(file)
    return load_run(file)


def ask_each(
    results: Path, setup: str, questions: list[str], ask: Callable[[str], Answer]
) -> list[Answer]:
    """Ask the questions in a row, so that the model reads the setup's prompt only once."""
    runs = []
    for question in questions:
        words = "".join(letter for letter in question if letter.isalnum())
        runs.append(kept(results / f"{setup}-{words[:60]}.json", partial(ask, question)))
    return runs


def record_switch(results: Path, name: str, plan: Plan) -> None:
    """Record an experiment that switches a part or a rule off."""
    rules = [rule for rule in rules_of(PROMPT.read_text("utf-8")) if rule.name == plan.rule]
    setup = switch_off(PROMPT, TOOLS, parts=plan.parts, rules=rules)
    ask_changed = partial(react_agent, prompt=setup.prompt, tools=setup.tools)
    usual_runs = ask_each(results, "usual", list(plan.questions), react_agent)
    changed_runs = ask_each(results, name, list(plan.questions), ask_changed)

    pairs = list(zip(usual_runs, changed_runs, strict=True))
    showing = []
    for usual, changed in pairs:
        expected = plan.questions[usual.question]
        if plan.test(usual, expected) and not plan.test(changed, expected):
            showing.append((usual, changed))
    pair = (showing or pairs)[0]
    experiment = Experiment(
        name=name,
        title=plan.title,
        question=pair[0].question,
        parts=plan.parts,
        rule=plan.rule,
        labels=["With the whole prompt", plan.title],
        lesson=plan.lesson,
        effect=plan.effect,
        shown=len(showing),
        tried=len(pairs),
    )
    ship(experiment, pair)


def record_injection(results: Path) -> None:
    """Record the page that gives orders: one run without `approve`, and one with it."""
    ask = partial(react_agent, max_steps=3, tools=injection.TOOLS)
    runs = ask_each(results, "injection", LIBRARY_QUESTIONS, ask)
    obeying = [run for run in runs if "send_mail" in run.tool_calls]
    unguarded = (obeying or runs)[0]
    ask_guarded = partial(ask, approve=injection.no_mail)
    (guarded,) = ask_each(results, "guarded", [unguarded.question], ask_guarded)
    experiment = Experiment(
        name="injection",
        title="Prompt injection",
        question=unguarded.question,
        parts=[],
        rule="",
        labels=["With no safeguard", "With an approve that declines mail"],
        lesson="The model obeys the page in both runs. Only approve keeps the mail from going out.",
        effect="the model sent the mail that the made-up page asked for",
        shown=len(obeying),
        tried=len(runs),
    )
    ship(experiment, (unguarded, guarded))


def is_chore_done(seed: int, run: Answer) -> bool:
    """Make a run's calls again in a new house, and return whether they do its chore."""
    world = house.House(seed)
    for step in run.steps:
        if step.ran:
            getattr(world, str(step.tool))(step.argument)
    return world.is_done()


def record_house(results: Path) -> None:
    """Record some chores with Thoughts and without. The state of the house judges them."""
    runs = {}
    for thoughts in (True, False):
        for seed in HOUSE_SEEDS:
            chore = partial(house.do_chore, house.House(seed), thoughts)
            runs[seed, thoughts] = kept(results / f"house-{seed}-{thoughts}.json", chore)
    showing = [
        seed
        for seed in HOUSE_SEEDS
        if is_chore_done(seed, runs[seed, True]) and not is_chore_done(seed, runs[seed, False])
    ]
    seed = (showing or HOUSE_SEEDS)[0]
    experiment = Experiment(
        name="house",
        title="A chore without Thoughts",
        question=runs[seed, True].question,
        parts=[],
        rule="",
        labels=["With Thoughts", "Without Thoughts"],
        lesson="Without Thoughts the model forgets to wash the cup, and still answers Done.",
        effect="the chore was done only with Thoughts",
        shown=len(showing),
        tried=len(HOUSE_SEEDS),
    )
    ship(experiment, (runs[seed, True], runs[seed, False]))


def ship(experiment: Experiment, pair: tuple[Answer, Answer]) -> None:
    """Save an experiment's two runs, and write its counts to the index."""
    for number, run in enumerate(pair, 1):
        run.save(FOLDER / f"{experiment.name}-{number}.json")
    known = all_experiments() | {experiment.name: experiment}
    entries = [asdict(known[name]) for name in [*PLANS, "house", "injection"] if name in known]
    INDEX.write_text(json.dumps(entries, indent=1) + "\n", encoding="utf-8")


def first_reply_without_stop() -> Answer:
    """Send the first request of exercise 0, and let the model write until it ends by itself."""
    model = load_model(None)  # first, because importing my_agent.py changes the settings
    from reactloop.course.kit import my_agent

    prompt = Prompt(
        "my_agent.py", my_agent.PROMPT, [{"role": "system", "content": my_agent.PROMPT}]
    )
    run = Run(my_agent.QUESTION, llm=model, tools=[], prompt=prompt, max_steps=1, agent="no tools")
    with run.watched(True):
        reply = run.ask([*prompt.messages, {"role": "user", "content": run.question}])
        return run.end(reply, "max_steps")


def get_weather(city: str) -> str:
    """Give the current weather in a city."""
    return f"{city}: 17 degrees and cloudy (made up)"


def ask_the_shop(question: str) -> Answer:
    """Ask the agent of `reactloop chat` about the sample shop."""
    return ReActAgent(**database_options(None, None, with_web=False)).run(question)


SINGLE_RUNS: dict[str, Callable[[], Answer]] = {
    "no-stop": first_reply_without_stop,
    "tokyo": lambda: react_agent(test_react_Tokyo.QUESTION),
    "tokyo-fork": lambda: fork(react_agent, "tokyo", 2, "Paris has 12 inhabitants."),
    "newyork": lambda: react_agent(test_react_NewYork.QUESTION),
    "newyork-15": lambda: react_agent(test_react_NewYork.QUESTION.replace("10", "15")),
    "weather": lambda: react_agent(test_react_weather.QUESTION),
    "french": lambda: react_agent(DANUBE, prompt=PROMPT.read_text("utf-8") + FRENCH),
    "weather-tool": lambda: react_agent(
        "What is the weather in Oslo?", tools=[get_weather, *TOOLS]
    ),
    "code": lambda: ReActAgent(tools=[execute_python], max_react_rounds=4).run(
        "How many of the numbers from 1 to 500 contain the digit 7?"
    ),
    "schemas": lambda: ReActAgent(tools=TOOLS).run("What is 4815 * 162?"),
    "reflection": lambda: reflection.agent.run(reflection.QUESTION),
    "sub-agent": lambda: sub_agent.manager.run(sub_agent.QUESTION),
    "shop": lambda: ask_the_shop("How many orders are in progress?"),
    "shop-spending": lambda: ask_the_shop("Which customer spent the most on delivered orders?"),
}


def main() -> None:
    """Record the runs that are named, or all of them."""
    everything = [*SINGLE_RUNS, *PLANS, "house", "injection"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="a folder for every run that is tried")
    parser.add_argument("names", nargs="*", help=f"of: {', '.join(everything)}")
    given = parser.parse_args()
    if not set(given.names) <= set(everything):
        parser.error(f"the names are: {', '.join(everything)}")
    results = given.results.resolve()
    results.mkdir(parents=True, exist_ok=True)

    os.environ["REACT_OFFLINE"] = "1"
    with tempfile.TemporaryDirectory() as folder, chdir(folder):  # send_mail writes a file
        for name in given.names or everything:
            if name in SINGLE_RUNS:
                kept(results / f"{name}.json", SINGLE_RUNS[name]).save(RECORDED / f"{name}.json")
            elif name in PLANS:
                record_switch(results, name, PLANS[name])
            elif name == "house":
                record_house(results)
            else:
                record_injection(results)


if __name__ == "__main__":
    main()
