"""A student edits agent.py, and what happens changes as they would guess."""

import ast
import json
import os
import re
import shutil
import sys
from pathlib import Path

import nbformat
import pytest
from loopback import ROOT, act, notes, parsed, python
from nbclient import NotebookClient

import agent
from reactloop import ScriptedModel, load_run, show
from reactloop.base.messages import Reply
from reactloop.run.display import paragraphs

SOURCE = (ROOT / "agent.py").read_text(encoding="utf-8")
CASES = (ROOT / "tests/cases/replies.jsonl").read_text(encoding="utf-8").splitlines()
SUM, DONE = act("calculate", "6 * 7"), "Final Answer: 42"


def without_guard(word):
    """react_agent from a copy of agent.py that lacks the `if` which returns or leaves this word."""

    class Delete(ast.NodeTransformer):
        def visit_If(self, node):
            return None if repr(word) in ast.unparse(node) else node

    copy = {"__file__": agent.__file__}
    exec(ast.unparse(Delete().visit(ast.parse(SOURCE))), copy)
    return copy["react_agent"]


def told(answer):
    return answer.steps[0].observation


@pytest.mark.parametrize(
    ("guard", "replies", "options", "fault"),
    [
        ("cut_off", [Reply("Final Answer: 4", cut_off=True), DONE], {}, lambda a: a == "4"),
        ("invented_observation", ["Observation: 9\nFinal Answer: 9", DONE], {}, lambda a: a == "9"),
        ("unreadable", ["Hm.", DONE], {}, lambda a: "KeyError: None" in told(a)),
        ("unknown_tool", [act("x", "y"), DONE], {}, lambda a: "KeyError: 'x'" in told(a)),
        ("repeat", [SUM, SUM, DONE], {}, lambda a: a.tool_calls == {"calculate": 2}),
        ("move_on", ["Hm.", "Hm.", DONE], {}, lambda a: "Answer now" not in str(a.messages)),
        ("stuck", ["Hm."] * 6, {}, lambda a: len(a.steps) == 6),
        ("last_step", [DONE], {"max_steps": 1}, lambda a: "last step" not in str(a.messages)),
        ("no_step_left", [SUM], {"max_steps": 1}, lambda a: bool(a.tool_calls)),
    ],
)
def test_a_deleted_guard_shows_its_fault(guard, replies, options, fault):
    def run(react_agent):
        return react_agent("Q", llm=ScriptedModel(replies), **options)

    assert not fault(run(agent.react_agent))
    assert fault(run(without_guard(guard)))


def test_patterns_that_never_match_read_nothing(monkeypatch):
    for name in ("THOUGHT", "ACTION", "FINAL_ANSWER"):
        monkeypatch.setattr(agent, name, re.compile(r"(?!)()()"))
    for reply in (json.loads(line)["reply"] for line in CASES):
        assert parsed(reply) == (None, (None, None), None)


@pytest.mark.parametrize(
    ("pattern", "written"),
    [
        (r"^Action: (\w+) <<(.*)>>$", "Action: calculate <<6 * 7>>"),
        (r"^Action: (\w+) \| (.+)$", "Action: calculate | 6 * 7"),
        (r"^Action: (\w+)\[\[(.*)\]\]$", "Action: calculate[[6 * 7]]"),
        (r"(\w+) <- (.+)", "Action: calculate <- 6 * 7"),
        (r"^Tool: (\w+)\nInput: (.+)", "Tool: calculate\nInput: 6 * 7"),
        (r"<use name=(\w+)>(.*?)</use>", "<use name=calculate>6 * 7</use>"),
    ],
)
@pytest.mark.parametrize("more", ["", "\nObservation: 99\nFinal Answer: 99", "\nFinal Answer: 99"])
def test_an_own_action_wins_and_the_reply_is_cut_after_it(monkeypatch, pattern, written, more):
    monkeypatch.setattr(agent, "ACTION", re.compile(pattern, re.MULTILINE))
    answer = agent.react_agent("Q", llm=ScriptedModel([f"Thought: Go.\n{written}{more}", DONE]))
    first = answer.steps[0]
    assert first.argument == "6 * 7"
    assert first.observation == "42"
    assert answer == "42"
    assert answer.messages[-2]["content"] == f"Thought: Go.\n{written}"
    assert parsed(SUM)[1] == (None, None)


