"""Comparing two setups: switches, checks before the first run, stopping, and what the report says.

The models here are scripted functions, so that each effect is known beforehand. One test uses a
recorded pair of real runs.
"""

import html
import json
import re
from pathlib import Path

import pytest
from loopback import act

from agent import react_agent
from reactloop import InputError, ModelError, ReActAgent, ablate
from reactloop.lab.adapters import tools_of
from reactloop.lab.differences import Side
from reactloop.lab.evaluation import Comparison
from reactloop.lab.recordings import all_experiments
from reactloop.lab.results import sign_test
from tools import TOOLS

QUESTIONS = [{"question": f"{n} * 7", "answer": n * 7} for n in range(11, 31)]
PROMPT = """Reply with
Thought: why
Action: tool_name("argument")

or with
Final Answer: the answer

## Example
Question: 2 * 2
Thought: Multiply.
Action: calculate("2 * 2")
Observation: 4
Final Answer: 4

## Rules
1. Brief: use few words.
2. Arithmetic: use calculate.
"""


def product_in(messages):
    question = [m["content"] for m in messages if m["content"].startswith("Question: ")][-1]
    return int(question.split()[1]) * 7


def model_that_writes(usual, without_rule):
    def model(messages):
        form = usual if "1. Brief" in str(messages) else without_rule
        return "Final Answer: " + form.format(product_in(messages))

    return model


def without_brief(llm, **options):
    return ablate(react_agent, QUESTIONS, rule=1, prompt=PROMPT, llm=llm, verbose=False, **options)


def marks_in(report):
    return [
        html.unescape(words).strip() for words in re.findall("<mark>(.*?)</mark>", report, re.S)
    ]


def test_a_change_of_wording_alone_is_counted_and_marked():
    result = without_brief(model_that_writes("It is {}.", "IT IS {}."))
    summary = result.summary
    assert (summary["answers_changed"], summary["calls_changed"]) == (20, 0)
    assert summary["with"]["correct"] == summary["without"]["correct"] == 20
    assert "rule 1 (Brief)" in result.headline()
    for shown in (result.html, repr(result)):
        order = ["Brief: use few words.", "changed on 20 of 20", "20 of 20 answers", "IT IS"]
        assert sorted(order, key=shown.index) == order
        assert not re.search("F1|exact match|interval|Nothing differs", shown)
    assert set(marks_in(result.html)) == {"Brief: use few words.", "It is", "IT IS"}
    assert repr(result).count("[[IT IS]]") == 1


def test_a_change_of_calls_and_of_notes_is_counted():
    def model(messages):
        is_asked = messages[-1]["content"].startswith("Question")
        if is_asked and "1. Brief" not in str(messages):
            return act("calculate", "11 * 7") + "\nObservation: 77"
        return "Final Answer: 77"

    result = without_brief(model, limit=2)
    assert (result.summary["answers_changed"], result.summary["calls_changed"]) == (0, 2)
    assert ["calls to calculate", "0", "2"] in result.table()
    assert ["steps with the note invented_observation", "0", "2"] in result.table()
    assert not [row for row in result.table() if row[1:] == ["0", "0"]]


@pytest.mark.parametrize(("limit", "is_chance"), [(3, True), (8, False)])
def test_repeats_are_no_new_evidence(limit, is_chance):
    result = without_brief(model_that_writes("{}", "1"), limit=limit, repeat=4)
    assert result.summary["within_noise"] == is_chance
    assert result.summary["p"] == 2 / 2**limit
    assert ("could be chance" in result.headline()) == is_chance


def test_the_sign_test():
    assert [sign_test(0, 0), sign_test(0, 6), sign_test(2, 8)] == [1, 2 / 64, 112 / 1024]


def test_unsure_answers_are_no_evidence_of_an_effect():
    result = without_brief(model_that_writes("{}", "Perhaps {}"), limit=10)
    assert result.summary["within_noise"]
    assert "10 more may be" in result.headline()


def test_folded_questions_show_their_verdicts_and_the_unsure_stand_together():
    replies = {77: "{}", 84: "Perhaps {}", 91: "It is {}", 98: "1", 105: "Maybe {}"}

    def model(messages):
        form = "{}" if "1. Brief" in str(messages) else replies[product_in(messages)]
        return "Final Answer: " + form.format(product_in(messages))

    folded = re.findall("<summary>(.*?)</summary>", without_brief(model, limit=5).html, re.S)
    assert [re.search(r"\d", line)[0] for line in folded] == ["4", "3", "2", "5", "1"]
    assert ">unsure<" in folded[2]
    assert "Perhaps" in folded[2]


def test_the_headline_names_failed_questions_once_however_often_they_were_repeated():
    def model(messages):
        if product_in(messages) == 84 and "1. Brief" not in str(messages):
            raise ModelError("The server refused it.")
        return f"Final Answer: {product_in(messages)}"

    for _ in range(2):  # the second time, only the failed runs are made, and they fail again
        headline = without_brief(model, limit=3, repeat=3, resume=True).headline()
        assert "1 question failed (2): ModelError: The server refused it." in headline
        assert headline.count("6 of 6 answers") == 2


