"""Asking the person at the terminal before a tool acts."""

import json
from typing import Any

from reactloop.run.screens import choose


def confirm_in_terminal(name: str, arguments: dict[str, Any]) -> bool:
    """Show a call, and return whether the person allows it. With nobody there, it is declined."""
    call = f"{name}({json.dumps(arguments, ensure_ascii=False, default=str)})"
    choose().line("Asks to run", call)
    try:
        return input("Allow it? [y/N] ").strip().lower() in ("y", "yes")
    except EOFError:
        return False
