"""Both pages in a real browser. The model is a scripted server, but in the last test."""

import threading
from pathlib import Path

import pytest
from loopback import free_port, native, save
from pages import FAINT_TEXTS, HOSTILE, PROMPT, obedient, press, served, until
from playwright.sync_api import expect

import reactloop
from reactloop import ReActAgent, register_tool

TINY_MODEL = "local:HuggingFaceTB/SmolLM2-135M-Instruct"
TABLET = {"width": 768, "height": 1024}
pytestmark = pytest.mark.usefixtures("folder")


def opened(context, address):
    page = context.new_page()
    page.goto(address)
    return page


def lab(context, address):
    """Open the lab's page, and switch on what its first experiment has switched off."""
    page = opened(context, address)
    expect(page.get_by_label("The prompt")).to_have_value(PROMPT)
    if page.get_by_role("button", name="Switch everything on").count():
        press(page, "Switch everything on")
        expect(page.get_by_role("button", name="Switch everything on")).to_have_count(0)
    return page


def ask(page, question):
    page.get_by_label("Question", exact=True).fill(question)
    page.get_by_label("Question", exact=True).press("Enter")


def test_run_fork_and_measure_in_both_modes_and_at_both_widths(context, endpoint):
    is_opened, fetched = threading.Event(), []

    def model(request):
        if "Observation" in request.body["messages"][-1]["content"]:
            is_opened.wait(120)
        return obedient(request)

    endpoint.plays(model)
    context.on("request", lambda request: fetched.append(request.url))
    address = reactloop.web(0, wait=False)
    page = lab(context, address)
    left, right = page.locator("#left"), page.locator("#right")
    page.get_by_label("2. Arithmetic").uncheck()
    ask(page, "6 * 7?")
    expect(left).to_contain_text('calculate("6 * 7")')
    left.get_by_text("What the model was sent").click()
    is_opened.set()
    expect(page.locator("#status")).to_have_text("Done.")
    expect(left.get_by_text("2. Arithmetic").first).to_be_visible()  # the step stayed open
    expect(right).to_contain_text(f"Final Answer: {HOSTILE}")
    expect(right.locator("mark").first).to_contain_text("<img")
    last_steps = [side.locator(".card").last.bounding_box() for side in (left, right)]
    assert last_steps[0]["y"] == last_steps[1]["y"]  # the answers share a row

    left.get_by_text("Change this observation").click()
    expect(left.get_by_label("Observation")).to_have_value("42")
    left.get_by_label("Observation").fill("41")
    press(page, "Fork")
    expect(right).to_contain_text("Final Answer: 41")
    press(page, "Before the fork")
    expect(right).to_contain_text(HOSTILE)

    page.get_by_label("Only the first").fill("2")
    press(page, "Measure")
    press(page, "Start")
    expect(page.locator("#progress")).to_contain_text("Done.")
    expect(page.frame_locator("iframe").locator("body")).to_contain_text("Arithmetic")
    with page.expect_download() as download:
        page.get_by_text("Download the report").click()
    assert "Arithmetic" in Path(download.value.path()).read_text("utf-8")

    for mode in ("dark", "light"):
        page.emulate_media(color_scheme=mode)
        assert page.evaluate(FAINT_TEXTS) == []
    page.set_viewport_size(TABLET)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert left.bounding_box()["y"] == right.bounding_box()["y"]
    assert [url for url in fetched if not url.startswith(address)] == []


def test_a_draft_outlives_a_restart_a_reload_and_its_tab(context, endpoint):
    endpoint.plays(obedient)
    port, edited = free_port(), f"{PROMPT}3. Tone: be kind.\n"
    with served(port=port) as address:
        page = lab(context, address)
        page.get_by_label("2. Arithmetic").uncheck()
    expect(page.locator("#connection")).to_contain_text("does not answer")
    page.get_by_label("The prompt").fill(edited)

    reactloop.web(port, wait=False)
    ask(page, "6 * 7?")
    expect(page.locator("#right")).to_contain_text(f"Final Answer: {HOSTILE}")
    assert "be kind" in str(endpoint.bodies[-1])
    page.reload()
    expect(page.get_by_label("The prompt")).to_have_value(edited)
    page.close()
    page = opened(context, address)
    expect(page.get_by_label("2. Arithmetic")).not_to_be_checked()
    press(page, "Save as prompt.md")
    expect(page.locator("#saved")).to_contain_text("Saved")
    assert Path("prompt.md").read_text() == edited


