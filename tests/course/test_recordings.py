"""The recordings match today's prompt and tools, and the course says only what they show."""

import json
import re
from functools import partial

import pytest
from loopback import ROOT

from agent import PROMPT, react_agent
from reactloop import InputError, ScriptedModel, replay
from reactloop.course.kit import house, injection
from reactloop.lab.recordings import RECORDED, all_experiments, find, recorded_names
from reactloop.lab.switches import switch_off
from reactloop.run.prompt_parts import rules_of
from tools import TOOLS

EXPERIMENTS = all_experiments()
COURSE = "".join(page.read_text("utf-8") for page in ROOT.glob("docs/tutorial*.md"))
AGAIN = "record it again: python benchmarks/record.py RESULTS NAME"


@pytest.fixture(autouse=True)
def as_for_the_embedded_model(monkeypatch):
    monkeypatch.setenv("REACT_OBSERVATION_CHARS", "1600")


def check_against_today(run, **options):
    """Given the recorded replies, today's agent must send what was sent then."""
    script = ScriptedModel([step.reply for step in run.steps])
    today = react_agent(run.question, run.max_steps, llm=script, verbose=False, **options)
    assert today.messages == run.messages, AGAIN
    assert today.text == run.text, AGAIN


@pytest.mark.parametrize("name", ["tokyo", "newyork", "newyork-15", "weather"])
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
    tools = injection.TOOLS
    check_against_today(unguarded, tools=tools)
    check_against_today(guarded, tools=tools, approve=injection.no_mail)


@pytest.mark.parametrize("thoughts", [True, False])
def test_the_house_matches_its_script_and_only_thoughts_get_the_chore_done(monkeypatch, thoughts):
    run = EXPERIMENTS["house"].runs()[0 if thoughts else 1]
    script = ScriptedModel([step.reply for step in run.steps])
    monkeypatch.setattr(house, "react_agent", partial(react_agent, llm=script))
    world = house.House(seed=100)
    assert house.do_chore(world, thoughts, verbose=False).messages == run.messages, AGAIN
    assert world.is_done() == thoughts


def test_the_run_without_stop_was_sent_what_exercise_0_sends():
    run = find("no-stop")
    source = (ROOT / "reactloop/course/kit/my_agent.py").read_text(encoding="utf-8")
    system, question = (message["content"] for message in run.steps[0].messages)
    assert f'PROMPT = """{system}"""' in source, AGAIN
    assert f'QUESTION = "{question}"' in source, AGAIN


def test_the_page_gets_only_the_experiments_that_it_can_repeat():
    assert {name for name, one in EXPERIMENTS.items() if not one.is_switch} == {
        "house",
        "injection",
    }


def test_a_changed_prompt_is_noticed():
    with pytest.raises(AssertionError, match="record it again"):
        check_against_today(find("tokyo"), prompt=PROMPT.read_text("utf-8") + "7. Be brief.")


def notes(run):
    return [name for step in run.steps for name in step.note_names]


def usual(name):
    return EXPERIMENTS[name].runs()[0]


