"""What real life adds to prompt.md, tools.py and agent.py, and the course's later chapters.

The core is imported at once. A later chapter is imported when one of its names is first used,
so that `import agent` loads only what the lesson needs.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from reactloop.base.errors import InputError, ModelError
from reactloop.base.settings import VERSION as __version__
from reactloop.models import LLM, load_model
from reactloop.run.answer import Answer, Step, load_run
from reactloop.run.approvals import Approve
from reactloop.run.display import plain_errors, show
from reactloop.run.recorder import OnStep, Run, Tools
from reactloop.run.tool import register_tool
from reactloop.run.trace import Event

# The module that holds each name of the later chapters.
_LATER_CHAPTERS = {
    "check": "reactloop.course.health",
    "new": "reactloop.course.scaffold",
    "ablate": "reactloop.lab.evaluation",
    "evaluate": "reactloop.lab.evaluation",
    "fork": "reactloop.lab.forking",
    "replay": "reactloop.lab.recordings",
    "mcp_tools": "reactloop.mcp.client",
    "Memory": "reactloop.memory.store",
    "ScriptedModel": "reactloop.models.functions",
    "set_up_openai": "reactloop.models.choosing",
    "database_tool": "reactloop.sql.database",
    "ReActAgent": "reactloop.structured.loop",
    "LLMResponse": "reactloop.structured.responses",
    "LLMState": "reactloop.structured.responses",
    "documents_tool": "reactloop.documents.search",
    "web": "reactloop.page",
}

if TYPE_CHECKING:  # Editors and mypy read these imports. Python skips them.
    from reactloop.course.health import check
    from reactloop.course.scaffold import new
    from reactloop.documents.search import documents_tool
    from reactloop.lab.evaluation import ablate, evaluate
    from reactloop.lab.forking import fork
    from reactloop.lab.recordings import replay
    from reactloop.mcp.client import mcp_tools
    from reactloop.memory.store import Memory
    from reactloop.models.choosing import set_up_openai
    from reactloop.models.functions import ScriptedModel
    from reactloop.page import web
    from reactloop.sql.database import database_tool
    from reactloop.structured.loop import ReActAgent
    from reactloop.structured.responses import LLMResponse, LLMState
else:

    def __getattr__(name: str) -> object:
        """Import a later chapter's name. Python calls this for a name that the module lacks."""
        if name not in _LATER_CHAPTERS:
            raise AttributeError(f"module 'reactloop' has no attribute {name!r}")
        return getattr(import_module(_LATER_CHAPTERS[name]), name)

    def __dir__() -> list[str]:
        """List the later chapters' names too, so that a notebook can complete them."""
        return sorted([*globals(), *_LATER_CHAPTERS])


__all__ = [
    "LLM",
    "Answer",
    "Approve",
    "Event",
    "InputError",
    "LLMResponse",
    "LLMState",
    "Memory",
    "ModelError",
    "OnStep",
    "ReActAgent",
    "Run",
    "ScriptedModel",
    "Step",
    "Tools",
    "__version__",
    "ablate",
    "check",
    "database_tool",
    "documents_tool",
    "evaluate",
    "fork",
    "load_model",
    "load_run",
    "mcp_tools",
    "new",
    "plain_errors",
    "register_tool",
    "replay",
    "set_up_openai",
    "show",
    "web",
]
