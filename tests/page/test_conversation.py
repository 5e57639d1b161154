"""The chat page's conversation and its log, without a browser."""

import threading

from pages import plain, until
from pydantic import BaseModel

from reactloop import ReActAgent, ScriptedModel, register_tool
from reactloop.page.chat import view
from reactloop.page.chat.conversation import Conversation


def order_of(item):
    return {"tool_name": "order_item", "arguments": {"item": item}}


class Shop:
    def __init__(self, *script, **options):
        self.orders, self.may_return = [], threading.Event()
        self.may_return.set()

        @register_tool(acts=True)
        def order_item(item: str) -> str:
            """Order an item."""
            self.orders.append(item)
            self.may_return.wait(120)
            return "Ordered."

        model = ScriptedModel(script)
        self.chat = Conversation(
            ReActAgent(tools=[order_item], llm_model=model, verbose=False, **options)
        )
        assert self.chat.send("Please.", "tab")

    def log(self):
        """Return what is in sight once the turn has ended, without the folded steps."""
        until(lambda: not self.chat.is_busy)
        return plain(m["content"] for m in view.messages(self.chat) if "metadata" not in m)


def test_an_approval_belongs_to_the_call_that_was_shown():
    shop = Shop(order_of("pen"), order_of("car"), "Done.")
    first = until(shop.chat.waiting_approval)
    shop.chat.decide(first.id, True)
    second = until(shop.chat.waiting_approval)
    shop.chat.decide(first.id, True)
    assert shop.chat.waiting_approval() is second
    shop.chat.decide(second.id, False)
    log = shop.log()
    assert shop.orders == ["pen"]
    assert f"You allowed: {first.call}" in log
    assert f"You declined: {second.call}" in log


def test_a_call_that_may_have_acted_is_not_shown_as_merely_stopped():
    shop = Shop(order_of("pen"), "Done.")
    shop.may_return.clear()
    shop.chat.decide(until(shop.chat.waiting_approval).id, True)
    until(lambda: shop.orders)
    assert "order_item is running" in view.status(shop.chat)
    shop.chat.stop()
    log = shop.log()
    shop.may_return.set()
    assert "may still have acted" in log
    assert "You stopped this turn." in log


def test_stop_before_allow_says_that_nothing_ran():
    shop = Shop(order_of("pen"), "Done.")
    approval = until(shop.chat.waiting_approval)
    shop.chat.close_tab("another tab")
    assert shop.chat.waiting_approval() is approval
    shop.chat.stop()
    shop.chat.decide(approval.id, True)
    assert "not run" in shop.log()
    assert "acted" not in shop.log()
    assert shop.orders == []


def test_a_question_during_a_turn_is_refused_in_words_and_an_empty_one_is_ignored():
    shop = Shop(order_of("pen"))
    until(shop.chat.waiting_approval)
    assert not shop.chat.send("More.", "tab")
    assert "still at work" in view.status(shop.chat)
    shop.chat.stop()
    assert not shop.chat.send("  ", "tab")
    assert len(shop.chat.turns) == 1


def test_a_typed_answer_is_shown_as_its_fields():
    class Reply(BaseModel):
        answer: str
        sources: list[str]

    log = Shop(r'{"answer": "caf\u00e9 \"<b>\"", "sources": ["a.md"]}', output_type=Reply).log()
    assert 'café "<b>"' in log
    assert "a.md" in log
    assert not set("{[") & set(log)


def test_an_error_stays_in_the_log_without_the_key(monkeypatch):
    key = "sk-secret-0123456789"

    def broken(messages):
        raise RuntimeError(f"no luck with {key}")

    monkeypatch.setenv("OPENAI_API_KEY", key)
    chat = Conversation(ReActAgent(llm_model=broken, verbose=False))
    for question in ("One.", "Two."):
        assert chat.send(question, "tab")
        until(lambda: not chat.is_busy)
    log = str(view.messages(chat))
    assert log.count("no luck with") == 2
    assert key not in log
