"""The chat page's Gradio components, and what each of them does to the conversation."""

import asyncio
import copy
import secrets
from collections.abc import AsyncIterator
from typing import Any

import gradio as gr
from fastapi import FastAPI

from reactloop.models import LLM
from reactloop.page.chat import view
from reactloop.page.chat.conversation import Conversation
from reactloop.page.markup import escape, static_file
from reactloop.structured.loop import ReActAgent

REDRAW_SECONDS = 0.15
RESTARTED = "The server was restarted, so this is a new conversation."
# Gradio reloads the page after a lost connection. This keeps a question that was not yet sent.
# It reads the box as the page is left, since Gradio's own change event may come too late.
KEEP_QUESTION = """(text) => {
    addEventListener("pagehide", () => {
        const box = document.querySelector("#asking textarea");
        if (box) sessionStorage.setItem("reactloop-question", box.value);
    });
    return text || sessionStorage.getItem("reactloop-question") || "";
}"""


class ChatServer:
    """Keeps a Conversation for each browser. Its methods are the page's event handlers."""

    def __init__(self, agent: ReActAgent, llm: LLM) -> None:
        self.agent = copy.copy(agent)  # the user's own agent keeps its options
        self.agent.llm_model = llm or agent.llm_model
        self.agent.verbose = False
        self.conversations: dict[str, Conversation] = {}

    def conversation_of(self, browser_id: str) -> Conversation:
        """Return a browser's conversation. An id that is unknown comes from before a restart."""
        return self.conversations.setdefault(browser_id, Conversation(self.agent, RESTARTED))

    def open(self, browser_id: str | None) -> list[Any]:
        """Give a new browser an id, and then enable the question box and Send."""
        if not browser_id:
            browser_id = secrets.token_hex(16)
            self.conversations[browser_id] = Conversation(self.agent)
        return [
            browser_id,
            gr.update(interactive=True, autofocus=True),
            gr.update(interactive=True),
        ]

    def send(self, browser_id: str, question: str, request: gr.Request) -> Any:
        """Send a question, and empty its box. A question that is refused stays in the box."""
        is_sent = self.conversation_of(browser_id).send(question, request.session_hash)
        return "" if is_sent else gr.skip()

    def allow(self, browser_id: str, approval_id: str) -> None:
        """Allow the call that the page shows."""
        self.conversation_of(browser_id).decide(approval_id, True)

    def decline(self, browser_id: str, approval_id: str) -> None:
        """Decline the call that the page shows."""
        self.conversation_of(browser_id).decide(approval_id, False)

    def stop(self, browser_id: str) -> None:
        """Stop the running turn."""
        self.conversation_of(browser_id).stop()

    def start_again(self, browser_id: str) -> None:
        """Begin a new conversation."""
        self.conversation_of(browser_id).start_again()

    def close_tab(self, request: gr.Request) -> None:
        """Stop any turn that a closed tab started."""
        for conversation in list(self.conversations.values()):
            conversation.close_tab(request.session_hash)

    async def follow(self, browser_id: str) -> AsyncIterator[list[Any]]:
        """Draw the whole page, and again at each change until the agent is at rest."""
        conversation = self.conversation_of(browser_id)
        shown = None
        while True:
            is_busy = conversation.is_busy  # asked first, so that the last state is never missed
            approval = conversation.waiting_approval()
            drawn = [
                view.messages(conversation),
                view.status(conversation),
                gr.update(visible=approval is not None),
                view.approval_request(approval) if approval else "",
                approval.id if approval else "",
            ]
            if drawn != shown:
                shown = drawn
                yield copy.deepcopy(drawn)  # Gradio changes what it is given
            if not is_busy:
                return
            await asyncio.sleep(REDRAW_SECONDS)


def build_page(server: ChatServer) -> gr.Blocks:
    """Lay the page out, and connect its events to the server's methods."""
    name = server.agent.name
    title = "Chat with your agent" if name == "agent" else f"Chat with {name}"
    with gr.Blocks(title=title, analytics_enabled=False, fill_height=True) as page:
        # With a fixed key and secret, the browser can still read its id after a restart.
        browser_id = gr.BrowserState(None, storage_key="reactloop-chat", secret="reactloop")
        approval_id = gr.Textbox(visible=False)
        with gr.Row(elem_id="top"):
            gr.HTML(f"<h1>{escape(title)}</h1>")
            new_button = gr.Button("New conversation", size="sm", scale=0)
        log = gr.Chatbot(
            elem_id="log",
            show_label=False,
            height=None,
            scale=1,
            buttons=[],
            placeholder="Ask a question below. Tools marked as acting need your approval.",
            render_markdown=False,  # view.py escapes all text, and Markdown would undo that
            latex_delimiters=[],
        )
        with gr.Row(visible=False, elem_id="approval") as approval_row:
            approval_text = gr.HTML(scale=1)
            allow_button = gr.Button("Allow", variant="primary", scale=0, min_width=100)
            decline_button = gr.Button("Decline", scale=0, min_width=100)
        status = gr.HTML(elem_id="status")
        with gr.Row(elem_id="asking"):
            question = gr.Textbox(
                label="Question",
                show_label=False,
                placeholder="Type a question, and press Enter",
                interactive=False,
                max_lines=6,
            )
            send_button = gr.Button(
                "Send", variant="primary", interactive=False, scale=0, min_width=90
            )
            stop_button = gr.Button("Stop", scale=0, min_width=90)

        quiet: dict[str, Any] = {"show_progress": "hidden"}
        opened = page.load(server.open, browser_id, [browser_id, question, send_button], **quiet)
        submits = [send_button.click, question.submit]
        sent = gr.on(submits, server.send, [browser_id, question], question, **quiet)
        emptied = new_button.click(server.start_again, browser_id, **quiet)
        # Only `follow` draws, so that no handler can put an older picture over a newer one.
        drawn = [log, status, approval_row, approval_text, approval_id]
        for event in (opened, sent, emptied):
            event.then(server.follow, browser_id, drawn, trigger_mode="multiple", **quiet)
        allow_button.click(server.allow, [browser_id, approval_id], **quiet)
        decline_button.click(server.decline, [browser_id, approval_id], **quiet)
        stop_button.click(server.stop, browser_id, **quiet)
        page.unload(server.close_tab)
        page.load(None, question, question, js=KEEP_QUESTION)
    return page.queue(default_concurrency_limit=None)


def chat_app(agent: ReActAgent, llm: LLM) -> FastAPI:
    """Return the chat page as a web app."""
    theme = gr.themes.Default(
        primary_hue="blue", font=["system-ui", "sans-serif"], font_mono=["monospace"]
    ).set(button_primary_background_fill="*primary_700")
    app: FastAPI = gr.mount_gradio_app(
        FastAPI(openapi_url=None),
        build_page(ChatServer(agent, llm)),
        path="",
        theme=theme,
        head=f"<style>{static_file('text.css')}{static_file('chat.css')}</style>",
        footer_links=[],
        show_error=False,
        run_history=False,
        ssr_mode=False,
        mcp_server=False,
        pwa=False,
        enable_monitoring=False,
    )
    return app
