"""The worked my_agent.py, for teachers. The lines marked "fault" belong to the second round."""

import re
from typing import Any

import openai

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
    response = openai.OpenAI().chat.completions.create(
        model=MODEL, messages=messages, temperature=0, stop=["Observation:"]
    )
    return response.choices[0].message.content or ""


def read_action(reply: str) -> tuple[str, str] | None:
    """Step 2. Return the tool's name and the argument of the first Action, or None."""
    match = re.search(r'Action: (\w+)\("(.*?)"\)', reply)
    return (match[1], match[2]) if match else None


def read_answer(reply: str) -> str | None:
    """Step 3. Return what follows "Final Answer:", or None."""
    match = re.search(r"Final Answer:(.+)", reply, re.DOTALL)
    return match[1].strip() if match else None


def run_tool(name: str, argument: str) -> str:
    """Step 4. Call the tool of that name, and return its result."""
    if name not in TOOLS:  # fault 3
        return f"Error: there is no tool {name}. The tools are {', '.join(TOOLS)}."  # fault 3
    try:  # fault 4
        return TOOLS[name](argument)
    except Exception as error:  # fault 4
        return f"Error: {error}"  # fault 4


def my_agent(question: str, prompt: str = PROMPT, max_steps: int = 6) -> str:
    """Steps 5 and 6. Ask, act and observe, until there is an answer or no step is left."""
    messages = [{"role": "system", "content": prompt}, {"role": "user", "content": question}]
    made = []  # fault 2
    for _ in range(max_steps):
        reply = ask_model(messages)
        reply = reply.split("Observation:")[0]  # fault 1
        print(reply)
        action = read_action(reply)
        answer = read_answer(reply)
        if action:  # an answer in the same reply was written before the result, so it is a guess
            observation = "You already made this call."  # fault 2
            if action not in made:  # fault 2
                observation = run_tool(*action)
            made.append(action)  # fault 2
        elif answer:
            return answer
        else:
            observation = "Write an Action or a Final Answer."
        print("Observation:", observation)
        messages.append({"role": "assistant", "content": reply})
        messages.append({"role": "user", "content": f"Observation: {observation}"})
    return "No answer."


if __name__ == "__main__":
    print(my_agent("What is the population of Tokyo, and how many times that of Paris is it?"))
