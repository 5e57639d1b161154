"""The lab's page without a browser: a tab is played by sending what lab.js would send."""

import json
import re
import threading
from pathlib import Path

import pytest
from loopback import act, failure, save
from pages import PROMPT, obedient, plain, until

from agent import react_agent
from reactloop import ScriptedModel
from reactloop.lab import experiments
from reactloop.models.protocol import Model
from reactloop.page.lab.app import LabServer, Update

ARITHMETIC = "Arithmetic: let calculate do it."
pytestmark = pytest.mark.usefixtures("folder")


@pytest.fixture(autouse=True)
def scripted_experiment(monkeypatch, tmp_path):
    """One experiment in place of the shipped ones, whose words may change."""
    place = tmp_path / "experiments"
    scripts = [[act("calculate", "6 * 7"), "Final Answer: 42"], ["Final Answer: 41"]]
    for number, script in enumerate(scripts, 1):
        run = react_agent("6 * 7?", llm=ScriptedModel(script), prompt=PROMPT, verbose=False)
        run.save(place / f"guess-{number}.json")
    entry = {
        "name": "guess",
        "title": "No rule",
        "question": "6 * 7?",
        "parts": [],
        "rule": "Arithmetic",
    }
    entry |= {
        "labels": ["with", "without"],
        "lesson": "It guesses.",
        "effect": "it guessed",
        "shown": 1,
        "tried": 1,
    }
    monkeypatch.setattr(experiments, "FOLDER", place)
    monkeypatch.setattr(experiments, "INDEX", save(place / "index.json", json.dumps([entry])))


class Tab:
    def __init__(self, llm=None, server=None, draft=None):
        self.server, self.draft = server or LabServer(llm), draft or {}
        self.send()

    def send(self, action=None, **changes):
        update = Update(tab=str(id(self)), draft=self.draft | changes, action=action)
        answer = self.server.answer(update)
        self.draft, self.regions, self.is_busy = (
            answer["draft"],
            answer["regions"],
            answer["is_busy"],
        )
        return self

    def press(self, name, panel="runs", **details):
        return self.send({"name": name, "panel": panel, **details})

    def finish(self):
        until(lambda: not self.send().is_busy)
        return self

    def run(self, **changes):
        return self.send(**changes).press("run").finish()

    def save(self, **changes):
        return self.send(**changes).press("save", "editor")["saved"]

    def fork(self, side, step, observation):
        trace = re.search(r'data-key="(\w+)-', "".join(self.regions[side]))[1]
        return self.press("fork", trace=trace, step=step, observation=observation).finish()

    def wait_for(self, region, text):
        until(lambda: text in self.send()[region])

    def __getitem__(self, region):
        return plain(self.regions[region])


def test_it_opens_on_a_recorded_pair_that_fits_the_question_and_the_switches():
    tab = Tab()
    assert (tab.draft["question"], tab.draft["rules_off"]) == ("6 * 7?", [ARITHMETIC])
    assert "Question: 6 * 7?" in tab["left"]
    assert "Recorded on" in tab["right"]
    assert "It guesses." in tab["lesson"]
    assert "No model is running" in tab["status"]


def test_a_returning_tab_gets_no_recording_of_another_question():
    draft = Tab().send(question="Mine?").draft
    tab = Tab(draft=draft)
    assert (tab.draft, tab["left"]) == (draft, "")
    assert "Recorded on" in tab.press("experiment", experiment="guess")["left"]
    assert tab.draft["question"] == "6 * 7?"


def test_a_run_says_what_was_left_out_and_what_was_reused(endpoint):
    endpoint.plays(obedient)
    tab = Tab().run()
    assert "Left out: rule 2 (Arithmetic)" in tab["right"]
    assert tab["lesson"] == ""
    tab.run(rules_off=[], parts_off=["calculate"])
    assert "the example that calls calculate" in tab["right"]
    assert "Reused" in tab["left"]
    assert len(endpoint.received) == 4
    assert "Reused" not in tab.run()["left"]
    assert len(endpoint.received) == 7


def test_with_no_edit_there_is_one_run(endpoint):
    endpoint.plays(obedient)
    tab = Tab().press("all_on").run()
    assert "no second run" in tab["right"]
    assert len(endpoint.received) == 2


def test_a_run_in_which_a_tool_failed_is_not_reused(endpoint):
    endpoint.plays(act("calculate", "1 / 0"), "Final Answer: none", obedient)
    tab = Tab().run().run(parts_off=["examples"])
    assert "Final Answer: 42" in tab["left"]


def test_a_refusal_leaves_the_runs_alone(endpoint):
    endpoint.plays(obedient)
    tab = Tab().run()
    runs = tab["left"], tab["right"]
    assert "no observation" in tab.fork("right", 1, "x")["status"]
    assert "no longer on the page" in tab.press("fork", trace="old", step=1)["status"]
    assert "question is empty" in tab.run(question=" ")["status"]
    assert (tab["left"], tab["right"]) == runs


def test_a_fork_of_a_fork_keeps_the_original(endpoint):
    endpoint.plays(obedient)
    tab = Tab().fork("left", 1, "40").fork("right", 1, "39")
    assert "Final Answer: 42" in tab["left"]
    assert "Final Answer: 39" in tab["right"]
    assert "No model is running" not in tab["status"]


def test_the_mark_ignores_private_thinking(endpoint):
    call = act("calculate", "6 * 7")
    endpoint.plays(
        f"<think>a</think>{call}", "Final Answer: 1", f"<think>b</think>{call}", "Final Answer: 2"
    )
    assert "Step 2: the runs first differ here" in Tab().run()["left"]


