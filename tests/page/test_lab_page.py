"""The lab's page without a browser: a tab is played by sending what lab.js would send."""

import json
import re
import threading
from pathlib import Path

import pytest
from loopback import ROOT, act, failure, save
from pages import PROMPT, obedient, texts, until

from reactloop import ScriptedModel
from reactloop.lab.recordings import all_experiments
from reactloop.models.protocol import Model
from reactloop.page import lab, traces
from reactloop.page.lab import LabPage

ARITHMETIC = "Arithmetic: let calculate do it."
pytestmark = pytest.mark.usefixtures("folder", "scripted_experiment")


class Tab:
    def __init__(self, llm=None, page=None, draft=None):
        self.page, self.draft = page or LabPage(llm), draft or {}
        self.send()

    def send(self, **changes):
        self.draft = self.draft | changes
        return self.press("")

    def press(self, action, **details):
        update = {"tab": str(id(self)), "draft": self.draft, "action": action, **details}
        answer = self.page.update(json.dumps(update).encode())
        self.draft, self.html, self.is_busy = answer["draft"], answer["html"], answer["is_busy"]
        return self

    def finish(self):
        until(lambda: not self.send().is_busy)
        return self

    def run(self, **changes):
        return self.send(**changes).press("run").finish()

    def save(self, **changes):
        return self.send(**changes).press("save")["saved"]

    def fork(self, side, step, observation):
        trace = re.search(rf'id="{side}".*?id="(\w+)-1"', self.html, re.DOTALL)[1]
        return self.press("fork", name=trace, number=step, typed=observation).finish()

    def wait_for(self, region, text):
        until(lambda: text in self.send()[region])

    def marks(self, side):
        return texts(self.html, f"//*[@id='{side}']//*[@class='card']//mark")

    def report(self):
        assert "<iframe" in self.html
        return self.page.on_report(None).body.decode()

    def __getitem__(self, region):
        return " ".join(texts(self.html, f"//*[@id='{region}']"))


def test_it_opens_on_a_recorded_pair_that_fits_the_question_and_the_switches():
    tab = Tab()
    assert (tab.draft["question"], tab.draft["rules_off"]) == ("6 * 7?", [ARITHMETIC])
    assert "Arithmetic" in tab["experiments"]
    assert "Recorded on" in tab["right"]
    assert "It guesses." in tab["lesson"]
    assert "recording" in tab["status"]


def test_each_shipped_experiment_on_the_page_can_be_repeated_live(monkeypatch):
    monkeypatch.setattr(lab, "all_experiments", all_experiments)
    save("prompt.md", (ROOT / "prompt.md").read_text("utf-8"))
    tab = Tab()
    assert tab.page.experiments
    for name, experiment in tab.page.experiments.items():
        tab.press("experiment", name=name)
        assert set(experiment.runs()[0].tool_calls) <= set(tab.page.project.tools)
        assert "without" in tab["changes"]
        assert "Step 1" in tab["right"]


def test_a_returning_tab_gets_no_recording_of_another_question():
    draft = Tab().send(question="Mine?").draft
    tab = Tab(draft=draft)
    assert (tab.draft, tab["left"]) == (draft, "")
    assert "Recorded on" in tab.press("experiment", name="guess")["left"]
    assert tab.draft["question"] == "6 * 7?"


def test_a_run_says_what_was_left_out_and_what_was_reused(endpoint):
    endpoint.plays(obedient)
    tab = Tab().run()
    assert "without rule 2 (Arithmetic)" in tab["right"]
    assert "It guesses." not in tab["lesson"]
    tab.run(rules_off=[], parts_off=["calculate"])
    assert "the tool calculate" in tab["right"]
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
    assert "no longer on the page" in tab.press("fork", name="old", number=1)["status"]
    assert "question is empty" in tab.run(question=" ")["status"]
    assert (tab["left"], tab["right"]) == runs


def test_a_fork_keeps_the_other_run_and_each_earlier_fork_in_reach(endpoint):
    endpoint.plays(obedient)
    tab = Tab()
    pair = tab["left"], tab["right"]
    tab.fork("left", 1, "40").fork("right", 1, "39")
    assert "Final Answer: 40" in tab["left"]
    assert "Final Answer: 39" in tab["right"]
    assert "Final Answer: 42" in tab.press("show", number=1)["left"]
    tab.press("show", number=0)
    assert (tab["left"], tab["right"]) == pair


def test_only_the_words_that_differ_are_marked(endpoint):
    call = act("calculate", "6 * 7")
    endpoint.plays(
        f"<think>a</think>{call}",
        "Final Answer: It is 42 apples",
        f"<think>b</think>{call}",
        "Final Answer: It is 42 pears",
    )
    tab = Tab().run()
    assert (tab.marks("left"), tab.marks("right")) == (["apples"], ["pears"])


def test_a_step_shows_the_students_own_label(endpoint):
    endpoint.plays("Final Answer: oui", "Réponse: oui")
    source = Path("agent.py").read_text("utf-8")
    save("agent.py", re.sub("(?m)^(FINAL_ANSWER = .*?)Final Answer", r"\1Réponse", source))
    assert "Réponse: oui" in Tab().run()["right"]


def test_runs_that_do_not_differ_say_so_once(endpoint):
    endpoint.plays("Final Answer: yes")
    tab = Tab().run()
    assert tab.html.count("Nothing differs") == 1
    assert tab.marks("left") == tab.marks("right") == []


