"""A second model call judges whether the rows of a query answer the question."""

import re

from reactloop.base.errors import ModelError
from reactloop.base.messages import Message
from reactloop.base.notes import note, report_outage
from reactloop.base.text import shorten
from reactloop.dialects.packaging import without_thinking
from reactloop.models.protocol import Model
from reactloop.sql.asking import ask
from reactloop.sql.readonly import Rows
from reactloop.sql.results import format_rows

# Without examples, a small model doubts everything, at length.
JUDGE: list[Message] = [
    {"role": "system", "content": "Do the rows plausibly answer the question? YES, or NO and why."},
    {
        "role": "user",
        "content": "Longest river?\nSELECT name FROM river ORDER BY km DESC\nname\nNile",
    },
    {"role": "assistant", "content": "YES"},
    {"role": "user", "content": "Who wrote Emma?\nSELECT year FROM book WHERE id = 1\nyear\n1815"},
    {"role": "assistant", "content": "NO, that is a year and not a person."},
    {"role": "user", "content": "How many lakes?\nSELECT count(*) FROM lake\ncount(*)\n12"},
    {"role": "assistant", "content": "YES"},
]
# "YES" and "Answer: yes" match, but "Yes, but one is missing" does not.
CLEAR_YES = re.compile(
    r"\W*+(?:(?:answer|verdict|plausible)\W++)?(?:yes|true|oui|ja|sí)\b"
    r"(?!.*\b(?:no|not|but|however)\b)",
    re.IGNORECASE | re.DOTALL,
)


def doubt_about(question: str, sql: str, rows: Rows, model: Model) -> str:
    """Return the model's doubt about the rows, or "" if it clearly accepts them."""
    first_rows = format_rows(rows, model.observation_chars // 8, aligned=False)
    request = {"role": "user", "content": f"{question}\n{sql}\n{first_rows}"}
    try:
        verdict = without_thinking(ask(model, [*JUDGE, request]))
    except ModelError as failure:
        report_outage(str(failure))
        verdict = f"Not checked: {failure}"
    if CLEAR_YES.match(verdict):
        return ""
    note("doubt", "the check is not sure that the rows answer the question")
    return shorten(verdict, 200) or "the check gave no verdict."