class Gated(Model):
    """It loads, reads and writes, and waits for the test before each next phase."""

    def __init__(self):
        self.gate = threading.Semaphore(0)

    def delay(self):
        return "The model is loading…"

    def prepare(self, prompt):
        self.gate.acquire()

    def __call__(self, messages, schemas=None, on_text=None):
        gate = self.gate
        gate.acquire()
        on_text("Thought: half a rep")
        gate.acquire()
        on_text("Thought: half a reply")


def test_the_status_follows_the_runs_events_and_stop_keeps_the_text():
    model = Gated()
    tab = Tab(model).press("run")
    for doing in ("is loading", "is reading"):
        tab.wait_for("status", doing)
        model.gate.release()
    tab.wait_for("left", "Writing: Thought: half a rep")
    assert "is writing" in tab.send()["status"]
    assert tab.press("stop")["status"] == "Stopped."
    assert "half a rep" in tab["left"]

    stopped = tab.server.tabs[str(id(tab))].columns.work
    old_gate, model.gate = model.gate, threading.Semaphore(0)
    tab.press("run")
    old_gate.release()
    until(stopped.future.done)
    assert "Stopped" not in tab.send()["status"]
    tab.press("stop")
    model.gate.release(3)


def test_a_wait_for_a_retry_and_an_error_are_shown(endpoint):
    seen = threading.Event()
    endpoint.plays(
        failure(429, "Slow down"), lambda request: seen.wait(120) and failure(401, "Bad key")
    )
    tab = Tab().press("run")
    tab.wait_for("status", "Waiting to retry")
    seen.set()
    assert "refused" in tab.finish()["status"]


def test_edits_on_disk_are_picked_up(endpoint):
    endpoint.plays(act("shout", "a"), "Final Answer: done")
    tab, tools = Tab().press("all_on"), Path("tools.py").read_text("utf-8")
    save("tools.py", f"{tools}\ndef broken(:\n")
    assert "tools.py, line" in tab.send()["problems"]
    assert "tools.py, line" in tab.run()["status"]
    save(
        "tools.py",
        f'{tools}\ndef shout(text: str) -> str:\n    "Shout."\n    return "LOUD"\nTOOLS = [*TOOLS, shout]\n',
    )
    save("prompt.md", f"{PROMPT}3. Tone: be kind.\n")
    save("Quiz.CSV", "question,answer\n1 + 1?,2\n")
    tab.run()
    assert "Observation: LOUD" in tab["left"]
    assert "no second run" in tab["right"]  # the untouched editor followed prompt.md
    assert "shout" in tab["switches"]
    assert "3. Tone" in tab["switches"]
    assert "Quiz.CSV" in tab["source"]


def test_save_keeps_what_is_switched_off_and_names_a_deleted_rule():
    tab = Tab()
    said = tab.save(text=PROMPT.replace("1. One step: write one call, then stop.\n2.", "1."))
    assert "removed or reworded rule 1 (One step)." in said
    assert "switches are not saved" in said
    assert f"1. {ARITHMETIC}" in Path("prompt.md").read_text()
    assert "Saved" not in tab.send(text=PROMPT)["saved"]


@pytest.mark.parametrize(
    "text", [" ", PROMPT.replace("Thought: That is all.\nFinal Answer: 4\n", "")]
)
def test_a_prompt_that_cannot_run_is_not_saved_or_measured(text, endpoint):
    tab = Tab()
    assert "Not saved" in tab.save(text=text)
    assert Path("prompt.md").read_text() == PROMPT
    assert "Start" not in tab.press("estimate", "measure")["estimate"]
    assert tab.run().draft["text"] == text
    assert endpoint.received == []


def test_a_deleted_prompt_is_explained_and_can_be_written_again():
    tab = Tab()
    Path("prompt.md").unlink()
    assert "prompt.md is missing" in Tab(server=tab.server)["problems"]
    assert "Saved" in tab.save()
    assert (Path("prompt.md").read_text(), tab["problems"]) == (PROMPT, "")


def test_measure_estimates_survives_run_stops_and_resumes(endpoint):
    held, go_on = threading.Event(), threading.Event()

    def model(request):
        if "Number 6?" in request.body["messages"][-1]["content"] and not held.is_set():
            held.set()
            go_on.wait(120)
        return "Final Answer: 1"

    endpoint.plays(model)
    save("quiz.csv", "question,answer\n" + "".join(f"Number {n}?,1\n" for n in range(1, 7)))
    tab = Tab().send(source="quiz.csv").press("estimate", "measure")
    assert "Start" in tab["estimate"]
    assert endpoint.received == []

    tab.press("measure", "measure")
    assert held.wait(120)
    tab.press("run").wait_for("status", "Done.")
    other = Tab(server=tab.server)
    assert "10 of 12 runs" in other["progress"]
    assert "is reading" in other["progress"]
    other.press("stop_measuring", "measure")
    go_on.set()
    assert "Stopped." in other["progress"]
    assert "Number 5?" in other["report"]

    before = len(endpoint.received)
    assert "Done. 12 of 12" in tab.press("resume", "measure").finish()["progress"]
    assert len(endpoint.received) == before + 2


@pytest.mark.parametrize("changes", [{"rules_off": []}, {"limit": "-1"}, {"source": "../x.csv"}])
def test_measure_refuses_at_once(changes, endpoint):
    tab = Tab().send(**changes).press("estimate", "measure")
    assert "error" in tab.regions["estimate"][0]
    assert "Start" not in tab["estimate"]