@pytest.mark.usefixtures("scripted_experiment")
def test_the_editor_opens_at_the_rules_and_typing_inherits_no_switch(context):
    save("prompt.md", "A long opening.\n" * 100 + PROMPT)
    page = opened(context, reactloop.web(0, wait=False))
    editor = page.get_by_label("The prompt")
    expect(page.get_by_label("2. Arithmetic")).not_to_be_checked()
    assert editor.evaluate("box => box.scrollHeight - box.scrollTop - box.clientHeight") < 40
    editor.press("Control+End")
    editor.press_sequentially("3. Tone: be kind.")
    expect(page.locator("#changes")).to_contain_text("Tone")
    expect(page.locator("#changes")).not_to_contain_text("Arithmetic")
    expect(page.get_by_label("2. Arithmetic")).to_be_checked()


def test_typing_while_save_is_on_its_way_is_no_conflict(context):
    page = lab(context, reactloop.web(0, wait=False))
    editor, saving = page.get_by_label("The prompt"), []

    def hold_the_first_save(route):
        if route.request.post_data_json.get("action") == "save" and not saving:
            saving.append(route)
        else:
            route.continue_()

    page.route("**/update", hold_the_first_save)
    editor.fill(f"{PROMPT}3. Tone: be")
    press(page, "Save as prompt.md")
    until(lambda: page.wait_for_timeout(20) or saving)
    editor.fill(f"{PROMPT}3. Tone: be kind.")
    saving[0].continue_()
    press(page, "Save as prompt.md")
    until(lambda: page.wait_for_timeout(20) or Path("prompt.md").read_text().endswith("kind."))
    assert list(Path().glob("prompt-copy*")) == []


def test_a_conflict_keeps_both_versions(context):
    mine, theirs = f"{PROMPT}3. Mine: a.\n", f"{PROMPT}3. Theirs: b.\n"
    page = lab(context, reactloop.web(0, wait=False))
    page.get_by_label("The prompt").fill(mine)
    save("prompt.md", theirs)
    expect(page.locator("#problems")).to_contain_text("Theirs: b.")
    press(page, "Save as prompt.md")
    expect(page.locator("#saved")).to_contain_text("prompt-copy-1.md")
    assert (Path("prompt.md").read_text(), Path("prompt-copy-1.md").read_text()) == (theirs, mine)

    page.reload()
    press(page, "Replace prompt.md, and keep a copy of it")
    expect(page.locator("#saved")).to_contain_text("rule 3 (Theirs)")
    assert (Path("prompt.md").read_text(), Path("prompt-copy-2.md").read_text()) == (mine, theirs)


def test_a_switch_stays_with_its_rule_when_rules_are_renumbered(context):
    page = lab(context, reactloop.web(0, wait=False))
    page.get_by_label("2. Arithmetic").uncheck()
    page.get_by_label("The prompt").fill("")
    expect(page.get_by_label("2. Arithmetic")).to_have_count(0)
    page.get_by_label("The prompt").fill(
        PROMPT.replace("2. Arith", "2.Units: give them.\n3. Arith")
    )
    expect(page.get_by_label("2. Units")).to_be_checked()
    expect(page.get_by_label("3. Arithmetic")).not_to_be_checked()


def test_a_tab_that_is_closed_at_an_approval_ends_its_run(context, endpoint):
    orders = []

    @register_tool(acts=True)
    def buy(item: str) -> str:
        """Buy an item."""
        orders.append(item)
        return "Bought."

    pen, car = ("buy", '{"item": "pen"}'), ("buy", '{"item": "car"}')
    endpoint.plays(native(car), native(pen, car), "All done.")
    address = reactloop.web(0, agent=ReActAgent(tools=[buy]), wait=False)
    page = opened(context, address)
    expect(page.get_by_label("Question", exact=True)).to_be_focused()
    ask(page, "Buy a car.")
    expect(page.locator("#approval")).to_contain_text("car")
    page.close()

    page = opened(context, address)
    expect(page.locator("#log")).to_contain_text("its tab was closed")
    ask(page, "Buy both.")
    expect(page.locator("#approval")).to_contain_text("pen")
    page.get_by_role("button", name="Allow", exact=True).press("Enter")
    expect(page.locator("#approval")).to_contain_text("car")
    page.keyboard.press("Enter")  # the button has lost the focus
    press(page, "Decline")
    expect(page.locator("#log")).to_contain_text("All done.")
    assert orders == ["pen"]


