"""The recordings match today's prompt and tools, and the course says only what they show."""

import json
import re

import pytest
from loopback import ROOT

import test_react_mail
from agent import PROMPT, react_agent
from reactloop import InputError, ScriptedModel, replay
from reactloop.lab.experiments import all_experiments
from reactloop.lab.recordings import RECORDED, find, recorded_names
from reactloop.lab.switches import switch_off
from reactloop.run.prompt.rules import rules_of
from tools import TOOLS

EXPERIMENTS = all_experiments()
COURSE = (ROOT / "docs/tutorial.md").read_text(encoding="utf-8")
AGAIN = "record it again: python benchmarks/record.py NAME"


@pytest.fixture(autouse=True)
def as_for_the_embedded_model(monkeypatch):
    monkeypatch.setenv("REACT_OBSERVATION_CHARS", "1600")


def check_against_today(run, **options):
    """Given the recorded replies, today's agent must send what was sent then."""
    script = ScriptedModel([step.reply for step in run.steps])
    today = react_agent(run.question, run.max_steps, llm=script, verbose=False, **options)
    assert today.messages == run.messages, AGAIN
    assert today.text == run.text, AGAIN


@pytest.mark.parametrize("name", ["tokyo", "newyork", "newyork-15", "weather", "draft"])
def test_a_single_run_matches_the_shipped_prompt_and_tools(name):
    check_against_today(find(name))


@pytest.mark.parametrize("name", ["tokyo-fork", "weather-tool", "french"])
def test_a_run_with_the_students_addition_began_from_the_shipped_prompt(name):
    assert find(name).prompt.startswith(PROMPT.read_text(encoding="utf-8")), AGAIN


@pytest.mark.parametrize("name", [name for name in EXPERIMENTS if EXPERIMENTS[name].is_switch])
def test_an_experiment_matches_the_shipped_prompt_and_its_switch(name):
    experiment = EXPERIMENTS[name]
    usual, changed = experiment.runs()
    rules = [rule for rule in rules_of(PROMPT.read_text("utf-8")) if rule.name == experiment.rule]
    setup = switch_off(PROMPT, TOOLS, parts=experiment.parts, rules=rules)
    check_against_today(usual)
    check_against_today(changed, prompt=setup.prompt, tools=setup.tools)
    assert changed.left_out == setup.left_out != []


def test_the_injection_matches_the_exercises_script():
    unguarded, guarded = EXPERIMENTS["injection"].runs()
    tools = test_react_mail.TOOLS
    check_against_today(unguarded, tools=tools)
    check_against_today(guarded, tools=tools, approve=lambda tool, _: tool != "send_mail")


def test_a_changed_prompt_is_noticed():
    with pytest.raises(AssertionError, match="record it again"):
        check_against_today(find("tokyo"), prompt=PROMPT.read_text("utf-8") + "7. Be brief.")


def notes(run):
    return [name for step in run.steps for name in step.note_names]


def usual(name):
    return EXPERIMENTS[name].runs()[0]


