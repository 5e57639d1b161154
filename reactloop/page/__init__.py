"""The two pages in a browser: the lab, and a chat with the user's own agent."""

import time

from reactloop.course.loading import own_agent
from reactloop.models import LLM
from reactloop.page import server
from reactloop.page.chat import ChatPage
from reactloop.page.lab import LabPage
from reactloop.run.screens import in_notebook
from reactloop.structured.loop import ReActAgent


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
    if isinstance(agent, str):
        agent = own_agent(agent)
    port = server.serve(LabPage(model) if agent is None else ChatPage(agent, model), port)
    server.show(port)
    while wait and not in_notebook():
        time.sleep(1)
    return server.address_of(port)
