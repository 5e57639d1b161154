"""What real life adds to prompt.md, tools.py and agent.py, and the course's later parts."""

from reactloop.base.errors import InputError, ModelError
from reactloop.base.settings import VERSION as __version__
from reactloop.calls.registry import register_tool
from reactloop.course.health import check
from reactloop.course.scaffold import new
from reactloop.lab.ablation import ablate
from reactloop.lab.evaluation import evaluate
from reactloop.lab.replaying import fork, replay
from reactloop.mcp.client import mcp_tools
from reactloop.memory.store import Memory
from reactloop.models import LLM, load_model
from reactloop.models.functions import ScriptedModel
from reactloop.models.plain_openai import set_up_openai
from reactloop.run.answer import Answer, Step, load_run
from reactloop.run.display import plain_errors, show
from reactloop.run.events import Event
from reactloop.run.family import Approve
from reactloop.run.recorder import OnStep, Run, Tools
from reactloop.sql.database import database_tool
from reactloop.structured.loop import ReActAgent
from reactloop.structured.responses import LLMResponse, LLMState
from reactloop.toolbox.documents import documents_tool
from reactloop.web import web

__all__ = [
    "LLM", "Answer", "Approve", "Event", "InputError", "LLMResponse", "LLMState", "Memory",
    "ModelError", "OnStep", "ReActAgent", "Run", "ScriptedModel", "Step", "Tools", "__version__",
    "ablate", "check", "database_tool", "documents_tool", "evaluate", "fork", "load_model",
    "load_run", "mcp_tools", "new", "plain_errors", "register_tool", "replay",
    "set_up_openai", "show", "web",
]  # fmt: skip
