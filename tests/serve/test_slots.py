"""Which slot a request gets, which part of it is the prompt, and how many states are kept."""

from types import SimpleNamespace

import pytest

from reactloop.serve import slots
from reactloop.serve.slots import SharedPrompts, SlotPool, prompt_of


def test_each_conversation_keeps_a_slot_of_its_own():
    pool, talks = SlotPool(8), [["prompt", f"question {n}"] for n in range(4)]
    for step in range(3):
        taken = []
        for talk in talks:
            with pool.take(list(talk)) as slot:
                taken.append(slot)
            talk += ["reply", "observation"]
        assert taken == [(number, step == 0) for number in range(4)]


def test_a_prompt_never_takes_in_a_question():
    roles = ["system", "user", "assistant", "user", "assistant", "user"]
    messages = [{"role": role, "content": str(n)} for n, role in enumerate(roles)]
    request = {"messages": messages, "tools": ["a tool"], "user": "ann"}
    assert prompt_of(request, None) == {"messages": messages[:1], "tools": ["a tool"]}
    assert prompt_of(request, 3)["messages"] == messages[:3]
    assert prompt_of({"messages": messages[:4]}, 99)["messages"] == messages[:3]
    assert prompt_of({"messages": messages[1:]}, None) is None


@pytest.mark.parametrize(("limit", "value"), [("MAX_STATES", 3), ("MAX_STATE_BYTES", 35)])
def test_the_longest_unused_states_are_deleted(tmp_path, monkeypatch, limit, value):
    monkeypatch.setattr(slots, limit, value)
    prompts = SharedPrompts(SimpleNamespace(folder=tmp_path))
    for name in "abcade":
        file = tmp_path / f"{name}.bin"
        file.write_bytes(bytes(10))
        prompts.mark_as_used(file)
    assert sorted(file.stem for file in tmp_path.iterdir()) == ["a", "d", "e"]
