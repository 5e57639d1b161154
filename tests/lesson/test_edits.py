"""A student edits agent.py, and what happens changes as they would guess."""

import ast
import json
import re
import shutil
from pathlib import Path

import pytest
from loopback import ROOT, act, notes, python

import agent
from reactloop import ScriptedModel
from reactloop.models.base import Reply

SOURCE = (ROOT / "agent.py").read_text(encoding="utf-8")
CASES = (ROOT / "tests/cases/replies.jsonl").read_text(encoding="utf-8").splitlines()
SUM, DONE = act("calculate", "6 * 7"), "Final Answer: 42"


def without_branch(condition):
    """react_agent from a copy of agent.py that lacks the one branch with this in its test."""
    deleted = []

    class Delete(ast.NodeTransformer):
        def visit_If(self, node):
            self.generic_visit(node)
            if condition not in ast.unparse(node.test):
                return node
            deleted.append(node)
            return node.orelse

    copy = {"__file__": agent.__file__}
    exec(ast.unparse(Delete().visit(ast.parse(SOURCE))), copy)
    assert deleted
    return copy["react_agent"]


@pytest.mark.parametrize(
    ("condition", "replies", "options", "fault"),
    [
        ("cut_off", [Reply("Final Answer: 4", cut_off=True), DONE], {}, lambda a: a == "4"),
        ("said.invented", ["Observation: 9\nFinal Answer: 9", DONE], {}, lambda a: a == "9"),
        ("name is None", ["Hm.", DONE], {}, lambda a: "named None" in a.steps[0].observation),
        (
            "not in toolbox",
            [act("x", "y"), DONE],
            {},
            lambda a: "KeyError" in a.steps[0].observation,
        ),
        ("repeated(", [SUM, SUM, DONE], {}, lambda a: a.tool_calls == {"calculate": 2}),
        (
            "miscopied(",
            [act("search_web", "Paris population"), act("calculate", "2120650"), DONE],
            {},
            lambda a: "calculate" in a.tool_calls,
        ),
        ("approve", [SUM, DONE], {"approve": lambda *call: False}, lambda a: bool(a.tool_calls)),
        ("is_stuck", ["Hm."] * 6, {}, lambda a: len(a.steps) == 6),
        ("== max_steps", [SUM], {"max_steps": 1}, lambda a: a.tool_calls and not notes(a)),
    ],
)
def test_a_deleted_branch_shows_its_fault(condition, replies, options, fault):
    def run(react_agent):
        return react_agent("Q", llm=ScriptedModel(replies), **options)

    assert not fault(run(agent.react_agent))
    assert fault(run(without_branch(condition)))


def test_patterns_that_never_match_read_nothing(monkeypatch):
    for name in ("THOUGHT", "ACTION", "FINAL_ANSWER"):
        monkeypatch.setattr(agent, name, re.compile(r"(?!)()()"))
    for reply in (json.loads(line)["reply"] for line in CASES):
        read = (
            agent.parse_thought(reply),
            agent.parse_action(reply),
            agent.parse_final_answer(reply),
        )
        assert read == (None, (None, None), None)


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
    assert (first.argument, first.observation, answer) == ("6 * 7", "42", "42")
    assert answer.messages[-2]["content"] == f"Thought: Go.\n{written}"
    assert agent.parse_action(SUM) == (None, None)


def test_own_labels_for_the_thought_and_the_answer(monkeypatch):
    monkeypatch.setattr(agent, "THOUGHT", re.compile(r"^Pensée :(.+)", re.M | re.S))
    monkeypatch.setattr(agent, "FINAL_ANSWER", re.compile(r"^FIN :(.+)", re.M | re.S))
    reply = "Pensée : Voilà.\nFIN : 42\nPensée : Encore."
    assert (agent.parse_thought(reply), agent.parse_final_answer(reply)) == ("Voilà.", "42")
    assert agent.parse_final_answer(DONE) is None


def test_the_three_files_import_these_names_and_so_they_stay():
    imported = {
        f"{node.module}.{name.name}".removeprefix("reactloop.")
        for file in ("agent.py", "tools.py")
        for node in ast.walk(ast.parse((ROOT / file).read_text(encoding="utf-8")))
        if isinstance(node, ast.ImportFrom) and node.module.startswith("reactloop")
        for name in node.names
    }
    in_toolbox = (
        "ToolError arithmetic article errors_as_text library notation note offline sandbox web wiki"
    )
    assert imported == {
        *"LLM Answer Run Step Toolbox check_tools_module load_prompt register_tool".split(),
        *"dialects.first_move dialects.tidy dialects.unescape".split(),
        *"run.guards.is_stuck run.guards.repeated run.provenance.miscopied".split(),
        *(f"toolbox.{name}" for name in in_toolbox.split()),
    }


def test_a_copy_of_the_first_three_files_still_runs(endpoint):
    shutil.copytree(ROOT / "tests/formats/three-files-1", ".", dirs_exist_ok=True)
    assert "TextRun" in Path("agent.py").read_text(encoding="utf-8")
    assert "Princeton" in python("test_tools.py").stdout
    endpoint.plays("Hm.", act("nope", "x"), "Action: calculate[6 * 7]", SUM, DONE)
    script = """from reactloop.cli import main
for line in ("ask Q --save r.json", "replay r.json --fork 3 --observation 7",
             "eval arithmetic --limit 1", "ablate --rule 6 arithmetic --limit 1"):
    main(line.split())"""
    done = python("-c", script)
    assert done.returncode == 0, done.stderr
    assert re.findall(r"Note: (\w+)", done.stdout)[:4] == [
        "unreadable",
        "unknown_tool",
        "spelling",
        "repeat",
    ]
    for part in ("(6 rules, 9 examples, 3 tools)", "Observation: 7", "right answers   1 of 1"):
        assert part in re.sub(" {3,}", "   ", done.stdout)
    assert ['calculate(\\"8' in json.dumps(body) for body in endpoint.bodies[-2:]] == [True, False]
