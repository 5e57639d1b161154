import csv
import json
import os
import sys
from pathlib import Path

import pytest
from loopback import ROOT, act, failure, native, python, save

from reactloop.base.errors import missing_extra
from reactloop.cli import main

DONE = "Thought: Done.\nFinal Answer: 42"


def test_ask_save_replay_and_fork(endpoint, command):
    endpoint.plays(act("calculate", "6 * 7"), DONE)
    printed = json.loads(command("ask", "Q", "--json", "--save", "run.json", "--without-rule", "6"))
    assert printed["answer"] == "42"
    assert printed["stop_reason"] == "answered"
    assert "6. Arithmetic" not in str(endpoint.bodies)
    assert "Observation: 42" in command("replay", "run.json")
    assert len(endpoint.received) == 2
    assert "unsourced_number" in command("replay", "run.json", "--fork", "1", "--observation", "7")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("ask Q --max-steps 0", "max_steps is 0"),
        ("ask Q --without-rule 9", "no single rule 9"),
        ("ask Q --save .", "is a folder"),
        ("ask Q --prompt none.md", "Cannot read none.md"),
        ("ask Q", "key was refused"),
        ("replay nothing.json", "Cannot read nothing.json"),
        ("replay tokyo --fork 1", "go together"),
        ("eval --limit 0", "limit is 0"),
        ("eval", "key was refused"),
        ("ablate", "either a rule's number"),
        ("chat --db nothing.db", "no database file"),
        ("chat --db postgresql://ann:hunter2@localhost/shop", "Name a SQLite file, a CSV"),
        ("chat --agent none.py:agent", "Write it as app.py:agent"),
        ("serve --model groq", "serve runs an embedded model"),
    ],
)
def test_a_fault_is_one_line_and_status_1(endpoint, command, capsys, line, cause):
    endpoint.plays(failure(401, "Bad key"))
    with pytest.raises(SystemExit) as ended:
        command(*line.split())
    lines = capsys.readouterr().err.splitlines()
    (said,) = [line for line in lines if not line.startswith(("[", "To do"))]  # progress
    assert ended.value.code == 1
    assert said[:7] == "Error: "
    assert cause in said
    assert "hunter2" not in said


def test_a_class_hands_in_its_prompts(endpoint, command):
    endpoint.plays(
        lambda request: DONE if "good" in request.body["messages"][0]["content"] else "Hm."
    )
    save("quiz.csv", "question,answer\nHow much?,42")
    save("class/=ann.md", "Be good.", "utf-8-sig")
    save("class/bo/prompt.md.txt", "Be bad.", "utf-16")
    save("class/bo/agent.py", "raise SystemExit('it ran')")
    save("class/cy/tutorial.md", "good")
    save("class/di.docx", "PK")
    save("class/ed.md", "")
    save("class/flo.md", "good\n## Example\nQuestion: Why?")
    shown = command("eval", "quiz.csv", "--prompt", "class", "--out", "out")
    rows = list(csv.DictReader(Path("out/prompts.csv").read_text("utf-8-sig").splitlines()))
    assert [(row["prompt"], row["correct"]) for row in rows] == [
        ("'=ann.md", "1"), ("bo", "0"), ("cy", ""), ("di.docx", ""), ("ed.md", ""), ("flo.md", ""),
    ]  # fmt: skip
    assert ">42<" in Path("out", rows[0]["traces"]).read_text("utf-8")
    assert f'<a href="{rows[0]["traces"]}">' in Path("out/report.html").read_text("utf-8")
    for row, why in zip(
        rows[2:], ["No prompt.md", "not a .md", "is empty", "needs a Question"], strict=True
    ):
        assert why in row["problem"]
        assert why in shown


@pytest.mark.parametrize("flag", ["--structured", "--no-tools", "--jobs=3"])
def test_eval(endpoint, command, flag):
    endpoint.plays("42" if flag == "--structured" else DONE)
    summary = json.loads(
        command("eval", "arithmetic", "--limit=3", "--temperature=0.7", "--json", flag)
    )
    assert summary["questions"] == 3
    assert summary["correct"] == 1
    assert endpoint.bodies[0]["temperature"] == 0.7
    assert ("tools" in endpoint.bodies[0]) == (flag == "--structured")


def test_check(endpoint, command, capsys):
    endpoint.plays("ready", failure(401, "Bad key"))
    assert command("check").count(": ok.") == 6
    with pytest.raises(SystemExit, match="1"):
        command("check")
    assert "check OPENAI_API_KEY" in capsys.readouterr().out


def test_compare(endpoint, command):
    endpoint.plays(*[native(("calculate", '{"expression": "6 * 7"}')), "[bold]42"] * 2)
    shown = command("compare", "Q")
    assert shown.count("Final Answer: [bold]42") == 2
    assert "Nothing differs" in shown


def test_compare_on_a_csv_file(endpoint, command):
    save("pets.csv", "name,age\nRex,4\nTom,9")
    asked = native(("query_database", '{"question": "Total age?"}'))
    endpoint.plays(*[asked, "SELECT sum(age) * 77 FROM pets", "YES", "Done."] * 2)
    assert command("compare", "Q", "--db", "pets.csv").count("1001") == 2


def test_the_chat_remembers_and_survives_a_model_error(endpoint, command):
    sql = "SELECT count(*) FROM orders WHERE status = 'in progress'"
    endpoint.plays(
        native(("query_database", '{"question": "How many?"}')),
        sql,
        "YES",
        "Three.",
        failure(400, "Oops"),
        "Still.",
    )
    shown = command("chat", "--no-memory", typed="How many?\nAnd?\n/what\nSure?\n")
    assert f"Observation: SQL: {sql}\n    count(*)\n    3\n" in shown
    assert "Error: The model" in shown
    assert shown.index("Final Answer: Three.") < shown.index("Final Answer: Still.")
    assert "Three." in str(endpoint.bodies[-1])


