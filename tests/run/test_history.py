"""A conversation that outgrows the model's context goes on, with either agent."""

import json
from pathlib import Path

import pytest
from loopback import act, call, notes

from agent import react_agent
from reactloop import ModelError, ReActAgent, load_run
from reactloop.base.errors import ContextOverflow
from reactloop.base.messages import Reply, estimated_tokens
from reactloop.models.protocol import Model


class SmallContext(Model):
    """A scripted model that looks one thing up for each question, and holds few tokens."""

    def __init__(self, look_up, answer, tokens=700):
        self.look_up, self.answer, self.tokens = look_up, answer, tokens

    def __call__(self, messages, schemas=None, on_text=None):
        if estimated_tokens(messages[1:]) > self.tokens:
            raise ContextOverflow("The context is full.")
        return Reply(self.answer if "fact" in messages[-1]["content"] else self.look_up)


def look_up(text: str):
    return "fact " * 40


def text_agent(question, after, max_steps=6, **limits):
    model = SmallContext(act("look_up", "it"), "Final Answer: ok", **limits)
    options = {"tools": [look_up], "prompt": "Use {tools}", "verbose": False}
    return react_agent(question, max_steps, llm=model, after=after, **options)


def structured_agent(question, after, max_steps=6, **limits):
    model = SmallContext(call("look_up", text="it"), "ok", **limits)
    options = {"is_discard_react_memory": False, "max_react_rounds": max_steps, "verbose": False}
    return ReActAgent(tools=[look_up], llm_model=model, **options).run(question, after=after)


@pytest.fixture(params=[text_agent, structured_agent])
def ask(request):
    return request.param


@pytest.mark.parametrize("max_steps", [2, 6])
def test_the_oldest_turns_are_dropped(ask, max_steps):
    answer, noted = None, []
    for number in range(60):
        ask(f"Q{number}?", answer, max_steps).save("run.json")
        answer = load_run("run.json")
        noted += notes(answer)
        sent = answer.messages[1:]
        assert answer == "ok"
        assert [one["role"] for one in sent[::2]] == ["user"] * len(sent[::2])
        assert [one["role"] for one in sent[1::2]] == ["assistant"] * len(sent[1::2])
        assert sent[0]["content"].endswith("?")
        assert str(sent).count(f"Q{number}?") == 1
        assert f"Q{max(number - 1, 0)}?" in str(sent)
        assert "your last" not in str(sent[:-1])
    assert "Q0?" not in str(sent)
    assert "shortened" not in str(sent)
    assert 0 < noted.count("overflow") < 30


def test_a_saved_run_that_does_not_say_where_its_turns_start_goes_on(ask):
    second = ask("Q2?", ask("Q1?", None))
    saved = second.to_dict()
    del saved["turn_starts"]
    Path("old.json").write_text(json.dumps(saved), encoding="utf-8")
    assert ask("Q3?", load_run("old.json")).messages == ask("Q3?", second).messages


def test_a_question_that_cannot_fit_alone_raises(ask):
    with pytest.raises(ModelError, match="full"):
        ask("Why? " * 100, ask("Q1?", None), tokens=50)
