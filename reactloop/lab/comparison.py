"""The comparison of two Setups, as the lab's page asks for it."""

from typing import Any

from reactloop.lab import evaluation
from reactloop.lab.differences import Side


class Comparison(evaluation.Comparison):
    """A comparison whose sides are Setups, under their labels."""

    def __init__(self, agent: Any, questions: Any, sides: dict[str, Any], **options: Any) -> None:
        first, second = (Side(label, one.prompt, one.tools) for label, one in sides.items())
        super().__init__(agent, questions, first, second, **options)
        for name, side in self.sides.items():
            self.options[name]["tools"] = side.tools