def test_the_chat_without_the_memory_extra(command, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    shown = " ".join(command("chat", typed="/memory\n").split())
    assert 'The "memory" extra is not installed' in shown


def test_a_clone_that_was_never_installed_gets_an_extra_from_itself(monkeypatch):
    monkeypatch.setattr("importlib.metadata.distributions", lambda name: [])
    assert missing_extra("mcp").endswith('pip install -e ".[mcp]"')


@pytest.mark.parametrize(("options", "warned"), [([], True), (["--prompt", "prompt.md"], False)])
def test_a_lone_prompt_is_not_passed_over_in_silence(
    endpoint, capsys, monkeypatch, options, warned
):
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("prompt.md").write_text("Be brief.\n{tools}", encoding="utf-8")
    endpoint.plays(DONE)
    main(["ask", "Q", *options])
    assert ("prompt.md is not used" in capsys.readouterr().err) == warned
    assert ("Be brief." in str(endpoint.bodies[-1])) != warned


def test_a_students_folder_is_used_and_a_strangers_files_are_not(endpoint, command):
    endpoint.plays(DONE)
    command("new", "mine")
    Path("mine/prompt.md").write_text("Talk like a pirate.")
    Path("agent.py").write_text("raise SystemExit('not ours')")
    Path("tools.py").write_text("TOOLS = []")
    for folder in ("mine", "."):
        assert "Final Answer: 42" in python("-m", "reactloop", "ask", "Q", cwd=folder).stdout
    assert ["pirate" in str(body) for body in endpoint.bodies] == [True, False]
    Path("agent.py").unlink()
    assert python("-c", "import reactloop; print(reactloop.ReActAgent().name)").stdout == "agent\n"


def test_the_exercises(endpoint):
    shown = python(ROOT / "test_tools.py").stdout
    assert [fact in shown for fact in ("123,802,000", "Princeton", "Observation: 42")] == [True] * 3
    endpoint.plays(DONE, DONE, failure(401, "Bad key"))
    results = [python(ROOT / f"test_react_{name}.py") for name in ("Tokyo", "NewYork", "weather")]
    assert [(result.returncode, result.stderr.count("\n")) for result in results] == [
        (0, 0),
        (0, 0),
        (1, 1),
    ]


def test_importing_does_nothing_and_loads_no_sdk():
    code = "import sys, agent, test_tools, test_react_Tokyo; print(*sys.modules)"
    loaded = set(python("-c", code, cwd=ROOT).stdout.split())
    assert "agent" in loaded
    assert not loaded & {"openai", "anthropic", "requests", "mcp", "xllamacpp", "Model:"}


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
def test_a_terminal_gets_colour_and_a_streamed_reply(endpoint):
    import pty

    from loopback import events

    pieces = [("Final ", None), ("Answer: \x1b]0;title\x07", "stop")]
    endpoint.plays(
        events(
            *(
                {"choices": [{"delta": {"content": text}, "finish_reason": end}]}
                for text, end in pieces
            )
        )
    )
    code = f"import pty; pty.spawn({[sys.executable, '-m', 'reactloop', 'ask', 'Q']})"
    shown = python("-c", code, env=os.environ | {"TERM": "xterm"}, stdin=pty.openpty()[1]).stdout
    assert endpoint.bodies[0]["stream"]
    assert "\x1b[1mFinal Answer: \x1b[0m\\x1b]0;title" in shown
    assert "\x1b]0" not in shown


@pytest.mark.parametrize(
    ("options", "offered"),
    [([], True), (["--db", "staff.csv"], False), (["--db", "staff.csv", "--web"], True)],
)
def test_web_search_stands_beside_a_users_data_only_if_asked_for(
    endpoint, command, options, offered
):
    save("staff.csv", "name,pay\nAnn,81234")
    endpoint.plays("Hello.")
    command("chat", "--no-memory", *options, typed="Hi\n")
    assert ("search_web" in str(endpoint.bodies)) == offered


def test_save_is_refused_before_the_run_if_it_would_lose_a_file(endpoint, command):
    save("notes.md", "Mine.")
    with pytest.raises(SystemExit):
        command("ask", "Q", "--save", "notes.md")
    assert Path("notes.md").read_text() == "Mine."
    assert endpoint.received == []


REPLY = '{"answer": "27 days", "source": "people/leave.md"}'


def test_the_example_program(endpoint, command):
    command("new", ".", "--part", "2")
    endpoint.plays(native(("search_documents", '{"query": "leave"}')), REPLY)
    shown = python("helpdesk.py").stdout
    assert shown == "Using: search_documents\nAnswer: 27 days\nSource: people/leave.md\n"
    assert endpoint.bodies[1]["messages"][-1]["content"].startswith("people/leave.md: ")
    scores = command("eval", "office/questions.csv", "--agent", "helpdesk.py:agent", "--json")
    assert json.loads(scores)["correct"] == 1


@pytest.mark.parametrize(("typed", "orders"), [("y\n", True), ("n\n", False), ("", False)])
def test_a_chat_with_ones_own_agent_asks_before_it_acts(endpoint, command, typed, orders):
    command("new", ".", "--part", "2")
    looks, acts = (
        ("search_documents", '{"query": "pens"}'),
        ("order", '{"item": "pen", "quantity": 2}'),
    )
    endpoint.plays(native(looks, acts), REPLY)
    shown = command("chat", "--agent", "helpdesk.py:agent", typed=f"Order pens.\n{typed}")
    assert shown.count("Asks to run: ") == 1
    assert Path("orders.txt").exists() == orders
    assert f"Final Answer: {REPLY}" in shown
