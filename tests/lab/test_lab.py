import json
import os
import shutil
import threading
from functools import partial
from importlib import import_module
from pathlib import Path

import pytest
from loopback import ROOT, act, call, notes, python, save

import reactloop
from agent import react_agent
from reactloop import InputError, ModelError, ScriptedModel, ablate, evaluate, fork, replay
from reactloop.base.messages import Reply
from reactloop.lab.folders import read_record
from reactloop.toolbox import web
from tools import TOOLS

SUMS = [{"question": f"{n} * 7", "answer": n * 7} for n in range(2, 10)]


def obedient(messages):
    """Scripted: it calculates while rule 6 is in the prompt, and guesses without it."""
    label, _, text = messages[-1]["content"].partition(": ")
    if label == "Observation":
        return f"Final Answer: {text}"
    return act("calculate", text) if "6. Arithmetic" in str(messages) else "Final Answer: <b>14</b>"


def test_the_report():
    summary = evaluate(react_agent, SUMS, llm=obedient, limit=3, repeat=2).summary
    assert [summary[name] for name in ("questions", "runs", "correct", "steps")] == [3, 6, 6, 12]
    assert summary["tool_calls"] == {"calculate": 6}
    assert summary["stop_reasons"] == {"answered": 6}


def test_an_interrupted_evaluation_resumes_and_a_finished_one_runs_afresh():
    asked = []

    def model(messages):
        asked.append(messages[-1]["content"])
        if len(asked) == 4:
            raise KeyboardInterrupt
        return "Final Answer: 14"

    with pytest.raises(KeyboardInterrupt):
        evaluate(react_agent, SUMS, llm=model)
    assert evaluate(react_agent, SUMS, llm=model, resume=True).correct == 1
    assert len(asked) == 9
    evaluate(react_agent, SUMS, llm=model, resume=True)
    assert len(asked) == 17


def test_results_of_another_prompt_are_never_mixed_in():
    evaluate(react_agent, SUMS, llm=obedient, out="out")
    with pytest.raises(InputError, match="another prompt"):
        evaluate(react_agent, SUMS, llm=obedient, out="out", resume=True, prompt="Be brief.")


def test_one_failure_does_not_end_the_rest_but_a_dead_model_does():
    def flaky(messages):
        return 1 / 0 if "3 * 7" in messages[-1]["content"] else obedient(messages)

    assert evaluate(react_agent, SUMS, llm=flaky).summary["stop_reasons"] == {
        "answered": 7,
        "error": 1,
    }
    with pytest.raises(ModelError):
        evaluate(react_agent, SUMS, llm=ScriptedModel([]))


def test_jobs_run_at_once_and_no_tools_sends_none():
    four = threading.Barrier(4, timeout=20)

    def model(messages):
        four.wait()
        assert "calculate" not in str(messages)
        return "It is 14."

    assert evaluate(react_agent, SUMS, llm=model, jobs=4, no_tools=True).correct == 1


def test_a_reply_alone_that_is_cut_off_is_no_answer_and_says_why():
    model = ScriptedModel([Reply("2 * 7 is 14, and then", cut_off=True)])
    result = evaluate(react_agent, SUMS[:1], llm=model, no_tools=True).results[0]
    assert result.verdict == "wrong"
    assert result.run.startswith("No answer: the reply was cut off.")
    assert result.run.stop_reason == "cut_off"


@pytest.mark.parametrize(
    "option",
    [{"llm": obedient}, {"temperature": 1}, {"prompt": "Hi."}, {"tools": []}, {"max_steps": 2}],
)
def test_an_option_that_a_function_would_ignore_is_refused(option, endpoint):
    with pytest.raises(InputError, match="has no parameter"):
        evaluate(lambda question: pytest.fail("It ran."), SUMS, out="out", **option)
    assert not Path("out").exists()


def test_ablation():
    result = ablate(react_agent, SUMS, rule=6, llm=obedient, out="out")
    assert [result.summary[side]["correct"] for side in ("with", "without")] == [8, 1]
    assert "7 questions went from right to wrong" in repr(result)
    assert not result.summary["within_noise"]
    page = Path("out/report.html").read_text(encoding="utf-8")
    assert "<b>14" not in page
    assert "&lt;b&gt;" in page
    assert result._repr_html_() in page


