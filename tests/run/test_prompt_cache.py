"""A prompt that is parsed once must still behave as if it were read anew."""

import os
from pathlib import Path

from agent import react_agent


def system_message(path):
    answer = react_agent("Q", prompt=path, tools=[], llm=lambda messages: "Final Answer: ok")
    return answer.messages[0]


def test_an_edit_shows_also_with_the_same_size_and_time():
    path = Path("mine.md")
    for text in ("Be brief.", "Be quick."):
        path.write_text(text)
        os.utime(path, (0, 0))
        assert system_message(path)["content"] == text


def test_a_run_that_changes_its_messages_does_not_change_the_next_runs():
    path = Path("mine.md")
    path.write_text("Be brief.")
    system_message(path)["content"] += " Alice's secret."
    assert system_message(path)["content"] == "Be brief."
