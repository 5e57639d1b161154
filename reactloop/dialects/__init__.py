"""Reading a model's reply, also when it is not written as prompt.md teaches.

A reply's "move" is its first Action or Final Answer. A reply that is in doubt has no move, and
the model is asked again. Start at `tidy`, in respelling.py.

    respelling.py    tidy() and running_on(), which agent.py calls
    packaging.py     private thinking and end tokens, which stand around a reply
    moves.py         the one pass that finds the move; agent.py's own patterns come first
    labels.py        "Action:" and the other labels, in any style or language
    calls.py         the five shapes of a call: f(x), f[x], f: x, Action Input and JSON
    arguments.py     an argument's quotes, brackets, fence or keyword
    answers.py       where a Final Answer ends
    json_calls.py    calls that are written as JSON, which ReActAgent reads too
"""

from reactloop.dialects.arguments import unescape
from reactloop.dialects.respelling import Tidied, running_on, tidy

__all__ = ["Tidied", "running_on", "tidy", "unescape"]
