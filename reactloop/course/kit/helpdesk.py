"""Exercise 11: a help desk for a made-up office, which answers from its notes and its stock list.

python helpdesk.py "How many days of leave do I get?"
reactloop chat --agent helpdesk.py:agent
reactloop eval office/questions.csv --agent helpdesk.py:agent
"""

import sys
from pathlib import Path

from pydantic import BaseModel, Field

from reactloop import ReActAgent, database_tool, documents_tool, plain_errors, register_tool

OFFICE = Path(__file__).with_name("office")


class Reply(BaseModel):
    answer: str
    source: str = Field(pattern=r"\.(md|csv)$", description="The file that you looked in")


@register_tool(acts=True)
def order(item: str, quantity: int) -> str:
    """Order more of an item, if the user asks for that."""
    with open("orders.txt", "a", encoding="utf-8") as orders:
        print(quantity, item, file=orders)
    return f"Ordered {quantity} of {item}."


agent = ReActAgent(
    desc="Use search_documents for the office's rules, on leave, expenses and the building. "
    "Use query_database for its supplies: stock.csv has each item's quantity and shelf.",
    tools=[documents_tool(OFFICE / "notes"), database_tool(OFFICE / "stock.csv"), order],
    output_type=Reply,
    max_react_rounds=6,
    timeout=300,  # query_database asks the model, which may be slow
    verbose=False,
)

if __name__ == "__main__":
    with plain_errors():
        for event in agent.stream(" ".join(sys.argv[1:]) or "How many days of leave do I get?"):
            if event.kind == "call":
                print(f"(using {event.text})")
            elif event.answer is not None:
                print(repr(event.answer.output or event.answer))