def test_own_labels_for_the_thought_and_the_answer(monkeypatch):
    monkeypatch.setattr(agent, "THOUGHT", re.compile(r"^Pensée :(.+)", re.M | re.S))
    monkeypatch.setattr(agent, "FINAL_ANSWER", re.compile(r"^FIN :(.+)", re.M | re.S))
    reply = "Pensée : Voilà.\nFIN : 42\nPensée : Encore."
    assert parsed(reply) == ("Voilà.", (None, None), "42")
    assert parsed(DONE)[2] is None


def test_a_students_prompt_and_tools_from_the_last_release_go_on_working(endpoint):
    shutil.copytree(ROOT / "tests/formats/student-files-2", ".", dirs_exist_ok=True)
    Path("agent.py").write_text("from reactloop import check_tools_module\ndef react_agent(): ...")
    refused = python("-m", "reactloop", "ask", "Q").stderr
    assert "cannot import name 'check_tools_module'" in refused
    assert "rename agent.py and run: reactloop new ." in refused

    Path("agent.py").unlink()
    python("-m", "reactloop", "new", ".")
    endpoint.plays(act("search_web", "Nile"), act("fetch_wikipedia", "Seine"), SUM, DONE)
    shown = python("-m", "reactloop", "ask", "Q").stdout
    assert "6,650" in shown
    assert 'Page "Seine": ' in shown
    assert "Observation: 42" in shown
    assert "Unless a rule says otherwise" in str(endpoint.bodies[0])


def test_an_argument_that_the_loop_changes_is_the_one_that_runs():
    copy = {"__file__": agent.__file__}
    exec(SOURCE.replace("run.call(name, argument)", "run.call(name, argument + '0')"), copy)
    assert told(copy["react_agent"]("Q", llm=ScriptedModel([SUM, DONE]))) == "420"


def edited(old, new):
    assert old in SOURCE
    copy = {"__file__": agent.__file__}
    exec(SOURCE.replace(old, new), copy)
    return copy["react_agent"]


@pytest.mark.parametrize("is_allowed", [False, True])
@pytest.mark.parametrize(
    "react_agent",
    [
        without_guard("declined"),
        edited("run.record(reply, thought, name, argument)", "pass"),
        edited("verdict = run.approval()", "verdict = True"),
        edited(" or check_call(run, name)", ""),
    ],
)
def test_approve_is_asked_once_and_obeyed_whatever_is_deleted(react_agent, is_allowed):
    asked = []

    def approve(*call):
        asked.append(call)
        return is_allowed

    answer = react_agent("Q", llm=ScriptedModel([SUM, DONE]), approve=approve)
    assert asked == [("calculate", "6 * 7")]
    assert bool(answer.tool_calls) == is_allowed


def test_an_approval_does_not_cover_an_argument_that_the_loop_changes():
    react_agent = edited("run.call(name, argument)", "run.call(name, argument + '0')")
    model = ScriptedModel([SUM, DONE])
    answer = react_agent("Q", llm=model, approve=lambda name, argument: argument == "6 * 7")
    assert answer.tool_calls == {}


def test_a_follow_up_keeps_what_the_loop_added_to_an_observation():
    react_agent = edited("Observation: {observation}", "Observation: {observation}\\nWhat next?")
    first = react_agent("Q", 2, llm=ScriptedModel([SUM, DONE]))
    second = react_agent("And?", llm=ScriptedModel([DONE]), after=first)
    assert second.messages[-3]["content"] == "Observation: 42\nWhat next?"


@pytest.mark.parametrize("release", ["student-files-3", "student-files-4"])
def test_the_three_files_of_an_earlier_release_run_unchanged(endpoint, release):
    shutil.copytree(ROOT / "tests/formats" / release, ".", dirs_exist_ok=True)
    endpoint.plays(
        act("search_web", "Nile"),
        "Action: fetch_wikipedia[Seine]",
        SUM,
        SUM,
        act("calculate", "1 + 1"),
        DONE,
        "Final Answer: 43",
    )
    script = (
        "import agent, os\n"
        "assert os.path.samefile(agent.__file__, 'agent.py')\n"
        "first = agent.react_agent('Q', approve=lambda name, argument: argument != '1 + 1')\n"
        "agent.react_agent('And one more?', after=first)"
    )
    shown = python("-B", "-c", script).stdout
    for part in ("6,650", "Langres", "Observation: 42", "Note: repeat", "Note: declined"):
        assert part in shown
    assert "Final Answer: 43" in shown


