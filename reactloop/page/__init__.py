"""The two pages in a browser: the lab, and a chat with the user's own agent."""

import os
import time
from importlib.util import find_spec

from reactloop.base.errors import InputError, missing_extra
from reactloop.course.loading import own_agent
from reactloop.models import LLM
from reactloop.run.screens import in_notebook
from reactloop.structured.loop import ReActAgent

GRADIO_SETTINGS = {
    "GRADIO_ANALYTICS_ENABLED": "False",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    # Otherwise Gradio loads pandas, and works out statistics after every event.
    "GRADIO_ANALYTICS_CACHE_FREQUENCY": "1000000000",
}


def web(
    port: int | None = None,
    *,
    model: LLM = None,
    agent: ReActAgent | str | None = None,
    wait: bool = True,
) -> str:
    """Open the lab, or a chat with `agent` (a ReActAgent, or "FILE:NAME"). Return the address.

    In a notebook the page is shown in the cell. Elsewhere this waits for Ctrl-C, if told to `wait`.
    """
    if not find_spec("gradio"):
        raise InputError(missing_extra("web"))
    from reactloop.page import hosting  # these imports need the extra

    if agent is None:
        from reactloop.page.lab.app import lab_app

        app = lab_app(model)
    else:
        os.environ.update(GRADIO_SETTINGS)
        from reactloop.page.chat.app import chat_app

        app = chat_app(own_agent(agent) if isinstance(agent, str) else agent, model)

    port = hosting.serve(app, port)
    hosting.show(port)
    while wait and not in_notebook():
        time.sleep(1)
    return hosting.address_of(port)
