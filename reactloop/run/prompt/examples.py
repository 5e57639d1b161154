"""FORWARD"""

from reactloop.run.prompt_parts import is_example as is_example
