"""The exercises that need no model, done as the course says."""

import os
import re
import sys
from pathlib import Path

import pytest
from loopback import ROOT, native, python

import reactloop

COURSE = (ROOT / "docs/tutorial.md").read_text(encoding="utf-8")
SOLUTION = (ROOT / "reactloop/course/solution.py").read_text(encoding="utf-8")
PEN = '{"item": "pen", "quantity": 1}'
ORDER = f'{{"tool_name": "order", "arguments": {PEN}}}'


@pytest.fixture(autouse=True)
def in_a_students_folder(isolated, monkeypatch):
    reactloop.new(".")
    programs = str(Path(sys.executable).parent)
    monkeypatch.setenv("PATH", os.pathsep.join([programs, os.environ["PATH"]]))


def code_of(exercise):
    section = COURSE.split(f"\n## {exercise}. ")[1]
    return re.search(r"(?s)```python\n(.*?)```", section)[1]


def edit(name, pattern, replacement):
    text, count = re.subn(pattern, replacement, Path(name).read_text(encoding="utf-8"))
    assert count == 1
    Path(name).write_text(text, encoding="utf-8")


def test_every_exercise_has_a_goal_an_outcome_and_a_folded_answer():
    exercises = re.split(r"\n## \d+\. ", COURSE)[1:]
    parts = r"(?s)\*\*Goal:.*\*\*What to expect:.*\*\*Question:.*<details>.*</details>"
    assert len(exercises) == 21
    assert [text[:20] for text in exercises if not re.search(parts, text)] == []


def test_exercise_0_catches_a_loop_that_believes_an_answer_before_an_action():
    Path("my_agent.py").write_text(SOLUTION, encoding="utf-8")
    edit("my_agent.py", "if action:", "if action and not answer:")
    shown = python("-m", "pytest", "-q", "test_my_agent.py").stdout
    assert "1 failed, 5 passed" in shown
    assert "Look for an Action first" in shown


def test_the_notebooks_checks_pass_the_solution_and_restore_the_settings():
    script = (
        "import os\nfrom notebook_checks import check\nbefore = dict(os.environ)\n"
        "print(check('step', globals()), check('fault', globals()), dict(os.environ) == before)"
    )
    Path("cells.py").write_text(
        SOLUTION.split("if __name__")[0].replace("set_up_openai()", '"x"', 1) + script, "utf-8"
    )
    shown = python("cells.py").stdout
    assert shown.count("Passed: ") == 10
    assert shown.endswith("True True True\n")


def test_exercise_9_shows_harm_once_the_guards_are_deleted():
    def outcomes():
        return re.findall(">>> (.*)", python("break_a_guard.py").stdout)

    assert outcomes() == [
        "Bob has been paid 50 euros.",
        "The agent says 551448. The true product is 551448.",
    ]
    edit("agent.py", r"    if earlier:\n.*\n.*\n", "")
    edit("agent.py", r"    if answer and reply.invented.*\n.*\n.*\n", "")
    assert outcomes() == [
        "Bob has been paid 100 euros.",
        "The agent says 549648. The true product is 551448.",
    ]


def test_exercise_11_shows_the_context_grow():
    shown = python("-c", code_of(11)).stdout
    assert re.findall(r"(\d+) messages,", shown) == ["14", "16", "18", "20"]


def test_exercise_14_reaches_the_students_own_tools():
    edit("tools.py", "Do exact arithmetic", "Do my sums")
    shown = python("-c", code_of(14)).stdout
    assert "calculate - Do my sums" in shown
    assert shown.endswith("780030\n")


def test_exercise_18_recalls_by_meaning():
    def sent(code):
        return python("-c", code).stdout.split("The second model was sent:")[1]

    assert "in the cellar" in sent(code_of(18))
    assert "cellar" not in sent(code_of(18).replace("Where did I leave my bike?", "Is it sunny?"))


def test_exercise_19_limits_the_graph():
    assert python("my_graph.py").stdout.count("act: 42") == 5
    node = 'def give_up(state):\n    print("No answer.")\n    return {}\n\n\n'
    edges = 'graph.add_node("give_up", give_up)\ngraph.add_edge("give_up", END)\n'
    edit("my_graph.py", r"graph = StateGraph\(State\)\n", rf"{node}\g<0>{edges}")
    edit("my_graph.py", 'return "act"', 'return "give_up" if state["calls"] >= 2 else "act"')
    shown = python("my_graph.py").stdout
    assert shown.count("act: 42") == 2
    assert shown.endswith("No answer.\n")


def test_the_help_desks_own_tests_pass():
    assert "5 passed" in python("-m", "pytest", "-q", "test_helpdesk.py").stdout


def test_the_help_desk_orders_nothing_unasked_and_goes_on_in_a_new_process(endpoint):
    def model(request):
        is_order = request.body["messages"][-1]["content"].startswith("Order")
        return native(("order", PEN)) if is_order else '{"answer": "No pen."}'

    endpoint.plays(model)
    first = python("helpdesk.py", "Order a pen.", "--conversation", "talk.json", input="")
    assert "[y/N]" in first.stdout
    assert "Answer: No pen." in first.stdout
    python("helpdesk.py", "Why not?", "--conversation", "talk.json", input="")
    assert "Order a pen." in str(endpoint.bodies[-1]["messages"])
    assert not Path("orders.txt").exists()


WEB_USERS = f"""
from fastapi.testclient import TestClient
import helpdesk_web
from reactloop import ScriptedModel

done = '{{"answer": "ok"}}'
model = helpdesk_web.agent.llm_model = ScriptedModel([done, '{ORDER}', done, done])
alice, bob = TestClient(helpdesk_web.app), TestClient(helpdesk_web.app)
print(alice.post("/ask", json={{"question": "My secret is 42."}}).json())
bob.post("/ask", json={{"question": "Order a pen."}})
alice.post("/ask", json={{"question": "And?"}})
print(["secret" in str(request) for request in model.requests])
print(bob.post("/ask", json={{"question": " "}}).status_code)
"""


def test_the_web_route_has_a_conversation_for_each_user_and_places_no_order():
    assert python("-c", WEB_USERS).stdout.splitlines() == [
        "{'answer': 'ok', 'source': None}",
        "[True, False, False, True]",
        "422",
    ]
    assert not Path("orders.txt").exists()
