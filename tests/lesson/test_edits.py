"""A student edits agent.py, and what happens changes as they would guess."""

import ast
import json
import re
import shutil
from pathlib import Path

import pytest
from loopback import ROOT, act, parsed, python

import agent
from reactloop import ScriptedModel
from reactloop.base.messages import Reply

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


def test_the_three_files_of_the_last_release_run_unchanged(endpoint):
    shutil.copytree(ROOT / "tests/formats/student-files-3", ".", dirs_exist_ok=True)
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
