"""Exercise 20: a help desk for a made-up office. Copy it to start a structured agent.

It answers from a folder of notes and from a stock list, and it asks you before it orders anything.

python helpdesk.py "How many days of leave do I get?"
reactloop chat --agent helpdesk.py:agent
reactloop eval office/questions.csv --agent helpdesk.py:agent
"""

import sys
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from reactloop import (
    Approve,
    ReActAgent,
    database_tool,
    documents_tool,
    plain_errors,
    register_tool,
    show,
)

OFFICE = Path(__file__).with_name("office")


class Reply(BaseModel):
    answer: str = Field(description='The answer, or "not found"')
    source: str | None = Field(default=None, description="The file that gave the answer")


@register_tool(acts=True)
def order(item: str, quantity: int) -> str:
    """Order more of an item, if the user asks for that."""
    with open("orders.txt", "a", encoding="utf-8") as orders:
        print(quantity, item, file=orders)
    return f"Ordered {quantity} of {item}."


def make_agent(approve: Approve) -> ReActAgent:
    """Return the help desk. `approve(tool, arguments)` decides whether each call may run."""
    notes = documents_tool(
        OFFICE / "notes",
        description="Search the office's notes: its rules, its building, and where things are.",
    )
    stock = database_tool(
        OFFICE / "stock.csv",
        description="Ask stock.csv, in plain words, for the quantity or the shelf of an item.",
    )
    return ReActAgent(
        name="helpdesk",
        desc="You are an office's help desk. Look each answer up, and never guess.",
        tools=[notes, stock, order],
        output_type=Reply,
        approve=approve,
        max_react_rounds=6,
        timeout=300,  # query_database asks the model to write SQL, which may be slow
        verbose=False,
    )


def ask_before_ordering(tool: str, arguments: dict[str, Any]) -> bool:
    """Let every look-up run, and ask in the terminal about an order."""
    if tool != "order":
        return True
    try:
        return input(f"Order {arguments!r}? [y/N] ").strip().lower() in ("y", "yes")
    except EOFError:  # nobody is there to say yes
        return False


# This one is for the reactloop command, which does the asking itself: ask, chat and web ask you
# before a tool that acts, and eval declines it. In your own code, call make_agent with an approve.
agent = make_agent(approve=None)


def main() -> None:
    """Answer the question of the command line, and show the progress."""
    question = " ".join(sys.argv[1:]) or "How many days of leave do I get?"
    helpdesk = make_agent(approve=ask_before_ordering)
    for event in helpdesk.stream(question):
        if event.kind == "call":
            show([[("Using", event.text)]])
        elif event.answer is not None:
            reply = event.answer.output or Reply(answer=event.answer.text)
            show([[("Answer", reply.answer), ("Source", reply.source or "none")]])


if __name__ == "__main__":
    with plain_errors():
        main()