def test_every_tab_follows_the_conversation_and_can_allow(context, endpoint):
    @register_tool(acts=True)
    def buy(item: str) -> str:
        """Buy an item."""
        return "Bought."

    endpoint.plays(native(("buy", '{"item": "pen"}')), "All done.")
    address = reactloop.web(0, agent=ReActAgent(tools=[buy]), wait=False)
    tabs = [opened(context, address) for _ in range(7)]  # a browser has six connections
    box = tabs[0].get_by_label("Question", exact=True)
    box.press_sequentially("Buy a pen.\nAnd then")
    expect(tabs[0].locator("#approval")).to_contain_text("pen")
    expect(box).to_have_value("And then")
    box.press("Enter")
    expect(tabs[0].locator("#status")).to_contain_text("still at work")
    expect(box).to_have_value("And then")
    press(tabs[-1], "Allow")
    for tab in tabs:
        expect(tab.locator("#log")).to_contain_text("All done.")


def test_fifteen_turns_stay_in_view_and_a_restart_keeps_the_typing(context, endpoint):
    def echo(request):
        return f"{HOSTILE}\n" * 4 + f"You said: {request.body['messages'][-1]['content']}"

    endpoint.plays(echo)
    save("app.py", "from reactloop import ReActAgent\nagent = ReActAgent()\n")
    port = free_port()
    with served("--agent", "app.py:agent", port=port) as address:
        page = context.new_page()
        page.emulate_media(color_scheme="dark")
        page.goto(address)
        box, log = page.get_by_label("Question", exact=True), page.locator("#log")
        for number in range(1, 16):
            log.evaluate("log => log.scrollTop = 0")  # a new question scrolls back down
            ask(page, f"Turn {number}.")
            expect(log).to_contain_text(f"You said: Turn {number}.")
            expect(box).to_have_value("")
        assert "Turn 1." in str(endpoint.bodies[-1])
        expect(log).to_contain_text(HOSTILE)
        expect(log.get_by_text("You said: Turn 15.")).to_be_in_viewport(ratio=0.9)
        expect(box).to_be_in_viewport(ratio=0.9)
        assert page.evaluate(FAINT_TEXTS) == []
        box.fill("Not sent yet.")
        page.reload()
        expect(log.get_by_text("You said: Turn 15.")).to_be_in_viewport()
        expect(box).to_have_value("Not sent yet.")

    with page.expect_event("requestfailed", lambda request: "Not sent" in request.post_data):
        press(page, "Send")  # the server is down
    reactloop.web(port, agent=ReActAgent(), wait=False)
    expect(log).to_contain_text("The server was restarted")
    expect(box).to_have_value("Not sent yet.")
    press(page, "Send")
    expect(log).to_contain_text("You said: Not sent yet.")


def test_both_pages_on_a_real_model(context, monkeypatch):
    monkeypatch.setenv("REACT_REPLY_TOKENS", "40")
    source = Path("agent.py").read_text("utf-8")
    save("agent.py", source.replace("max_steps: int = 6", "max_steps: int = 1"))
    page = lab(context, reactloop.web(0, model=TINY_MODEL, wait=False))
    rule = "Language: always write the Final Answer in French."
    page.get_by_label("The prompt").fill(f"{PROMPT}3. {rule}")
    ask(page, "What is 294 / 7?")
    expect(page.locator("#status")).to_have_text("Done.", timeout=900_000)
    expect(page.locator("#right .changes")).to_contain_text("rule 3 (Language)")
    left, right = (page.locator(f"#{side} .sent").first for side in ("left", "right"))
    expect(right).to_contain_text(rule)
    expect(left).not_to_contain_text(rule)
    expect(left).to_contain_text("It replied: Thought:")

    agent = ReActAgent(max_react_rounds=1, prompt="Answer briefly.")
    page = opened(context, reactloop.web(0, model=TINY_MODEL, agent=agent, wait=False))
    ask(page, "What is the capital of France? Be brief.")
    expect(page.locator("#log")).to_contain_text("Paris", timeout=900_000)
