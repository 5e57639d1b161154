"""The page in a real browser. The model is a scripted server."""

import os
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest
import requests
from loopback import act, failure, free_port, native, save
from playwright.sync_api import expect, sync_playwright

import reactloop

HOSTILE = "<img src=http://127.0.0.1:1/x onerror=alert(1)> ${7*7} {{x}} `y`"
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser(need):
    flags = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=need("chromium"), args=flags)


@contextmanager
def served(*options):
    reactloop.new(".")
    command = [sys.executable, "-m", "reactloop", "web", "--port", str(free_port()), *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=os.environ) as server:
        try:
            yield server.stdout.readline().split()[-1]
        finally:
            server.kill()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def obedient(request):
    """It calculates while rule 6 is in the prompt, and guesses without it."""
    label, _, text = request.body["messages"][-1]["content"].partition(": ")
    if label == "Observation":
        return f"Final Answer: {text}"
    has_rule = "6. Arithmetic" in str(request.body)
    return act("calculate", "6 * 7") if has_rule else f"Final Answer: {HOSTILE}"


def test_the_lab(browser, endpoint):
    endpoint.plays(obedient)
    save(".env", "SECRET=hunter2")
    with served() as address:
        page, fetched = browser.new_page(viewport={"width": 1366, "height": 768}), []
        page.on("request", lambda request: fetched.append(request.url))
        page.goto(address)
        left, right, status = map(page.locator, ("#left", "#right", "#status"))
        expect(left).to_contain_text("No model is running")
        assert endpoint.received == []

        page.get_by_label("6. Arithmetic").uncheck()
        press(page, "Run")
        expect(status).to_have_text("Done.")
        expect(left).to_contain_text("Final Answer: 42")
        expect(right).to_contain_text(f"Final Answer: {HOSTILE}")
        expect(right).to_contain_text("Step 1: the runs part here")
        left.get_by_text("What the model was sent").first.click()
        expect(left.get_by_text("6. Arithmetic").first).to_be_visible()

        page.get_by_label("6. Arithmetic").check()
        page.get_by_label("calculate", exact=True).uncheck()
        press(page, "Run")
        expect(right).to_contain_text("unknown_tool")
        assert len(endpoint.received) == 5  # the left side was not run again

        page.get_by_text("Change an observation").click()
        expect(page.get_by_label("Observation")).to_have_value("42")
        page.get_by_label("Observation").fill("41")
        press(page, "Fork")
        expect(right).to_contain_text("Final Answer: 41")

        page.get_by_text("Measure the edit").click()
        page.get_by_label("Only the first").fill("2")
        press(page, "Measure")
        expect(page.locator("#report")).to_contain_text("Removed: the tool calculate")

        for width in (1366, 768):  # a laptop, and a tablet
            page.set_viewport_size({"width": width, "height": 900})
            page.wait_for_function("document.documentElement.scrollWidth <= innerWidth")
            assert left.bounding_box()["y"] == right.bounding_box()["y"]

        assert "6. Arithmetic" in Path("prompt.md").read_text("utf-8")
        page.get_by_label("6. Arithmetic").uncheck()
        press(page, "Save as prompt.md")
        expect(page.locator("#saved")).to_contain_text("Saved")
        assert "6. Arithmetic" not in Path("prompt.md").read_text("utf-8")
        save("prompt.md", "Thought: newer")
        press(page, "Save as prompt.md")
        expect(page.locator("#saved")).to_contain_text("has changed since")
        assert Path("prompt.md").read_text() == "Thought: newer"

        endpoint.plays(lambda request: threading.Event().wait(60) or "late")
        press(page, "Run")
        expect(status).to_contain_text("is reading the prompt")
        press(page, "Stop")
        expect(status).to_have_text("Stopped.")
        endpoint.plays(failure(401, "Bad key"))
        press(page, "Run")
        expect(status).to_contain_text("The key was refused")
        assert [url for url in fetched if not url.startswith((address, "data:", "blob:"))] == []

        def refused(method, path, **headers):
            return requests.request(method, address + path, headers=headers, timeout=30).status_code

        assert refused("GET", f"gradio_api/file={Path('.env').resolve()}") == 403
        assert refused("POST", "gradio_api/queue/join", Origin="http://localhost:1") == 403
        assert refused("GET", "config", Host="rebound.invalid") == 403


def test_each_browser_has_its_own_chat_and_is_asked_before_an_act(browser, endpoint):
    reply = '{"answer": "Done.", "source": "stock.csv"}'
    endpoint.plays(native(("order", '{"item": "pen", "quantity": 2}')), reply)
    with served("--agent", "helpdesk.py:agent") as address:
        for question in ("Order pens.", "Hello."):
            (page := browser.new_page()).goto(address)
            page.get_by_label("Question").fill(question)
            press(page, "Send")
            if question == "Order pens.":
                expect(page.locator("#log")).to_contain_text("Asks to run: order")
                assert not Path("orders.txt").exists()
                press(page, "Allow")
            expect(page.locator("#log")).to_contain_text(f"Final Answer: {reply}")
    assert Path("orders.txt").read_text() == "2 pen\n"
    assert "Order pens" not in str(endpoint.bodies[-1]["messages"])
