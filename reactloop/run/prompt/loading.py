"""FORWARD"""

from reactloop.run.prompt import MAX_PROMPT_CHARS as MAX_PROMPT_CHARS
