"""The worked my_agent.py, for teachers. The lines marked "fault" belong to the second round."""

import re
from typing import Any

import openai

# The top of my_agent.py is given, so it is not written out again here.
from reactloop.course.kit.my_agent import MODEL, PROMPT, QUESTION, TOOLS, search  # noqa: F401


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
    print(my_agent(QUESTION))
