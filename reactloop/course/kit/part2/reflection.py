"""Exercise 15: reflection. A check reads the answer, and sends it back with feedback."""

from reactloop import ReActAgent, plain_errors
from tools import calculate

QUESTION = "Three friends share a bill of 100 euros equally. What does each of them pay?"


def check(answer: str, question: str) -> str | None:
    """Return feedback for the model, or None to accept the answer."""
    if len(answer.split()) > 3:
        return 'Too long for our small display. Reply with the amount alone, like "9.50 euros".'
    return None


agent = ReActAgent(tools=[calculate], func_reflexion=check, max_react_rounds=5)

if __name__ == "__main__":
    with plain_errors():
        agent.run(QUESTION)
