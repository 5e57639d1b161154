"""Exercise 19: the ReAct loop as a LangGraph graph. It needs the extra `langgraph`.

The model is a script, so that the only thing that changes is your graph.
"""

from typing import TypedDict

from agent import assistant, parse_action, parse_final_answer, user
from reactloop import ScriptedModel
from reactloop.base.errors import missing_extra
from tools import TOOLS

try:
    from langgraph.graph import END, START, StateGraph
except ImportError:
    raise SystemExit(missing_extra("langgraph")) from None

# This script asks for a result that it already has, over and over.
model = ScriptedModel(['Action: calculate("6 * 7")'] * 5 + ["Final Answer: 42"])
TOOL_BY_NAME = {tool.__name__: tool for tool in TOOLS}


class State(TypedDict):
    """What each node is given. A node returns the parts that it changes."""

    messages: list[dict[str, str]]
    calls: int


def reason(state: State) -> dict[str, object]:
    """Ask the model, and add its reply to the messages."""
    reply = model(state["messages"]).text
    print("reason:", reply)
    return {"messages": [*state["messages"], assistant(reply)]}


def act(state: State) -> dict[str, object]:
    """Run the Action of the last reply, and add the Observation to the messages."""
    name, argument = parse_action(state["messages"][-1]["content"])
    observation = "Error: write an Action with one of your tools, or a Final Answer."
    if name in TOOL_BY_NAME and argument:
        observation = TOOL_BY_NAME[name](argument)
    print("act:", observation)
    messages = [*state["messages"], user(f"Observation: {observation}")]
    return {"messages": messages, "calls": state["calls"] + 1}


def after_reason(state: State) -> str:
    """Return the name of the next node."""
    if parse_final_answer(state["messages"][-1]["content"]):
        return str(END)
    return "act"


graph = StateGraph(State)
graph.add_node("reason", reason)
graph.add_node("act", act)
graph.add_edge(START, "reason")
graph.add_conditional_edges("reason", after_reason)
graph.add_edge("act", "reason")

if __name__ == "__main__":
    graph.compile().invoke({"messages": [user("Question: What is 6 times 7?")], "calls": 0})
