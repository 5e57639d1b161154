"""Exercise 16: a sub-agent. One agent is the tool of another agent."""

from reactloop import ReActAgent, plain_errors
from tools import search_web

QUESTION = "Which is taller, the Eiffel Tower or the Burj Khalifa?"

researcher = ReActAgent(
    name="researcher",
    desc="Look up one fact with a search, and report it in one short sentence.",
    tools=[search_web],
    max_react_rounds=4,
    verbose=False,
)
manager = ReActAgent(
    desc="Ask the researcher for each fact that you need, one at a time.",
    tools=[researcher],
    max_react_rounds=6,
    timeout=300,  # the researcher asks the model, which may be slow
)

if __name__ == "__main__":
    with plain_errors():
        manager.run(QUESTION)
