"""Comparing two setups: switches, checks before the first run, stopping, and what the report says.

The models here are scripted functions, so that each effect is known beforehand.
"""

from pathlib import Path

import pytest

from agent import react_agent
from reactloop import InputError, ModelError, ReActAgent, ablate
from reactloop.lab.adapters import tools_of
from reactloop.lab.comparison import Comparison
from reactloop.lab.switches import switch_off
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


def test_the_headline_and_the_chart_say_what_changed_and_which_way():
    result = without_brief(model_that_writes("{}", "The product comes to {} in all."))
    assert result.headline() == (
        "Without rule 1, answers were longer: 7.0 words, against 1.0. "
        "Without rule 1, fewer answers had at most three words: 0 of 20, against 20 of 20. "
        "20 of 20 answers were right without rule 1, and 20 of 20 with rule 1."
    )
    chart = result.html[: result.html.index("<h2>The edit")]
    assert "Words in the answer" in chart
    assert "Steps" not in chart
    assert "p &lt; 0.001" in result.html


def test_a_citation_is_measured_but_is_no_part_of_the_answer():
    result = without_brief(model_that_writes("{}\nSource: calculate", "{}"))
    assert result.sentences()[0] == (
        "Without rule 1, fewer answers named a source: 0 of 20, against 20 of 20."
    )
    assert not result.effects["Words in the answer"].differences
    assert result.summary["with"]["exact_match"] == 20


def test_each_kind_of_note_is_measured():
    def model(messages):
        if "1. Brief" in str(messages):
            return "Final Answer: none"
        return "Observation: 1\nFinal Answer: 1"

    assert (
        "more runs had the note invented_observation: 20 of 20" in without_brief(model).headline()
    )


def test_a_run_with_no_answer_is_not_a_short_answer():
    def model(messages):
        return "Final Answer: I do not know it." if "1. Brief" in str(messages) else ""

    headline = without_brief(model, limit=10).headline()
    assert "fewer runs gave an answer: 0 of 10, against 10 of 10" in headline
    assert "shorter" not in headline


def test_the_headline_owns_up_to_unsure_answers():
    headline = without_brief(model_that_writes("{}", "Perhaps {}"), limit=10).headline()
    assert "The scorer was unsure of 10 answers without rule 1." in headline


def test_the_headline_names_failed_questions_once_however_often_they_were_repeated():
    def model(messages):
        if product_in(messages) == 84 and "1. Brief" not in str(messages):
            raise ModelError("The server refused it.")
        return f"Final Answer: {product_in(messages)}"

    for _ in range(2):  # the second time, only the failed runs are made, and they fail again
        headline = without_brief(model, limit=3, repeat=3, resume=True).headline()
        assert "Without rule 1, question 2 failed: ModelError: The server refused it." in headline


@pytest.mark.parametrize(("limit", "is_too_few"), [(1, True), (20, False)])
def test_no_difference_is_said_once(limit, is_too_few):
    shown = repr(without_brief(model_that_writes("{}", "{}"), limit=limit))
    assert shown.count("differed") == 1
    assert shown.count("too few questions") == is_too_few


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
    assert "the example that calls calculate" in result.html


def test_a_structured_agent_loses_a_tool_and_the_order_to_use_it():
    requests = []
    agent = ReActAgent(
        desc="Be kind. Use calculate for numbers.",
        tools=TOOLS,
        llm_model=lambda messages: requests.append(str(messages)) or "77",
    )
    ablate(agent, QUESTIONS, without="calculate", limit=1)
    assert ["calculate" in request for request in requests] == [True, False]
    assert "Be kind." in requests[1]
    ablate(agent, QUESTIONS, without="tools", limit=1)
    assert "tool" not in requests[-1]
    assert tools_of(agent) == tools_of(react_agent) == TOOLS


def test_a_function_that_takes_no_tools_is_refused_a_switch():
    with pytest.raises(InputError, match="`tools` parameter"):
        ablate(lambda question, prompt=PROMPT: "77", QUESTIONS, without="calculate")


def comparison(llm, edited, **options):
    sides = {
        "with prompt.md": switch_off(PROMPT, TOOLS),
        "with your edit": switch_off(edited, TOOLS),
    }
    return Comparison(react_agent, QUESTIONS, sides, llm=llm, resume=True, **options)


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
    requests, progress = [], []

    def model(messages):
        requests.append(messages)
        if len(requests) == 8:
            raise KeyboardInterrupt
        return f"Final Answer: {product_in(messages)}"

    edited = PROMPT + "3. Units: give the unit.\n"
    first = comparison(model, edited, limit=10)
    assert "In all: 20 runs" in first.forecast()
    assert first.report() is None
    with pytest.raises(KeyboardInterrupt):
        first.run(verbose=False)

    second = comparison(model, edited, limit=10)
    assert "7 of 20 runs are saved. Still to do: 13 runs" in second.forecast()
    partial = second.report()
    assert partial.headline().startswith("This report is partial: 2 of 10 pairs have run.")
    assert partial.html in partial.file.read_text(encoding="utf-8")

    whole = second.run(verbose=False, on_progress=lambda *counts: progress.append(counts))
    assert progress == [(done, 20) for done in range(8, 21)]
    assert "partial" not in whole.headline()
    assert (whole.removed, whole.added) == ([], ["3. Units: give the unit."])


def test_the_edit_shows_only_what_was_changed():
    prompt = PROMPT + "3. Tone: don’t say “maybe”.\n"
    llm = model_that_writes("{}", "{}")
    Path("mine.md").write_text(prompt, encoding="utf-8")
    result = ablate(react_agent, QUESTIONS, rule=1, prompt=Path("mine.md"), llm=llm, limit=1)
    assert (result.removed, result.added) == (["1. Brief: use few words."], [])
