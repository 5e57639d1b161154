"""Exercise 16: a sub-agent. One agent is the tool of another agent."""

from agent import react_agent
from reactloop import Answer, plain_errors, register_tool
from tools import calculate, search_web

QUESTION = "How many kilometres longer is the Danube than the Seine?"


@register_tool(read_only=True)
def researcher(question: str) -> str:
    """Ask a researcher for one fact."""
    return react_agent(question, tools=[search_web], verbose=False).text


def manager(question: str) -> Answer:
    """Answer with an agent that cannot search, and so has to ask the researcher."""
    return react_agent(question, tools=[researcher, calculate])


if __name__ == "__main__":
    with plain_errors():
        manager(QUESTION)