def test_a_typed_rule_and_a_switch_are_both_named_everywhere(endpoint):
    endpoint.plays(obedient)
    tab = (
        Tab().send(text=f"{PROMPT}3. Tone: be kind.\n", limit="1").press("experiment", name="guess")
    )
    places = [tab["changes"], tab.run()["right"], tab.press("estimate")["estimate"]]
    places += [tab.press("measure").finish()["progress"], tab.report()]
    for place in places:
        assert "Tone" in place
        assert "rule 2 (Arithmetic)" in place


def test_the_words_that_were_taken_out_of_a_rule_are_shown(endpoint):
    endpoint.plays(obedient)
    tab = Tab().run(text=PROMPT.replace(", then stop", ""))
    shown = texts(tab.html, "//*[@class='changes']//mark")
    assert shown == [", then stop", ARITHMETIC]


def test_a_rule_that_goes_with_its_tool_is_shown_as_off():
    tab = Tab().send(text=f'{PROMPT}3. Sums: call calculate("1 + 1").\n', rules_off=[])
    assert texts(tab.html, "//label[input[@type='checkbox' and not(@checked)]]") == []
    tab.send(parts_off=["calculate"])
    assert "3. Sums" in texts(tab.html, "//label[input[@disabled and not(@checked)]]")


def test_run_answers_before_the_model_is_loaded(monkeypatch):
    is_loaded = threading.Event()
    monkeypatch.setattr(traces, "load_model", lambda llm: is_loaded.wait(120) and llm)
    tab = Tab(ScriptedModel(["Final Answer: 1"] * 2)).press("run")
    assert "Starting" in tab["status"]
    is_loaded.set()
    assert tab.finish()["status"] == "Done."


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

    stopped = tab.page.tabs[str(id(tab))].pairs.shown.work
    old_gate, model.gate = model.gate, threading.Semaphore(0)
    tab.press("run")
    old_gate.release()
    until(stopped.future.done)
    assert "Stopped" not in tab.send()["status"]
    tab.press("stop")
    model.gate.release(3)


def test_a_retry_is_shown_and_an_error_is_met_and_shown_once(endpoint):
    seen = threading.Event()
    endpoint.plays(
        failure(429, "Slow down"), lambda request: seen.wait(120) and failure(401, "Bad key")
    )
    tab = Tab().press("run")
    tab.wait_for("status", "to try again")
    seen.set()
    assert "refused" in tab.finish()["status"]
    assert tab.html.count("refused") == 1
    assert len(endpoint.received) == 2


def test_edits_on_disk_are_picked_up(endpoint):
    endpoint.plays(act("shout", "a"), "Final Answer: done")
    tab, tools = Tab().press("all_on"), Path("tools.py").read_text("utf-8")
    save("tools.py", f"{tools}\ndef broken(:\n")
    assert "tools.py, line" in tab.send()["status"]
    assert tab.run().html.count("tools.py, line") == 1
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
    assert "Start" not in texts(tab.press("estimate").html, "//button")
    assert tab.run().draft["text"] == text
    assert endpoint.received == []


def test_any_change_of_the_file_under_an_edit_offers_to_replace_it():
    tab = Tab().send(text=f"{PROMPT}3. Tone: be kind.\n")
    save("prompt.md", f"{PROMPT}\n")
    assert "Not saved" in tab.save()
    assert "Replace prompt.md" in tab["problems"]
    assert tab.press("overwrite")["problems"] == ""


def test_a_deleted_prompt_is_explained_and_can_be_written_again():
    tab = Tab()
    Path("prompt.md").unlink()
    assert "prompt.md is missing" in Tab(page=tab.page)["status"]
    assert "Saved" in tab.save()
    assert Path("prompt.md").read_text() == PROMPT
    assert "is missing" not in tab.html


def test_a_measurement_survives_run_stop_save_and_restarts(endpoint):
    held, go_on = threading.Event(), threading.Event()

    def model(request):
        if "Number 6?" in request.body["messages"][-1]["content"] and not held.is_set():
            held.set()
            go_on.wait(120)
        return "Final Answer: 1"

    endpoint.plays(model)
    save("quiz.csv", "question,answer\n" + "".join(f"Number {n}?,1\n" for n in range(1, 7)))
    tab = Tab().send(source="quiz.csv", text=f"{PROMPT}3. Tone: be kind.\n", rules_off=[])
    assert "Start" in texts(tab.press("estimate").html, "//button")
    assert endpoint.received == []

    tab.press("measure")
    assert held.wait(120)
    tab.press("run").wait_for("status", "Done.")
    other = Tab(page=tab.page)
    assert "10 of 12 runs" in other["progress"]
    assert "is reading" in other["progress"]
    other.press("stop_measuring").finish()
    go_on.set()
    assert "Resume" in other["progress"]
    assert "Number 5?" in other.report()

    assert "Saved" in tab.save()
    before = len(endpoint.received)
    assert "12 of 12 runs are done. Done." in Tab().press("resume").finish()["progress"]
    assert len(endpoint.received) == before + 2

    restarted = Tab()
    assert "Tone" in restarted["progress"]
    assert "Resume" not in restarted["progress"]
    assert "Number 6?" in restarted.report()


@pytest.mark.parametrize("changes", [{"rules_off": []}, {"limit": "-1"}, {"source": "../x.csv"}])
def test_measure_refuses_at_once(changes, endpoint):
    tab = Tab().send(**changes).press("estimate")
    assert texts(tab.html, "//*[@id='estimate']/*") == texts(tab.html, "//*[@class='error']") != []
