"""A chat page for a user's own ReActAgent, with a conversation for each browser."""

import copy
import secrets
from collections.abc import Iterator
from html import escape
from typing import Any

import gradio as gr

from reactloop.base import threads
from reactloop.models import LLM
from reactloop.page import traces
from reactloop.page.visits import Visit, waiting_for
from reactloop.run import display
from reactloop.run.approvals import confirming
from reactloop.run.events import Event
from reactloop.structured.loop import ReActAgent


class Talk(Visit):
    def __init__(self, agent: ReActAgent, llm: LLM) -> None:
        self.agent, self.session = copy.copy(agent), secrets.token_hex(16)
        self.agent.llm_model, self.agent.verbose = llm or agent.llm_model, False
        self.agent.approve = confirming(agent.approve, self.confirm)
        self.waiting = waiting_for(self.agent.llm_model)
        self.lines: list[display.Line] = []
        self.asking: threads.Work | None = None

    def confirm(self, call: str) -> bool:
        self.lines.append(("Asks to run", call))
        self.asking = threads.Work(None)
        try:
            return threads.result_of(self.asking) is True
        finally:
            self.asking = None

    def decide(self, is_allowed: bool) -> None:
        if self.asking and not self.asking.future.done():
            self.asking.future.set_result(is_allowed)

    def hear(self, event: Event) -> None:
        if not threads.is_cancelled() and event.kind != "start":
            self.lines += display.lines_of(event)

    def say(self, question: str) -> Iterator[list[Any]]:
        self.lines.append(("You", question))
        asked = len(self.lines)
        for status, log, is_asking in self.follow(
            lambda: self.agent.run(question, session=self.session, listener=self.hear),
            lambda: "Allow that call?" if self.asking else self.waiting(len(self.lines) > asked),
            lambda: [traces.lines(list(self.lines)), bool(self.asking)],
        ):
            yield [escape(status), log, gr.Row(visible=is_asking)]

    def end(self) -> None:
        self.stop()
        self.agent.forget(self.session)


def build(agent: ReActAgent, llm: LLM) -> gr.Blocks:
    with gr.Blocks(title=agent.name, analytics_enabled=False) as page:
        talk = gr.State(delete_callback=lambda talk: talk and talk.end())
        log, status = gr.HTML(elem_id="log"), gr.HTML(elem_id="status")
        with gr.Row(visible=False) as asking:
            allowing, declining = gr.Button("Allow"), gr.Button("Decline")
        with gr.Row(equal_height=True):
            question = gr.Textbox(label="Question", scale=6, interactive=False)
            sending, stopping = gr.Button("Send", variant="primary"), gr.Button("Stop")

        quiet = dict[str, Any](show_progress="hidden")
        page.load(lambda: [Talk(agent, llm), gr.Textbox(interactive=True)], None, [talk, question])
        sent = [sending.click, question.submit]
        gr.on(sent, Talk.say, [talk, question], [status, log, asking], **quiet)
        allowing.click(lambda talk: talk.decide(True), talk, **quiet)
        declining.click(lambda talk: talk.decide(False), talk, **quiet)
        stopping.click(Talk.stop, talk, **quiet)
    built: gr.Blocks = page
    return built