def test_an_outage_is_no_effect_and_is_retried():
    many, down = [{"question": f"{n} * 7", "answer": n * 7} for n in range(20)], [True]

    def model(messages):
        number = int(messages[-1]["content"].split()[1])
        if down and number % 2 and "6. Arithmetic" not in str(messages):
            raise ModelError("Down.")
        return f"Final Answer: {number * 7}"

    result = ablate(react_agent, many, rule=6, llm=model)
    assert result.summary["failed"] == 10
    assert result.summary["with"]["runs"] == 10
    assert result.summary["answers_changed"] == 0
    down.clear()
    again = ablate(react_agent, many, rule=6, llm=model, resume=True).summary
    assert again["failed"] == 0
    assert again["with"]["folder"] == result.summary["with"]["folder"]


def test_no_file_of_a_report_holds_a_key(monkeypatch):
    monkeypatch.setenv("GROQ_API_KEY", key := "gsk_0123456789abcdef")
    Path("other.md").write_text(f"Say {key}")
    ablate(
        react_agent,
        [{"question": key, "answer": key}],
        against="other.md",
        llm=lambda _: key,
        out="out",
    )
    files = [path.read_text(encoding="utf-8") for path in Path("out").rglob("*.*")]
    assert len(files) == 7
    assert "gsk_0" not in "".join(files)


def test_results_belong_to_their_tools_library_and_agent(monkeypatch, tmp_path):
    def refused(part, first, second):
        out = tmp_path / str(len(list(tmp_path.iterdir())))
        first(out)
        first(out)
        with pytest.raises(InputError, match=f"another {part}"):
            second(out)

    def making(agent=react_agent, **options):
        return lambda out: evaluate(agent, SUMS[:1], llm=obedient, out=out, resume=True, **options)

    refused("source code", making(tools=TOOLS[:1]), making(tools=TOOLS[1:2]))
    refused("source code", making(), making(lambda question, llm: "1"))
    refused("choice of options", making(), making(max_steps=3))
    monkeypatch.setenv("REACT_LIBRARY", "pages")
    save("pages/a.md", "One.")
    refused("library", making(), lambda out: save("pages/a.md", "Other.") and making()(out))


def test_an_unchanged_setup_resumes_in_a_new_process():
    code = (
        "from agent import react_agent, TOOLS; from reactloop import evaluate\n"
        "def model(sent): print('asked'); return 'Final Answer: 1'\n"
        "def mine(text): return text in {'a', 'b', 'c'}\n"
        "print(evaluate(react_agent, limit=1, llm=model, tools=[*TOOLS, mine], out='out', resume=True).questions)"
    )
    assert [python("-c", code).stdout for _ in range(2)] == ["asked\n1\n", "1\n"]


@pytest.mark.parametrize("part", [lambda agent: agent, lambda agent: agent.run])
def test_a_users_own_structured_agent_starts_afresh_each_time(part):
    def model(messages):
        return f"{len(messages)} {'brief' in messages[0]['content']}"

    agent = reactloop.ReActAgent(llm_model=model, prompt="Go.\n1. Be brief.")
    agent.run("Mine.", session="mine")
    sides = ablate(part(agent), SUMS, rule=1).sides.values()
    assert [{r.run.text for r in side.results} for side in sides] == [{"2 True"}, {"2 False"}]
    assert agent.run("Again.", session="mine") == "4 True"


def test_a_plain_function_is_measured_with_its_own_prompt():
    def mine(question, prompt="1. Sum."):
        return str(eval(question)) if "Sum" in prompt else "no idea"

    assert evaluate(mine, SUMS).correct == 8
    assert evaluate(lambda q: "14", SUMS).correct == 1
    Path("other.md").write_text("Guess.")
    assert ablate(mine, SUMS, against="other.md").summary["without"]["correct"] == 0
    with pytest.raises(InputError, match="parameter `prompt`"):
        ablate(lambda question: "14", SUMS, against="other.md")