def test_no_difference_is_said_once():
    result = without_brief(model_that_writes("{}", "{}"))
    assert repr(result).count("Nothing differs") == result.html.count("Nothing differs") == 1
    assert marks_in(result.html) == ["Brief: use few words."]


def test_a_recorded_pair_of_real_runs_is_reported():
    first, second = all_experiments()["no-tools"].runs()

    def recorded(question, prompt=PROMPT):
        return first if "1. Brief" in prompt else second

    result = ablate(recorded, [{"question": first.question, "answer": first.text}], rule=1)
    assert (result.summary["answers_changed"], result.summary["calls_changed"]) == (1, 1)
    text = html.unescape(re.sub("<.*?>", "", result.file.read_text("utf-8")))
    for run in (first, second):
        assert run.text in text
        assert all(step.observation in text for step in run.steps if step.observation)
    assert any(words in second.text for words in marks_in(result.html))


def test_parts_and_a_rule_are_left_out_together():
    requests = []

    def model(messages):
        requests.append(str(messages))
        return "Final Answer: 77"

    options = {"prompt": PROMPT, "llm": model, "limit": 1}
    result = ablate(react_agent, QUESTIONS, rule=1, without=["calculate", "thoughts"], **options)
    usual, reduced = requests
    for word in ("calculate", "Thought", "Brief"):
        assert word in usual
        assert word not in reduced
    assert list(result.sides)[1] == "without rule 1 and calculate and thoughts"
    for part in ("rule 1", "the tool calculate", "Thoughts", "the example"):
        assert any(part in name for name in result.summary["differences"])


def test_a_structured_agent_loses_tools():
    requests = []
    agent = ReActAgent(
        desc="Be kind.", tools=TOOLS, llm_model=lambda sent: requests.append(str(sent)) or "77"
    )
    ablate(agent, QUESTIONS, without="calculate", limit=1)
    assert ["calculate" in request for request in requests] == [True, False]
    assert "Be kind." in requests[1]
    ablate(agent, QUESTIONS, without="tools", limit=1)
    assert "tool" not in requests[-1]
    assert tools_of(agent) == tools_of(react_agent) == TOOLS


def test_a_function_that_takes_no_tools_is_refused_a_switch():
    with pytest.raises(InputError, match="parameter `tools`"):
        ablate(lambda question, prompt=PROMPT: "77", QUESTIONS, without="tools", tools=TOOLS)


def test_a_variable_of_the_users_file_is_not_taken_for_the_agents_prompt():
    with pytest.raises(InputError, match="has no prompt"):
        ablate(lambda question, prompt=None: "77", QUESTIONS, rule=1)  # this file has a PROMPT


def comparison(llm, edited, **options):
    sides = Side("with prompt.md", PROMPT, TOOLS), Side("with your edit", edited, TOOLS)
    return Comparison(react_agent, QUESTIONS, *sides, llm=llm, resume=True, **options)


@pytest.mark.parametrize(
    ("edited", "cause"),
    [
        (PROMPT + "\n", "Both sides are the same"),
        (PROMPT.replace("Final Answer: 4\n", ""), "cannot run with your edit"),
    ],
)
def test_a_useless_comparison_is_refused_before_any_run(edited, cause):
    with pytest.raises(InputError, match=cause):
        comparison(lambda messages: pytest.fail("The model was asked."), edited)


def test_a_stopped_comparison_has_a_partial_report_and_resumes():
    requests = []

    def model(messages):
        requests.append(messages)
        if len(requests) == 8:
            raise KeyboardInterrupt
        return f"Final Answer: {product_in(messages)}"

    edited = PROMPT + "3. Units: give the unit.\n"
    first = comparison(model, edited, limit=10)
    assert "20 runs" in first.forecast()
    assert first.report() is None
    with pytest.raises(KeyboardInterrupt):
        first.run(verbose=False)

    second = comparison(model, edited, limit=10)
    assert "7 of 20 runs are saved. To do: 13 runs" in second.forecast()
    partial = second.report()
    assert "partial: 2 of 10 pairs" in partial.headline()
    assert partial.html in partial.file.read_text(encoding="utf-8")

    whole = second.run(verbose=False)
    assert len(requests) == 21
    assert "partial" not in whole.headline()
    assert whole.summary["differences"] == ["with rule 3 (Units)"]
    assert json.loads((whole.folder / "without/evaluation.json").read_text())["prompt"] == edited


def test_an_edited_copy_of_the_prompt_is_compared_by_its_new_rule():
    Path("french.md").write_text(PROMPT + "3. French: réponds en français.", encoding="utf-8")
    llm = model_that_writes("{}", "{}")
    result = ablate(react_agent, QUESTIONS, against="french.md", prompt=PROMPT, llm=llm, limit=1)
    assert result.summary["differences"] == ["with rule 3 (French)"]
    assert "French: réponds en français." in repr(result)