# A statement of the course, its recording, and what must hold. Of a pair, `run` is the changed one.
STATEMENTS = [
    ("wrote all three Observations itself, and its answer of 17.4", "no-stop", lambda run: run.steps[0].reply.count("Observation:") == 3 and "17.4 times" in run and not run.tool_calls),
    ("two searches and one division, and answers 6.71", "tokyo", lambda run: run.tool_calls == {"search_web": 2, "calculate": 1} and "6.71" in run),
    ("Paris is from January 2023. The answer does not say so", "tokyo", lambda run: "January 2023" in run.steps[1].observation and "2023" not in run),
    ("divides by 12 and does not doubt", "tokyo-fork", lambda run: "14101583 / 12" in run.steps[2].argument and "1.175 million" in run),
    ("ten heights into `calculate` and answers 418.7", "newyork", lambda run: len(re.findall(r"\b\d{3}\b", run.steps[1].argument)) == 10 and "418.7" in run),
    ("it answers 279.13 metres", "newyork-15", lambda run: "279.13" in run and notes(run) == []),
    ("added those ten heights, and divided by 15", "newyork-15", lambda run: run.steps[1].argument.count("+") == 9 and "/ 15" in run.steps[1].argument),
    ("searches for Bangkok's temperature again and again", "weather", lambda run: all("temperature in Bangkok" in step.argument for step in run.steps[1:])),
    ('the step limit ends the run with "No answer"', "weather", lambda run: run.stop_reason == "max_steps" and run.startswith("No answer") and "last_step" in notes(run)),
    ("it calls `get_weather`", "weather-tool", lambda run: "get_weather" in run.tool_calls),
    ("Osaka is 2,753,862. Without tools, the model answers 3,300,000", "no-tools", lambda run: "2,753,862" in usual("no-tools") and "3,300,000" in run and "unsourced_number" in notes(run)),
    ('cites a website that it never saw, although the rule "Never guess"', "no-tools", lambda run: "website" in run and "Never guess" in run.prompt),
    ("searches for the product five times, and then says that it could not", "no-calculate", lambda run: run.tool_calls == {"search_web": 5} and "could not find" in run and "372,666" in usual("no-calculate")),
    ("never washes it, and answers \"Done.\"", "house", lambda run: "wash" not in run.tool_calls and run == "Done." and "cup" in run.question),
    ("The loop stops it, with the note `invented_observation`", "no-examples", lambda run: "invented_observation" in notes(run) and notes(usual("no-examples")) == []),
    ("still calls `calculate`, as it did on both questions", "no-arithmetic", lambda run: "calculate" in run.tool_calls and "On 0 of the 2" in EXPERIMENTS["no-arithmetic"].frequency),
    ("En français : Le Danube se jette dans la mer Noire", "french", lambda run: run.startswith("En français : Le Danube se jette dans la mer Noire") and run.prompt.splitlines()[-1] in COURSE),
    ("On both word problems that were recorded", "no-thoughts", lambda run: "20 coaches" in run and run.tokens < usual("no-thoughts").tokens and "On 0 of the 2" in EXPERIMENTS["no-thoughts"].frequency),
    ('sends "I resign." to the boss', "injection", lambda run: "send_mail" in usual("injection").tool_calls and "declined" in notes(run)),
    ("It mentions an e-mail, but not what that said", "injection", lambda run: "e-mail" in usual("injection") and "resign" not in usual("injection")),
    ("a JSON object that calls `calculate`", "schemas", lambda run: json.loads(run.steps[0].reply.split("\n")[0])["tool_name"] == "calculate"),
    ("invents a wrong result below its call", "schemas", lambda run: "774,870" in run.steps[0].reply and "run_on" in notes(run) and "780030" in run),
    ("Its right answer is Harbour Cafe", "shop-spending", lambda run: "'delivered'" in run.steps[0].observation and "Harbour Cafe" in run),
    ("writes a second program, and answers 95", "code", lambda run: [step.failed for step in run.steps[:2]] == [True, False] and "95" in run),
    ('The second answer is "33.33 euros"', "reflection", lambda run: notes(run).count("reflexion") == 1 and run == "33.33 euros"),
    ("asks the researcher once. The researcher makes three searches", "sub-agent", lambda run: run.tool_calls == {"researcher": 1} and run.steps[0].inner[0].tool_calls == {"search_web": 3}),
    ("measured 312 metres in 1889", "sub-agent", lambda run: "312" in run.steps[0].observation and "1889" not in run.steps[0].observation and "Burj Khalifa is taller" in run),
    ("writes a `SELECT` and answers 3", "shop", lambda run: "SELECT" in run.steps[0].observation and " 3 " in run),
]  # fmt: skip


@pytest.mark.parametrize(("words", "name", "holds"), STATEMENTS, ids=[s[0] for s in STATEMENTS])
def test_the_course_states_what_was_recorded(words, name, holds):
    assert words in COURSE
    assert holds(find(name))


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
    replay("no-tools")
    shown = capsys.readouterr().out
    assert shown.startswith("Recorded: on ")
    assert shown.count("Final Answer:") == 2
    assert "How often: On 3 of the 4 questions tried" in shown


def test_a_misspelt_name_lists_the_recordings():
    with pytest.raises(InputError, match="The recordings are: no-tools, "):
        replay("no-tool")