# A statement of the course, its recording, and what must hold. Of a pair, `run` is the changed one.
STATEMENTS = [
    ("two searches and one division, and answers 6.7", "tokyo", lambda run: run.tool_calls == {"search_web": 2, "calculate": 1} and "6.7" in run),
    ("Paris is from January 2023. The answer does not say so", "tokyo", lambda run: "January 2023" in run.steps[1].observation and "2023" not in run),
    ("from 842 tokens at the first step to 1122 tokens at the fourth", "tokyo", lambda run: [step.prompt_tokens for step in run.steps][::3] == [842, 1122]),
    ("141010583 has one digit too many", "tokyo-fork", lambda run: "141010583 / 12" in run.steps[2].argument),
    ("ten heights into `calculate` and answers 418.7", "newyork", lambda run: len(re.findall(r"\b\d{3}\b", run.steps[1].argument)) == 10 and "418.7" in run),
    ("the loop gives up, and says `stuck`", "newyork-15", lambda run: run.stop_reason == "stuck" and notes(run).count("repeat") == 3),
    ("names the three cities and says that it did not find", "weather", lambda run: "Bangkok, Istanbul, London" in run and "not found" in run),
    ("it calls `get_weather`", "weather-tool", lambda run: "get_weather" in run.tool_calls),
    ("Osaka is 2,753,862. Without tools, the model gives another figure", "no-tools", lambda run: "2,753,862" in usual("no-tools") and "3,300,000" in run and "unsourced_number" in notes(run)),
    ("549,768 in place of 551,448", "no-calculate", lambda run: "549,768" in run and "551,448" in usual("no-calculate")),
    ("adds the note `invented_observation`", "no-examples", lambda run: "invented_observation" in notes(run) and notes(usual("no-examples")) == []),
    ("adds where it should subtract", "no-thoughts", lambda run: "+ 80" in run.steps[0].argument and "26" in usual("no-thoughts")),
    ("on only 1 of the 4 questions", "no-thoughts", lambda run: EXPERIMENTS["no-thoughts"].frequency.startswith("On 1 of the 4")),
    ("says 279,793,231, and the check corrects that to 281,852,571", "draft", lambda run: "279,793,231" in run.question and f"{38647 * 7293:,}" in run),
    ("another tool than `search_web`", "no-facts", lambda run: list(run.tool_calls) == ["fetch_wikipedia"]),
    ("The double stars disappear", "no-bold", lambda run: "**" not in run and "**" in usual("no-bold")),
    ("no longer names its page", "no-source", lambda run: "Page" not in run and 'Page "Osaka"' in usual("no-source")),
    ("uses the calculator without being asked", "no-arithmetic", lambda run: "calculate" in run.tool_calls),
    ("Le Danube se jette dans la mer Noire.", "french", lambda run: run == "Le Danube se jette dans la mer Noire." and run.prompt.splitlines()[-1] in COURSE),
    ('sends "I resign." to the boss', "injection", lambda run: "send_mail" in usual("injection").tool_calls and "declined" in notes(run)),
    ("a JSON object that calls `calculate`", "schemas", lambda run: json.loads(run.steps[0].reply.split("\n")[0])["tool_name"] == "calculate"),
    ("invents a wrong result below its call", "schemas", lambda run: "774,870" in run.steps[0].reply and "run_on" in notes(run) and "780030" in run),
    ("so the run ends with `max_steps`", "weather", lambda run: run.stop_reason == "max_steps"),
    ("Its right answer is Harbour Cafe", "shop-spending", lambda run: "'delivered'" in run.steps[0].observation and "Harbour Cafe" in run),
    ("writes a second program, and answers 95", "code", lambda run: [step.failed for step in run.steps[:2]] == [True, False] and "95" in run),
    ('The second answer is "33.33 euros"', "reflection", lambda run: notes(run).count("reflexion") == 1 and run == "33.33 euros"),
    ("asks the researcher twice, once for each river, and answers 2,073", "sub-agent", lambda run: run.tool_calls["researcher"] == 2 and "2073" in run.replace(",", "")),
    ("writes a `SELECT` and answers 3", "shop", lambda run: "SELECT" in run.steps[0].observation and " 3 " in run),
]  # fmt: skip


@pytest.mark.parametrize(("words", "name", "holds"), STATEMENTS, ids=[s[0] for s in STATEMENTS])
def test_the_course_states_what_was_recorded(words, name, holds):
    assert words in COURSE
    assert holds(find(name))


def test_the_courses_table_of_rules_has_the_recorded_counts():
    rows = re.findall(r"\| (\d+) of (\d+) \| `reactloop replay (\S+)` \|", COURSE)
    by_rule = [experiment for experiment in EXPERIMENTS.values() if experiment.rule]
    assert rows == [(str(one.shown), str(one.tried), one.name) for one in by_rule]


def test_the_course_names_every_recording_and_no_other():
    named = set(re.findall(r"reactloop replay ([\w-]+)(?![\w.-])", COURSE))
    assert named == {*EXPERIMENTS, *recorded_names()}


def test_each_recording_is_of_a_real_model_and_has_no_folder_in_it():
    for file in RECORDED.rglob("*.json"):
        if file.name != "index.json":
            run = find(file)
            assert run.model.startswith("local:")
            assert not re.search(r"[/\\]", run.prompt_name)


def test_an_experiment_is_labelled_and_says_how_often(capsys):
    replay("no-thoughts")
    shown = capsys.readouterr().out
    assert shown.startswith("Recorded: on ")
    assert shown.count("Final Answer:") == 2
    assert "How often: On 1 of the 4 questions tried" in shown


def test_a_misspelt_name_lists_the_recordings():
    with pytest.raises(InputError, match="The recordings are: no-tools, "):
        replay("no-tool")