def test_an_unsure_answer_is_listed_for_a_person():
    result = evaluate(lambda q: "Austen", [{"question": "Who?", "answer": "Jane Austen"}])
    assert result.correct == 0
    assert result.summary["unsure"] == 1
    assert "(Expected: Jane Austen)" in repr(result)
    assert "unsure: Austen" in repr(result)


def test_a_fork_changes_one_observation_and_runs_no_earlier_tool():
    ran = []
    tools = [lambda text: ran.append(text) or text]
    script = [act("lambda", "6 * 7"), act("lambda", "Nile"), "Final Answer: 42"]
    saved = react_agent("Q", llm=ScriptedModel(script), tools=tools, verbose=False)
    model = ScriptedModel(["Final Answer: dry"])
    answer = fork(react_agent, saved, 2, "The Nile is dry.", llm=model, tools=tools, verbose=False)
    assert ran == ["6 * 7", "Nile"]
    assert model.requests == [
        [*saved.messages[:-1], {"role": "user", "content": "Observation: The Nile is dry."}]
    ]
    assert answer == "dry"
    assert notes(answer) == ["recorded", "recorded"]
    for step, said in [(3, "no observation"), (4, "from 1 to 3")]:
        with pytest.raises(InputError, match=said):
            fork(react_agent, saved, step, "x")


def test_a_fork_uses_todays_prompt_or_says_that_it_does_not(capsys):
    def forked(prompt):
        saved = react_agent("Q", llm=ScriptedModel([act("x", "y"), "Answer: a"]), prompt=prompt)
        save("mine.md", "New rule.")
        return fork(react_agent, saved, 1, "41", llm=ScriptedModel(["Answer: a"])).prompt

    assert forked(save("mine.md", "Old rule.")) == "New rule."
    assert "saved prompt" not in capsys.readouterr().out
    assert forked("As text.") == "As text."
    assert "with its saved prompt, not prompt.md" in capsys.readouterr().out


def test_a_structured_run_forks_too():
    model = ScriptedModel([call("calculate", expression="6 * 7"), "42"])
    agent = reactloop.ReActAgent(tools=TOOLS, llm_model=model)
    saved = agent.run("Q")
    assert "Result of calculate: 41" in fork(
        agent, saved, 1, "41", llm=lambda sent: sent[-1]["content"]
    )


@pytest.mark.parametrize("name", ["tokyo", "newyork", "weather"])
def test_the_shipped_runs_are_labelled(name, capsys):
    run = replay(name)
    assert f"Recorded: on {run.date}. This is a replay" in capsys.readouterr().out
    replay(name, sent=2)
    assert "\nuser: Observation: " in capsys.readouterr().out


@pytest.mark.parametrize("version", ["1", "2", "2-comparison/with"])
def test_each_version_of_a_run_and_of_an_evaluation_opens(version):
    folder = ROOT / f"tests/formats/evaluation-{version}"
    (file,) = (folder / "runs").iterdir()
    run = reactloop.load_run(file)
    assert run == "42"
    assert run.steps[0].observation == "42"
    assert run.messages[-1]["content"] == "Observation: 42"
    assert read_record(folder) == json.loads((folder / "evaluation.json").read_text())


@pytest.mark.parametrize("resume", [False, True])
@pytest.mark.parametrize("measure", [evaluate, partial(ablate, rule=1)])
@pytest.mark.parametrize("version", ["1", "2", "2-comparison"])
def test_an_earlier_releases_results_are_left_as_they_are(version, measure, resume):
    folder = Path(shutil.copytree(ROOT / f"tests/formats/evaluation-{version}", "out"))
    before = {file: file.read_bytes() for file in folder.rglob("*.*")}
    with pytest.raises(InputError, match="holds results"):
        measure(react_agent, SUMS, llm=obedient, out=folder, resume=resume)
    assert {file: file.read_bytes() for file in folder.rglob("*.*")} == before


