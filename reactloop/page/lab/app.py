"""The web server of the lab's page: it sends the page, and then answers the page's requests."""

import hashlib
import json
import threading
from pathlib import Path

from pydantic import BaseModel, ValidationError
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route

from reactloop.models import LLM
from reactloop.page.lab.draft import Draft
from reactloop.page.lab.state import Action, Lab, PageState
from reactloop.page.lab.view import draw
from reactloop.page.markup import static_file


class Update(BaseModel):
    """What a tab sends, each time that it wants to be drawn."""

    tab: str
    draft: Draft
    action: Action | None = None
    versions: dict[str, str] = {}  # of the regions that it shows, so that none is sent twice


def digest(value: object) -> str:
    """Return a short fingerprint of plain data."""
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16]


class LabServer:
    """Keeps a PageState for each tab. A tab that it does not know, as after a restart, gets one."""

    def __init__(self, llm: LLM) -> None:
        self.lab = Lab(llm)
        self.tabs: dict[str, PageState] = {}
        self.lock = threading.Lock()

    def answer(self, update: Update) -> dict[str, object]:
        """Apply a tab's update, and return the draft and the regions that have changed."""
        with self.lock:
            state = self.tabs.get(update.tab)
            if state is None:
                state = self.tabs[update.tab] = PageState(self.lab, update.draft)
            else:
                state.take(update.draft)
            if update.action:
                state.press(update.action)
            is_busy = state.is_busy  # asked first, so that a run's last state is never missed
            regions = draw(state)
            draft = state.draft.model_dump()
        versions = {name: digest(blocks) for name, blocks in regions.items()}
        changed = {
            name: blocks
            for name, blocks in regions.items()
            if versions[name] != update.versions.get(name)
        }
        return {"draft": draft, "regions": changed, "versions": versions, "is_busy": is_busy}

    async def on_update(self, request: Request) -> Response:
        """Answer a tab's request."""
        try:
            update = Update.model_validate_json(await request.body())
        except ValidationError:
            return PlainTextResponse("The server cannot read this request. Reload the page.", 400)
        answer = await run_in_threadpool(self.answer, update)
        return Response(json.dumps(answer), media_type="application/json")

    async def on_leave(self, request: Request) -> Response:
        """End the run of a tab that is closing. The request holds only the tab's id."""
        state = self.tabs.get((await request.body()).decode(errors="replace"))
        if state:
            state.columns.stop()
        return Response()

    def on_page(self, request: Request) -> Response:
        """Send the empty page. It names the folder, since the browser keeps a draft for each."""
        page = static_file("lab.html").replace("{folder}", digest(str(Path.cwd())))
        for name in ("text.css", "lab.css", "lab.js"):
            page = page.replace("{" + name + "}", static_file(name))
        return HTMLResponse(page)

    def on_report(self, request: Request) -> Response:
        """Send the report of the last measurement."""
        measurement = self.lab.measurement
        file = measurement.report_file if measurement else None
        if file is None or not file.is_file():
            return PlainTextResponse("There is no report. Press Measure to make one.", 404)
        headers = {"Content-Disposition": 'attachment; filename="report.html"'}
        return HTMLResponse(file.read_bytes(), headers=headers)


def lab_app(llm: LLM) -> Starlette:
    """Return the lab's page as a web app."""
    server = LabServer(llm)
    routes = [
        Route("/", server.on_page),
        Route("/update", server.on_update, methods=["POST"]),
        Route("/leave", server.on_leave, methods=["POST"]),
        Route("/report.html", server.on_report),
    ]
    return Starlette(routes=routes)
