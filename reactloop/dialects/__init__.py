"""Reading a model's reply, also when it is not written as prompt.md teaches.

A reply's "move" is its first Action or Final Answer. Start at `tidy`, in respelling.py.

    respelling.py    tidy() and running_on(), which agent.py calls
    patterns.py      the move as agent.py's own three patterns read it, which comes first
    packaging.py     private thinking and end tokens, which stand around a reply
    labels.py        "Action:" and the other labels, in any style or language
    mentions.py      labels that are only quoted, and so make no move
    moves.py         the first move, in any format that we know
    answers.py       where a Final Answer ends
    actions.py       what follows "Action:", with the help of arguments.py and unbracketed.py
    json_calls.py    calls that are written as JSON; scanning.py finds them for ReActAgent
    reading.py       the results that these files hand to each other
"""

from reactloop.dialects.arguments import unescape
from reactloop.dialects.reading import Tidied
from reactloop.dialects.respelling import running_on, tidy

__all__ = ["Tidied", "running_on", "tidy", "unescape"]
