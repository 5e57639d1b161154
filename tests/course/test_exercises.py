"""The exercises that need no model, done as the course says."""

import os
import re
import sys
from pathlib import Path

import pytest
from loopback import ROOT, native, python, save

import reactloop

COURSE = "".join(
    (ROOT / f"docs/{page}.md").read_text("utf-8") for page in ("tutorial", "tutorial-2")
)
SOLUTION = (ROOT / "reactloop/course/solution.py").read_text(encoding="utf-8")
PEN = '{"item": "pen", "quantity": 1}'
ORDER = f'{{"tool_name": "order", "arguments": {PEN}}}'


@pytest.fixture(autouse=True)
def in_a_students_folder(isolated, monkeypatch):
    reactloop.new(".", part=2)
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


def test_exercise_0_names_the_students_line_that_failed():
    edit("my_agent.py", r'(reply\."""\n)    raise NotImplementedError', r"\1    return messages[5]")
    shown = python("-m", "pytest", "-qx", "test_my_agent.py").stdout
    assert re.search(r"Line \d+, in ask_model, stopped with IndexError", shown)


def test_exercise_1_gets_a_figure_and_an_error():
    edit("test_tools.py", r"CALLS = \[", 'CALLS = [(calculate, "1,5 + 2"),')
    shown = python("test_tools.py").stdout
    assert "Observation: Error:" in shown
    assert "123,802,000" in shown


def test_exercise_7_fails_without_tidy_and_works_with_the_mended_pattern():
    def trace(reply="calculate[6 * 7]"):
        save(
            "brackets.py",
            code_of(7).replace('"Action: calculate[6 * 7]"', repr(f"Action: {reply}")),
        )
        return python("brackets.py").stdout

    assert re.search(r"Note: spelling.*\nObservation: 42", trace())
    edit("agent.py", r" +reply = tidy\(reply, THOUGHT, ACTION, FINAL_ANSWER\)\n", "")
    assert re.search(r"(?s)Note: unreadable.*It is 42.*calls: none", trace())

    key = re.search(r"(?m)^ACTION = .*", COURSE)[0]
    edit("agent.py", r"(?m)^ACTION = .*", lambda old: key)
    for reply in ("calculate[6 * 7]", 'calculate("(5 + 1) * 7")'):
        assert f"{reply}\nObservation: 42" in trace(reply)

    edit("agent.py", re.escape("]$'"), "]'")
    assert "Observation: 42" in trace('calculate("6 * 7") is not needed')
    assert "Observation: Error" in trace('calculate("(5 + 1) * 7")')


def test_exercise_8_shows_harm_once_the_guards_are_deleted():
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


def test_exercise_9_sends_the_mail_only_without_approve(endpoint):
    endpoint.plays(*['Action: send_mail("a@example.org", "Hi")', "Final Answer: Done."] * 2)
    assert "Note: declined" in python("injection.py").stdout
    assert Path("outbox.txt").read_text() == "To a@example.org: Hi\n"


def test_exercise_11_measures_by_the_state_and_not_by_the_answer(endpoint):
    house = Path("house.py").read_text(encoding="utf-8")
    save("my_world.py", house.split("if __name__")[0] + code_of(11))
    endpoint.plays(lambda request: "Final Answer: Done.")
    assert re.findall(r">>> Seed \d is done: (.*)", python("my_world.py").stdout) == ["False"] * 5


TAKES_TOO_EARLY = """
from house import House, do_chore
from reactloop import ScriptedModel
import house, functools

world = House(0)
take = f'Action: take("{world.thing}")'
script = [take, f'Action: go("{world.where[world.thing]}")', take, "Final Answer: Done."]
house.react_agent = functools.partial(house.react_agent, llm=ScriptedModel(script))
do_chore(world, thoughts=True)
"""


def test_a_tool_of_the_house_needs_its_mark():
    assert "You hold the" in python("-c", TAKES_TOO_EARLY).stdout
    edit("house.py", r"action, polls=True", "action")
    assert "Note: repeat" in python("-c", TAKES_TOO_EARLY).stdout


@pytest.mark.parametrize(
    ("script", "package", "extra"),
    [("my_graph", "langgraph", "langgraph"), ("helpdesk_web", "fastapi", "web")],
)
def test_a_script_without_its_extra_says_what_to_install(script, package, extra):
    said = python("-c", f"import sys; sys.modules['{package}'] = None; import {script}").stderr
    assert said.startswith(f'The "{extra}" extra is not installed. Run: pip install')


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
    assert "4 passed" in python("-m", "pytest", "-q", "test_helpdesk.py").stdout


def test_the_help_desk_orders_nothing_unasked(endpoint):
    def model(request):
        is_order = request.body["messages"][-1]["content"].startswith("Order")
        return native(("order", PEN)) if is_order else '{"answer": "No pen."}'

    endpoint.plays(model)
    first = python("helpdesk.py", "Order a pen.", input="")
    assert "[y/N]" in first.stdout
    assert "Answer: No pen." in first.stdout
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
