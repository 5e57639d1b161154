"""Your own ReAct agent. Fill in the five functions; docs/tutorial.md, exercise 0, says how.

Check your work with:  pytest -x test_my_agent.py
"""

import re
from typing import Any

import openai  # noqa: F401 (step 1 needs it)

from reactloop import set_up_openai

MODEL = set_up_openai()  # openai.OpenAI() now reaches the model of your .env, or the embedded one
PROMPT = """Answer the question in steps. Each reply is exactly two lines, either
Thought: the one thing that you need next
Action: tool("argument")
or, once the Observations give you all that you need,
Thought: what you found
Final Answer: the answer

The tools are search("one subject") and calculate("2 * 3").
Search for one fact at a time, and use calculate for all arithmetic.
Write only your next step: one Thought and one call. The user sends the Observation."""
QUESTION = "What is the population of Tokyo, and how many times that of Paris is it?"
PAGES = {"tokyo": "Tokyo had 14101583 people in 2024.", "paris": "Paris had 2102650 in 2023."}


def search(query: str) -> str:
    """Return the pages that the query names."""
    return " ".join(PAGES[name] for name in PAGES if name in query.lower()) or "Nothing found."


def calculate(expression: str) -> str:
    """Return the value of an expression such as "2 * 3"."""
    if not re.fullmatch(r"(?!.*\*\*)[\d .+*/()-]+", expression):  # eval would run any code
        raise ValueError("use only digits, brackets and + - * /")
    return str(eval(expression))


TOOLS = {"search": search, "calculate": calculate}


def ask_model(messages: list[Any]) -> str:
    """Step 1. Send the messages to MODEL, and return the text of its reply."""
    raise NotImplementedError


def read_action(reply: str) -> tuple[str, str] | None:
    """Step 2. Return the tool's name and the argument of the first Action, or None."""
    raise NotImplementedError


def read_answer(reply: str) -> str | None:
    """Step 3. Return what follows "Final Answer:", or None."""
    raise NotImplementedError


def run_tool(name: str, argument: str) -> str:
    """Step 4. Call the tool of that name, and return its result."""
    raise NotImplementedError


def my_agent(question: str, prompt: str = PROMPT, max_steps: int = 6) -> str:
    """Steps 5 and 6. Ask, act and observe, until there is an answer or no step is left."""
    raise NotImplementedError


if __name__ == "__main__":
    print(my_agent(QUESTION))
