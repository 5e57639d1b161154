"""--without, and --agent with a ReActAgent or a plain function."""

import json
from pathlib import Path

import pytest
from loopback import ROOT, native, python, save

DONE = "Final Answer: 42"
OWN_FILE = """
from agent import react_agent
from reactloop import ReActAgent, register_tool
from tools import TOOLS

def twice(question, **options):
    return react_agent(question + " Check it.", **options)

def fixed(question):
    return "42"

@register_tool(acts=True)
def order(item: str) -> str:
    "Order an item."
    open("orders.txt", "w").close()
    return "Ordered."

agent = ReActAgent(tools=[*TOOLS, order])
"""


@pytest.mark.parametrize(
    "agent", ["", "--structured", "--agent=mine.py:agent", "--agent=mine.py:twice"]
)
def test_ask_without_tools_says_once_what_was_left_out(endpoint, command, agent):
    save("mine.py", OWN_FILE)
    endpoint.plays(DONE)
    options = ["--without=calculate", "--without=search_web", *agent.split()]
    assert command("ask", "Q", *options).count("Left out: the tool calculate") == 1
    assert "the tool search_web" in json.loads(command("ask", "Q", "--json", *options))["left_out"]
    assert "calculate" not in str(endpoint.bodies)
    assert "fetch_wikipedia" in str(endpoint.bodies)


def test_ablate_without_a_part_of_ones_own_prompt(endpoint, command):
    save("mine.md", "Be a pirate.\nThought: why\nFinal Answer: what")
    endpoint.plays(DONE)
    shown = command("ablate", "--prompt=mine.md", "--without=thoughts", "--limit=1")
    assert "without the Thoughts" in shown
    assert ["Thought" in str(body) for body in endpoint.bodies] == [True, False]


def test_ablate_leaves_out_each_rule_that_is_named(endpoint, command):
    save("mine.md", "1. Be a pirate.\n2. Be brief.\n3. Be kind.")
    endpoint.plays(DONE)
    command("ablate", "--prompt=mine.md", "--rule=1", "--rule=2", "--limit=1")
    sent = str(endpoint.bodies[-1])
    assert [word in sent for word in ("pirate", "brief", "kind")] == [False, False, True]


def test_a_function_gets_the_model_and_resumes(endpoint, command):
    save("mine.py", OWN_FILE)
    endpoint.plays(DONE)
    line = "eval --agent=mine.py:twice --limit=1 --temperature=0.5 --out=out --json".split()
    for _ in range(2):
        assert "mock-" in json.loads(command(*line))["model"]
    assert [body["temperature"] for body in endpoint.bodies] == [0.5]


def test_an_option_that_a_function_would_ignore_is_refused(command, capsys):
    save("mine.py", OWN_FILE)
    assert command("ask", "Q", "--agent=mine.py:fixed") == "Answer: 42\n"
    with pytest.raises(SystemExit):
        command("eval", "--agent=mine.py:fixed", "--model=groq")
    assert "has no parameter `llm`" in capsys.readouterr().err


@pytest.mark.parametrize(("typed", "orders"), [("y\n", True), ("", False)])
def test_ask_confirms_an_act_of_ones_own_agent(endpoint, command, typed, orders):
    save("mine.py", OWN_FILE)
    endpoint.plays(native(("order", '{"item": "pen"}')), "Done.")
    printed = command("ask", "Q", "--agent=mine.py:agent", "--json", typed=typed)
    assert json.loads(printed)["answer"] == "Done."
    assert Path("orders.txt").exists() == orders


def test_the_command_starts_without_the_later_chapters():
    code = "import sys, reactloop.cli; print(*sys.modules)"
    chapters = {
        name.split(".")[1]
        for name in python("-c", code, cwd=ROOT).stdout.split()
        if name.startswith("reactloop.")
    }
    assert "cli" in chapters
    assert not chapters & {"lab", "page", "sql", "tables", "mcp"}
