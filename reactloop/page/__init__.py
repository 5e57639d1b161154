"""The lab in a browser. Gradio is imported only when the page is asked for."""

import os
import time
from importlib.util import find_spec
from typing import Any

from reactloop.base.errors import InputError, missing_extra
from reactloop.course.loading import load, own_agent
from reactloop.models import LLM
from reactloop.run.screens import emit, in_notebook


def web(port: int | None = None, *, model: LLM = None, agent: Any = None, wait: bool = True) -> str:
    """Open the lab, or a chat with `agent`: a ReActAgent, or "FILE:NAME". Returns the address.

    In a notebook the page is shown in the cell. Elsewhere this waits for Ctrl-C, if told to `wait`.
    """
    if not find_spec("gradio"):
        raise InputError(missing_extra("web"))
    os.environ.update(GRADIO_ANALYTICS_ENABLED="False", HF_HUB_DISABLE_TELEMETRY="1")
    from reactloop.page import hosting, lab_page, talk_page

    if agent is None:
        page = lab_page.build(load("agent"), model)
    else:
        page = talk_page.build(own_agent(agent) if isinstance(agent, str) else agent, model)
    address = hosting.launch(page, port)
    emit(f"The page is at {address}")
    while wait and not in_notebook():
        time.sleep(1)
    return address