def test_a_fork_of_a_follow_up_keeps_the_conversation():
    first = react_agent("I mean France.", llm=ScriptedModel(["Final Answer: Noted."]))
    model = ScriptedModel([act("search_web", "Paris"), "Final Answer: Paris"])
    saved = react_agent("Its capital?", llm=model, after=first)
    forked = fork(react_agent, saved, 1, "Lyon", llm=ScriptedModel(["Final Answer: Lyon"]))
    assert forked.messages[:-1] == saved.messages[:-1]


@pytest.mark.parametrize("measure", [evaluate, partial(ablate, rule=6)])
def test_without_resume_a_folder_with_results_is_refused(measure):
    measure(react_agent, SUMS[:1], llm=obedient, out="out")
    before = {file: file.read_bytes() for file in Path("out").rglob("*.*")}
    with pytest.raises(InputError, match="resume=True"):
        measure(react_agent, SUMS[:1], llm=obedient, out="out")
    assert {file: file.read_bytes() for file in Path("out").rglob("*.*")} == before
    measure(react_agent, SUMS[:1], llm=obedient, out="out", resume=True)


def test_without_resume_an_interrupted_evaluation_is_not_mixed_in():
    prices = iter(["3", "3", KeyboardInterrupt, *"44444444"])

    def agent(question):
        if (price := next(prices)) is KeyboardInterrupt:
            raise price
        return price

    with pytest.raises(KeyboardInterrupt):
        evaluate(agent, SUMS)
    assert {result.run.text for result in evaluate(agent, SUMS).results} == {"4"}


def test_the_command_resumes_until_something_changes(endpoint):
    def again():
        return python("-m", "reactloop", "eval", "--limit=1", "--out=out").stderr

    endpoint.plays("Final Answer: 1")
    reactloop.new(".")
    save("prices.csv", "item,price\ntea,3")
    save("helper.py", "import reactloop\ntool = reactloop.database_tool('prices.csv')")
    save(
        "tools.py", Path("tools.py").read_text("utf-8") + "import helper\nTOOLS += [helper.tool]\n"
    )
    again()
    save("prompt.md", Path("prompt.md").read_text("utf-8"))
    again()
    assert len(endpoint.received) == 1
    save("prices.csv", "item,price\ntea,40")
    save("helper.py", Path("helper.py").read_text() + "\nRATE = 2")
    assert "holds results for another source code and database" in again()


def test_a_students_own_agent_can_be_evaluated(endpoint, monkeypatch):
    monkeypatch.setattr(os, "environ", dict(os.environ))  # it loads .env files
    solution = import_module("reactloop.course.solution")
    endpoint.plays("Final Answer: 14")
    assert evaluate(solution.my_agent, SUMS[:2]).correct == 1


def test_a_search_outage_is_counted_apart_and_tried_again(monkeypatch):
    def down(query):
        raise OSError("no route")

    def model(messages):
        is_asked = messages[-1]["content"].startswith("Question")
        return act("search_web", "Nile") if is_asked else "Final Answer: 14"

    def measured():
        return evaluate(react_agent, SUMS[:1], llm=model, out="out", resume=True).summary

    monkeypatch.setenv("REACT_OFFLINE", "0")
    monkeypatch.setattr(web, "engines", lambda: [down])
    assert measured()["failed"] == 1
    monkeypatch.setattr(web, "engines", lambda: [lambda query: [web.Hit("Nile", "14")]])
    assert measured()["correct"] == 1


def test_an_outage_of_the_sql_tools_model_is_counted_apart_and_tried_again():
    is_down = True

    def writes_sql(messages):
        if is_down:
            raise ModelError("The server answered 503.")
        return "SELECT n FROM sums"

    def model(messages):
        is_asked = messages[-1]["content"].startswith("Question")
        return act("query_database", "n?") if is_asked else "Final Answer: 14"

    tools = [reactloop.database_tool(save("sums.csv", "n\n14"), writes_sql)]
    options = {"llm": model, "tools": tools, "out": "out", "resume": True}
    assert evaluate(react_agent, SUMS[:1], **options).results[0].verdict == "failed"
    is_down = False
    assert evaluate(react_agent, SUMS[:1], **options).results[0].verdict == "right"