def without_tidy(*replies):
    (line,) = [line for line in SOURCE.splitlines(keepends=True) if "= tidy(" in line]
    return edited(line, "")("Q", llm=ScriptedModel(replies))


def test_without_tidy_a_clean_run_is_the_same(capsys):
    answer = without_tidy(SUM, DONE)
    assert f"\n{SUM}\nObservation: 42\n" in capsys.readouterr().out
    assert answer == "42"
    assert answer.messages == agent.react_agent("Q", llm=ScriptedModel([SUM, DONE])).messages


@pytest.mark.parametrize(
    ("reply", "note"),
    [
        ("Action: calculate[6 * 7]", "unreadable"),
        ("", "unreadable"),
        (Reply("Final Answer: 4", cut_off=True), "cut_off"),
        ("Observation: 9\nFinal Answer: 9", "invented_observation"),
    ],
)
def test_without_tidy_only_the_patterns_read_and_the_guards_still_hold(reply, note):
    answer = without_tidy(reply, DONE)
    assert answer == "42"
    assert notes(answer)[0] == note
    assert answer.messages[-2]["content"]


def test_without_tidy_the_first_move_counts_and_nothing_is_cut():
    answer = without_tidy(f"{SUM}\nObservation: 9\nFinal Answer: 9", DONE)
    assert told(answer) == "42"
    assert "Observation: 9" in answer.messages[-2]["content"]


FRENCH = {
    "THOUGHT": r"(?s)^Pensée :(.+)",
    "ACTION": r"^Action : (\w+)\[(.*)\]$",
    "FINAL_ANSWER": r"(?s)^Réponse finale :(.+)",
}


def test_the_trace_is_in_the_students_own_format_and_language(monkeypatch, capsys):
    for name, pattern in FRENCH.items():
        monkeypatch.setattr(agent, name, re.compile(pattern, re.MULTILINE))
    replies = ["Pensée : Allons.\nAction : calculate[6*7]", "Pensée : Voilà.\nRéponse finale : 42"]
    answer = agent.react_agent("Q", llm=ScriptedModel(replies))
    live = capsys.readouterr().out
    assert f"{replies[0]}\nObservation: 42\n\n{replies[1]}\n" in live

    answer.save("run.json")
    show(paragraphs(load_run("run.json")))
    assert capsys.readouterr().out == live


def test_the_trace_shows_another_spelling_and_a_note_says_how_it_was_read(capsys):
    agent.react_agent("Q", llm=ScriptedModel(["**Action:** calculate[6*7]", DONE]))
    action, note = re.findall(r"\n(Action.*)\n(Note.*)", capsys.readouterr().out)[0]
    assert action == "Action: calculate[6*7]"
    assert 'calculate("6*7")' in note


def test_a_notebook_never_ignores_an_edit_in_silence(monkeypatch):
    path = [str(Path(sys.executable).parent), os.environ["PATH"]]
    monkeypatch.setenv("PATH", os.pathsep.join(path))
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    for name in ("agent.py", "tools.py", "prompt.md"):
        shutil.copy(ROOT / name, name)
    ask = "for _ in 'ab': react_agent('Q', llm=lambda messages: 'Final Answer: 1', verbose=False)"
    edit = "with open({!r}, 'a') as file: file.write('# An edit.\\n')\n"
    cells = [
        "import sys; sys.path.insert(0, '')\nfrom agent import react_agent\n" + ask,
        edit.format("prompt.md") + ask,
        edit.format("tools.py") + ask,
        edit.format("agent.py") + ask,
    ]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in cells])
    NotebookClient(notebook, timeout=200).execute()
    said = ["".join(output.get("text", "") for output in cell.outputs) for cell in notebook.cells]
    named = [re.findall(r"(\S+) has changed.*Restart the kernel", text) for text in said]
    assert named == [[], [], ["tools.py"], ["agent.py", "tools.py"]]
