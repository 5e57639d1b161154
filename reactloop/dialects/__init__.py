"""Other spellings of a reply, respelled as prompt.md teaches it. Start reading at respelling.py."""

from reactloop.dialects.arguments import unescape
from reactloop.dialects.reading import Tidied
from reactloop.dialects.respelling import running_on, tidy

__all__ = ["Tidied", "running_on", "tidy", "unescape"]
