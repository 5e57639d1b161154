"""The chat page without a browser: a tab is played by sending what chat.js would send."""

import json
import re
import threading

from pages import texts, until
from pydantic import BaseModel

from reactloop import ReActAgent, ScriptedModel, register_tool
from reactloop.page.chat import ChatPage


def order_of(item):
    return {"tool_name": "order_item", "arguments": {"item": item}}


class Tab:
    def __init__(self, page, browser=""):
        self.page, self.browser = page, browser
        self.send()

    def send(self, action="", **details):
        update = {"tab": str(id(self)), "browser": self.browser, "action": action, **details}
        answer = self.page.update(json.dumps(update).encode())
        self.browser, self.html = answer["browser"], answer["html"]
        return answer

    def approval(self):
        """Wait for a call to decide on, and return its id."""
        return until(lambda: re.search(r'data-approval="(\w+)"', self.send()["html"]))[1]

    def status(self):
        return texts(self.send()["html"], "//*[@id='status']")[0]

    def log(self):
        """Return what is in sight once the turn has ended, without the folded steps."""
        until(lambda: not self.send()["is_busy"])
        return " ".join(texts(self.html, "//main//*[self::p or self::dt][not(ancestor::details)]"))


class Shop(Tab):
    def __init__(self, *script, **options):
        self.orders, self.may_return = [], threading.Event()
        self.may_return.set()

        @register_tool(acts=True)
        def order_item(item: str) -> str:
            """Order an item."""
            self.orders.append(item)
            self.may_return.wait(120)
            return "Ordered."

        super().__init__(ChatPage(ReActAgent(tools=[order_item], **options), ScriptedModel(script)))
        assert self.send("send", question="Please.")["is_done"]


def test_an_approval_belongs_to_the_call_that_was_shown():
    shop = Shop(order_of("pen"), order_of("car"), "Done.")
    first = shop.approval()
    shop.send("allow", approval=first)
    second = shop.approval()
    shop.send("allow", approval=first)
    assert shop.approval() == second
    shop.send("decline", approval=second)
    log = shop.log()
    assert shop.orders == ["pen"]
    assert 'You allowed: order_item({"item": "pen"})' in log
    assert 'You declined: order_item({"item": "car"})' in log


def test_another_browser_neither_sees_a_conversation_nor_decides_in_it():
    shop = Shop(order_of("pen"), "Done.")
    approval, stranger = shop.approval(), Tab(shop.page)
    stranger.send("allow", approval=approval)
    stranger.send("stop")
    assert "Please." not in stranger.log()
    assert shop.approval() == approval
    Tab(shop.page, shop.browser).send("allow", approval=approval)
    assert "Done." in shop.log()


def test_a_call_that_may_have_acted_is_not_shown_as_merely_stopped():
    shop = Shop(order_of("pen"), "Done.")
    shop.may_return.clear()
    shop.send("allow", approval=shop.approval())
    until(lambda: shop.orders)
    assert "order_item is running" in shop.status()
    shop.send("stop")
    log = shop.log()
    shop.may_return.set()
    assert "may still have acted" in log
    assert "You stopped this turn." in log


def test_stop_before_allow_says_that_nothing_ran():
    shop = Shop(order_of("pen"), "Done.")
    approval = shop.approval()
    shop.page.leave("another tab")
    assert shop.approval() == approval
    shop.send("stop")
    shop.send("allow", approval=approval)
    assert "not run" in shop.log()
    assert "acted" not in shop.log()
    assert shop.orders == []


def test_a_request_during_a_turn_is_refused_in_words_and_an_empty_question_is_ignored():
    shop = Shop(order_of("pen"))
    shop.approval()
    assert not shop.send("send", question="More.")["is_done"]
    assert not shop.send("new")["is_done"]
    assert "still at work" in shop.status()
    shop.send("stop")
    shop.send("send", question="  ")
    shop.log()
    assert texts(shop.html, "//*[@class='asked']") == ["Please."]


def test_a_new_conversation_makes_the_agent_forget(endpoint):
    endpoint.plays("Hello.")
    tab = Tab(ChatPage(ReActAgent(), None))
    for action, question in [("send", "First."), ("new", ""), ("send", "Second.")]:
        tab.send(action, question=question)
        log = tab.log()
    assert log == "Second. Hello."
    assert "First." not in str(endpoint.bodies[-1])


def test_a_number_without_a_source_is_pointed_out_beside_the_answer():
    assert Shop("It costs 731 euros.").log().count("731") == 2
    assert Shop("It is free.").log() == "Please. It is free."


def test_a_typed_answer_is_shown_as_its_fields():
    class Reply(BaseModel):
        answer: str
        sources: list[str]
        sure: bool

    reply = r'{"answer": "caf\u00e9 \"<b>\"", "sources": ["a.md"], "sure": false}'
    log = Shop(reply, output_type=Reply).log()
    assert log == 'Please. answer café "<b>" sources a.md sure no'


def test_an_error_stays_in_the_log_without_the_key(monkeypatch):
    key = "sk-secret-0123456789"

    def broken(messages):
        raise RuntimeError(f"no luck with {key}")

    monkeypatch.setenv("OPENAI_API_KEY", key)
    tab = Tab(ChatPage(ReActAgent(), broken))
    for question in ("One.", "Two."):
        tab.send("send", question=question)
        log = tab.log()
    assert log.count("no luck with") == 2
    assert key not in tab.html
