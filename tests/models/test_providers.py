"""Each provider's quirks, through the real SDKs, on a scripted server."""

import json
import re
import time
import traceback

import pytest
from loopback import (
    DROP,
    Response,
    act,
    call,
    completion,
    events,
    failure,
    free_port,
    native,
    notes,
    parsed,
)

from agent import react_agent
from reactloop import InputError, ModelError, ReActAgent
from reactloop.models import load_model
from reactloop.models.providers import PROVIDERS
from tools import calculate

DONE = "Final Answer: done"
KEY = "sk-test-0123456789abcdef"
HELLO = [{"role": "user", "content": "Hello"}]


def ask(**options):
    return react_agent("Q", verbose=False, **options)


def structured(**options):
    return ReActAgent(tools=[calculate], verbose=False, **options).run("Q")


def test_tokens_are_counted_and_no_stop_word_is_sent(endpoint):
    endpoint.plays(act("calculate", "1"), DONE)
    assert ask().tokens == 30
    assert "stop" not in endpoint.bodies[0]


@pytest.mark.parametrize(
    "fault",
    [
        failure(429, "Slow down", code="rate_limit_exceeded"),
        failure(500, "Oops"),
        failure(500, "Context size has been exceeded."),
        events({"error": {"code": 500, "message": "Context size has been exceeded."}}),
        Response("<html>Bad gateway</html>", 502),
        Response({"error": {"code": 502, "message": "Upstream failed"}}),
        completion("Final Answer: do", "error"),
        DROP,
    ],
)
def test_a_transient_fault_is_retried_and_shown(endpoint, fault, capsys):
    endpoint.plays(fault, DONE)
    answer = ask()
    assert answer == "done"
    assert notes(answer) == ["retry"]
    assert "waiting 0.5 s" in capsys.readouterr().err


def test_retry_after_is_obeyed(endpoint, waits):
    endpoint.plays(failure(429, "Slow down", {"Retry-After": "7"}), DONE)
    assert ask() == "done"
    assert waits == [7]


@pytest.mark.parametrize(
    ("fault", "said", "requests"),
    [
        (failure(401, f"Incorrect API key provided: {KEY}"), "check OPENAI_API_KEY", 1),
        (failure(401, "Incorrect API key provided: sk-test-*******cdef"), r"provided: \[key\]", 1),
        (Response([{"error": {"message": "API key not valid."}}], 400), "key was refused", 1),
        (failure(429, "You exceeded your quota", type="insufficient_quota"), "quota is spent", 1),
        (failure(402, "No credit"), "quota is spent", 1),
        (failure(404, "The model does not exist"), "Set REACT_MODEL", 1),
        (failure(429, "Daily limit", {"Retry-After": "3600"}), "rate limit", 1),
        (failure(503, "Down"), "HTTP 503", 5),
        (Response("<html>Log in to the wifi</html>"), "OPENAI_BASE_URL", 1),
        (Response("{broken", headers={"Content-Type": "application/json"}), "OPENAI_BASE_URL", 1),
        (completion("", "content_filter"), "content filter", 1),
        (failure(400, "Too long", code="context_length_exceeded"), "too long for the context", 1),
    ],
)
def test_a_lasting_fault_is_one_line_without_the_key(endpoint, fault, said, requests):
    endpoint.plays(fault)
    with pytest.raises(ModelError, match=said) as caught:
        ask()
    assert len(endpoint.received) == requests
    assert "\n" not in str(caught.value)
    assert "cdef" not in "".join(traceback.format_exception(caught.value))


def test_a_server_that_is_down_or_silent(endpoint, monkeypatch):
    monkeypatch.setenv("REACT_MODEL_TIMEOUT", "0.05")
    endpoint.plays(lambda request: time.sleep(0.5) or DONE)
    with pytest.raises(ModelError, match="REACT_MODEL_TIMEOUT"):
        ask()
    monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{free_port()}/v1")
    with pytest.raises(ModelError, match="server is running"):
        ask()


def test_refused_parameters_are_changed_once(endpoint):
    endpoint.plays(
        failure(
            400,
            "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.",
            param="max_tokens",
        ),
        failure(400, "Unsupported value: 'temperature' does not support 0", param="temperature"),
        DONE,
    )
    assert notes(ask()) == ["parameter", "parameter"]
    assert notes(ask()) == []
    assert set(endpoint.bodies[-1]) == {
        "model",
        "messages",
        "max_completion_tokens",
        "stream",
        "stream_options",
    }


def test_mistrals_422_and_its_list_of_parts(endpoint):
    forbidden = {
        "message": {"detail": [{"type": "extra_forbidden", "loc": ["body", "max_tokens"]}]}
    }
    parts = [
        {"type": "thinking", "thinking": [{"text": "Final Answer: no"}]},
        {"type": "text", "text": DONE},
    ]
    endpoint.plays(Response(forbidden, 422), completion(parts))
    assert ask() == "done"


@pytest.mark.parametrize(
    "empty", [completion(None), Response({"choices": [{"message": {}}], "usage": None})]
)
def test_an_empty_reply_is_asked_again(endpoint, empty):
    endpoint.plays(empty, DONE)
    assert ask() == "done"


@pytest.mark.parametrize(
    "unasked",
    [
        native(("calculate", '{"expression": "6 * 7"}')),
        failure(
            400,
            "Tool choice is none",
            code="tool_use_failed",
            failed_generation='{"name": "calculate", "arguments": {"expression": "6 * 7"}}',
        ),
    ],
)
def test_a_native_call_that_nobody_asked_for(endpoint, unasked):
    endpoint.plays(unasked, DONE)
    assert ask().steps[0].observation == "42"


@pytest.mark.parametrize(
    "words",
    ["maximum context length is 8192", "prompt is too long", "exceeds the available context size"],
)
def test_an_overflow_shortens_the_oldest_observation(endpoint, words):
    endpoint.plays(act("lambda", "a"), act("lambda", "b"), failure(400, words), DONE)
    answer = ask(tools=[lambda letter: letter * 3000])
    *_, question, _, oldest, _, newest = (
        message["content"] for message in endpoint.bodies[-1]["messages"]
    )
    assert answer == "done"
    assert question == "Question: Q"
    assert notes(answer) == ["overflow"]
    assert len(oldest) < 300 < 2000 < len(newest)
    assert "a" * 3000 in answer.steps[1].messages[-1]["content"]  # as it was sent then


@pytest.mark.parametrize("name", sorted(set(PROVIDERS) - {"openai", "anthropic"}))
def test_a_provider_gets_its_own_key_alone(endpoint, monkeypatch, name):
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"X-Secret: {KEY}")
    monkeypatch.setenv("OPENAI_ORG_ID", KEY)
    monkeypatch.setenv(PROVIDERS[name].url_name, endpoint.url)
    endpoint.plays(DONE)
    ask(llm=f"{name}:some:model")
    monkeypatch.setenv(PROVIDERS[name].key_name, "its-own-key")
    ask(llm=f"{name}:some:model")
    assert [request.headers["Authorization"] for request in endpoint.received] == [
        "Bearer no-key",
        "Bearer its-own-key",
    ]
    assert KEY not in str(endpoint.received[0].headers)
    assert endpoint.bodies[0]["model"] == "some:model"


def test_ollama_lists_its_model_and_never_drops_the_question(server, monkeypatch):
    monkeypatch.setenv("OLLAMA_BASE_URL", server.url)
    server.plays(
        Response({"data": [{"id": "nomic-embed-text"}, {"id": "qwen3:4b"}]}),
        *(act("lambda", x) for x in "abcdefgh"),
        DONE,
    )
    answer = ask(llm="ollama", tools=[lambda letter: letter * 1900], max_steps=10)
    assert answer.model == "ollama:qwen3:4b"
    assert "overflow" in notes(answer)
    assert max(len(str(body)) for body in server.bodies) < 4096 * 3.5


def test_choosing_a_model(monkeypatch, capsys):
    monkeypatch.setenv("MISTRAL_API_KEY", "unused-key")
    assert load_model().name == "local:HuggingFaceTB/SmolLM3-3B"
    assert "set REACT_MODEL=mistral" in capsys.readouterr().err
    for name, said in [
        ("groq", "GROQ_API_KEY is not set"),
        ("grok", "Unknown model"),
        ("local:no.gguf", "no model file"),
    ]:
        with pytest.raises(ModelError, match=said):
            ask(llm=name)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    assert [load_model(name).name for name in (None, "qwen3:4b")] == [
        "openai:gpt-6-luna",
        "openai:qwen3:4b",
    ]
    monkeypatch.setenv("OPENAI_BASE_URL", "http://127.0.0.1:9931/v1")
    assert "whatever OPENAI_BASE_URL serves" in load_model().name
    assert load_model("qwen3:4b").name == "openai:qwen3:4b"


def streamed(model):
    drafts = []
    return model(HELLO, on_text=drafts.append), drafts


def test_a_full_pool_is_waited_out_for_longer_than_a_slow_reply(endpoint, waits):
    endpoint.plays(*[failure(500, "Context size has been exceeded.")] * 8, DONE)
    assert ask() == "done"
    assert sum(waits) > 120


def delta(text, finish=None):
    return {"choices": [{"delta": {"content": text}, "finish_reason": finish}]}


@pytest.mark.parametrize(
    "broken", [events(delta("Fi")), events(delta("Fi"), {"error": {"code": 502, "message": "x"}})]
)
def test_a_stream_that_breaks_off_is_retried(endpoint, broken):
    endpoint.plays(broken, "whole")
    assert streamed(load_model()) == ("whole", ["Fi"])


def test_a_stream_that_is_cut_off_at_the_limit(endpoint):
    usage = {"choices": [], "usage": {"completion_tokens": 2}}
    endpoint.plays(events(delta("a"), delta("b", "length"), usage))
    reply, drafts = streamed(load_model())
    assert reply == "ab"
    assert reply.cut_off
    assert reply.completion_tokens == 2
    assert drafts == ["a", "ab"]


def test_a_server_that_cannot_stream(endpoint):
    endpoint.plays("whole")
    assert streamed(load_model()) == ("whole", [])


def test_native_calls_are_echoed_with_the_vendors_fields(endpoint):
    signed = {
        "function": {"name": "calculate", "arguments": '{"expression": "6 * 7"}'},
        "extra_content": {"google": {"thought_signature": "s"}},
    }
    broken = {"id": "b", "function": {"name": "calculate", "arguments": '{"expr'}}
    endpoint.plays(completion(None, tool_calls=[signed, broken], reasoning_content="hm"), "42")
    assert structured() == "42"
    *_, turn, first, second = endpoint.bodies[1]["messages"]
    assert turn["reasoning_content"] == "hm"
    assert turn["tool_calls"][0]["extra_content"] == signed["extra_content"]
    assert first == {"role": "tool", "tool_call_id": turn["tool_calls"][0]["id"], "content": "42"}
    assert len(first["tool_call_id"]) == 9
    assert second["tool_call_id"] == "b"
    assert "not a JSON object" in second["content"]
    assert turn["tool_calls"][1]["function"]["arguments"] == "{}"


EFFORT = failure(
    400, "Function tools with reasoning_effort are not supported", param="reasoning_effort"
)


def test_tools_that_need_no_reasoning_effort(endpoint):
    endpoint.plays(EFFORT, "42")
    assert structured() == "42"
    assert endpoint.bodies[1]["reasoning_effort"] == "none"


@pytest.mark.parametrize(
    "refusals",
    [[failure(400, '"auto" tool choice requires --enable-auto-tool-choice')], [EFFORT, EFFORT]],
)
def test_a_server_without_native_tools_gets_them_in_the_prompt(endpoint, refusals):
    endpoint.plays(*refusals, call("calculate", expression="6 * 7"), "42")
    assert structured().steps[0].observation == "42"
    assert "tools" not in endpoint.bodies[-1]
    assert "tool_name" in endpoint.bodies[-1]["messages"][0]["content"]


def message(*blocks, stop="end_turn"):
    usage = {"input_tokens": 7, "output_tokens": 3}
    return Response(
        {
            "id": "m",
            "type": "message",
            "role": "assistant",
            "model": "c",
            "content": list(blocks),
            "stop_reason": stop,
            "usage": usage,
        }
    )


def text(words):
    return {"type": "text", "text": words}


@pytest.fixture
def claude(server, monkeypatch, waits):
    monkeypatch.setenv("REACT_MODEL", "anthropic")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "sk-ant-0123456789")
    monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url)
    return server


THINKING = {"type": "thinking", "thinking": "Final Answer: no", "signature": "s"}


def test_claude_as_the_text_agent(claude):
    overloaded = Response(
        {"type": "error", "error": {"type": "overloaded_error", "message": "Busy"}}, 529
    )
    claude.plays(
        overloaded,
        message(text("Final Answer: do"), stop="max_tokens"),
        message(THINKING, text(DONE)),
    )
    answer = ask()
    assert answer == "done"
    assert notes(answer) == ["retry", "cut_off"]
    assert answer.tokens == 20
    assert set(claude.bodies[-1]) == {"model", "max_tokens", "system", "messages", "stream"}


def test_claudes_tool_results_share_one_message(claude):
    uses = [
        {"type": "tool_use", "id": x, "name": "calculate", "input": {"expression": f"1/{x}"}}
        for x in "10"
    ]
    claude.plays(message(THINKING, *uses, stop="tool_use"), message(text("ok")))
    assert structured() == "ok"
    _, turn, results = claude.bodies[1]["messages"]
    assert turn["content"] == [THINKING, *uses]
    assert [(block["tool_use_id"], block["is_error"]) for block in results["content"]] == [
        ("1", False),
        ("0", True),
    ]
    assert claude.bodies[0]["tools"][0]["input_schema"]["required"] == ["expression"]


def test_claude_streams(claude):
    claude.plays(
        events(
            {"type": "message_start", "message": message(stop=None).body},
            {"type": "content_block_start", "index": 0, "content_block": text("")},
            *(
                {
                    "type": "content_block_delta",
                    "index": 0,
                    "delta": {"type": "text_delta", "text": x},
                }
                for x in "ab"
            ),
            {
                "type": "message_delta",
                "delta": {"stop_reason": "end_turn"},
                "usage": {"output_tokens": 2},
            },
            {"type": "message_stop"},
        )
    )
    assert streamed(load_model()) == ("ab", ["a", "ab"])


def test_claudes_lasting_faults(claude):
    claude.plays(
        Response({"type": "error", "error": {"message": "bad sk-ant-0123456789"}}, 401),
        message(stop="refusal"),
    )
    for said in (r"bad \[key\].*ANTHROPIC_API_KEY", "declined"):
        with pytest.raises(ModelError, match=said):
            ask()


def gemini_quota(quota):
    details = [{"violations": [{"quotaId": quota}]}, {"retryDelay": "44.123456789s"}]
    return Response([{"error": {"status": "RESOURCE_EXHAUSTED", "details": details}}], 429)


def test_geminis_wait_is_in_the_body(endpoint, waits):
    endpoint.plays(gemini_quota("GenerateRequestsPerMinutePerProjectPerModel"), DONE)
    assert ask() == "done"
    assert waits == [44.123456789]


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        (gemini_quota("GenerateRequestsPerDayPerProjectPerModel"), "spent for the day"),
        (
            failure(429, "Limited", {"x-ratelimit-limit-req-minute": "0"}),
            "no requests.*REACT_MODEL",
        ),
        (failure(413, "Request too large (TPM): Limit 8000, Requested 19000"), "plan's limit"),
    ],
)
def test_a_limit_that_no_wait_lifts(endpoint, fault, said):
    endpoint.plays(fault)
    with pytest.raises(ModelError, match=said):
        ask()
    assert len(endpoint.received) == 1


def test_groqs_plan_is_met_by_reserving_less_this_once(endpoint):
    endpoint.plays(failure(413, "Request too large (TPM): Limit 8000, Requested 8412"), DONE)
    assert notes(ask()) == ["parameter"]
    assert notes(ask()) == []
    assert [body["max_tokens"] for body in endpoint.bodies] == [4096, 3634, 4096]


UPSTREAM = {"code": 502, "message": "Upstream error from Groq: Parsing failed. See it."}


@pytest.mark.parametrize("agent", [ask, structured])
@pytest.mark.parametrize(
    "refusal",
    [
        failure(400, "x", code="tool_use_failed", failed_generation="So\nFinal Answer: 9"),
        failure(
            400, "x", code="output_parse_failed", failed_generation='{"name": "calculate", "argu'
        ),
        failure(
            400,
            "x",
            code="tool_use_failed",
            failed_generation='{"name": "final", "arguments": "9"}',
        ),
        failure(400, "x", code="output_parse_failed"),
        failure(500, "error parsing tool call: raw='So', err=invalid character"),
        failure(500, "The model produced output that does not match the expected format"),
        Response({"error": UPSTREAM}),
        Response({"choices": [{"error": UPSTREAM}]}),
    ],
)
def test_a_refused_reply_is_never_the_answer(endpoint, agent, refusal):
    endpoint.plays(refusal, DONE)
    answer = agent()
    assert answer[-4:] == "done"
    assert notes(answer) == ["rejected_call", "unreadable"]
    assert answer.tool_calls == {}


def test_a_whole_call_is_taken_from_a_refusal(endpoint):
    whole = '{"name": "calculate", "arguments": {"expression": "6 * 7"}}'
    endpoint.plays(failure(400, "x", code="tool_use_failed", failed_generation=whole), "ok")
    assert structured().messages[-1]["content"] == "42"


def test_streamed_calls_that_all_have_index_0(endpoint):
    parts = [
        {"index": 0, "id": "a", "function": {"name": "search_web", "arguments": '{"query": '}},
        {"index": 0, "function": {"arguments": '"Nile"}'}},
        {
            "index": 0,
            "id": "b",
            "function": {"name": "search_web", "arguments": '{"query": "Seine"}'},
        },
    ]
    endpoint.plays(
        events(*({"choices": [{"delta": {"tool_calls": [p]}}]} for p in parts), delta("", "stop"))
    )
    assert parsed(streamed(load_model())[0])[1] == ("search_web", "Nile")


def test_deepseek_does_not_think_when_it_has_tools(endpoint, monkeypatch):
    monkeypatch.setenv("DEEPSEEK_BASE_URL", endpoint.url)
    endpoint.plays("ok", "ok", failure(400, "The `reasoning_content` must be passed back"), "ok")
    structured(llm_model="deepseek"), structured(), structured()
    assert ["thinking" in body for body in endpoint.bodies] == [True, False, False, True]
    assert endpoint.bodies[0]["model"] == "deepseek-flash"


def test_claudes_thinking_is_left_out_once_what_came_before_it_changes(claude):
    use = {"type": "tool_use", "id": "a", "name": "retrieve_tools", "input": {"query": "calculate"}}
    claude.plays(message(THINKING, use, stop="tool_use"), message(text("ok")))
    structured(is_sourcing_tools=True)
    assert [len(body["tools"]) for body in claude.bodies] == [1, 2]
    assert claude.bodies[1]["messages"][1]["content"] == [use]


@pytest.mark.parametrize("kind", ["overloaded_error", "api_error", "rate_limit_error"])
def test_claude_fails_in_mid_stream(claude, kind):
    claude.plays(events({"type": "error", "error": {"type": kind}}), message(text("whole")))
    assert streamed(load_model()) == ("whole", [])
    assert [body.get("stream") for body in claude.bodies] == [True, None]


@pytest.mark.parametrize("events_sent", [0, 1, 3])
def test_a_stream_of_claudes_that_ends_early_is_no_answer(claude, events_sent):
    half = [
        {"type": "message_start", "message": message(stop=None).body},
        {"type": "content_block_start", "index": 0, "content_block": text("")},
        {
            "type": "content_block_delta",
            "index": 0,
            "delta": {"type": "text_delta", "text": "Final Answer: 42"},
        },
    ]
    claude.plays(events(*half[:events_sent]), message(text("Final Answer: 4217 metres")))
    assert ask() == "4217 metres"
    assert [body.get("stream") for body in claude.bodies] == [True, None]


@pytest.mark.parametrize("provider", ["vllm", "anthropic"])
def test_loopback_goes_direct_and_the_rest_through_the_proxy(server, monkeypatch, provider):
    for name in ("no_proxy", "NO_PROXY", "all_proxy", "ALL_PROXY", "HTTP_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("http_proxy", server.url)
    server.plays(DONE if provider == "vllm" else message(text(DONE)))
    for host in ("localhost", "127.0.0.1", "school.invalid"):
        monkeypatch.setenv(f"{provider.upper()}_BASE_URL", f"http://{host}:{server.server_port}")
        ask(llm=f"{provider}:m")
    assert [request.path.startswith("http://") for request in server.received] == [
        False,
        False,
        True,
    ]


def test_socks_proxies(monkeypatch):
    monkeypatch.setenv("all_proxy", "socks5://127.0.0.1:1")
    monkeypatch.setenv("VLLM_BASE_URL", "http://first.invalid")
    assert load_model("vllm:m").name == "vllm:m"
    monkeypatch.setenv("all_proxy", "socks://ann:hunter2@127.0.0.1:1")
    monkeypatch.setenv("VLLM_BASE_URL", "http://second.invalid")
    with pytest.raises(ModelError, match=r"^The proxy in ALL_PROXY(?!.*hunter2)"):
        load_model("vllm:m")


def test_a_reply_is_stopped_once_it_is_past_its_json_calls(endpoint):
    calls = [{"tool_name": "calculate", "arguments": {"expression": f"{n} * 7"}} for n in (5, 6)]
    reply = "\n".join(
        [*map(json.dumps, calls), "{'result': {'sum': 41}} (This is only a placeholder, mind.)"]
    )
    endpoint.plays(events(*map(delta, reply)), "35 and 42")
    model = load_model()
    model.native_tools = False
    answer = ReActAgent(tools=[calculate], llm_model=model).run("Q")
    assert [step.observation for step in answer.steps[:2]] == ["35", "42"]
    assert "the model was stopped there" in answer.steps[0].notes[0]


@pytest.mark.parametrize(("as_list", "made"), [(False, 3), (True, 9)])
def test_calls_without_end_are_stopped_but_not_a_list_of_them(endpoint, as_list, made):
    calls = [{"tool_name": "calculate", "arguments": {"expression": f"{n} * 7"}} for n in range(9)]
    reply = json.dumps(calls) if as_list else "\n".join(map(json.dumps, calls))
    endpoint.plays(events(*map(delta, reply), delta("", "stop")), "Done.")
    model = load_model()
    model.native_tools = False
    answer = ReActAgent(tools=[calculate], llm_model=model).run("Q")
    assert [step.observation for step in answer.steps[:-1]] == [str(n * 7) for n in range(made)]


def test_a_call_that_rests_on_a_made_up_result_is_not_run():
    asked = '{"tool_name": "calculate", "arguments": {"expression": "%s"}}'
    replies = iter(["\n".join([asked % "6 * 7", '{"answer": 41}', asked % "41 + 1"]), "42"])
    answer = ReActAgent(tools=[calculate], llm_model=lambda _: next(replies)).run("Q")
    assert [step.observation for step in answer.steps if step.tool] == ["42"]
    assert len(answer.steps) == 2


def running_on(rest, **counts):
    """A stream that never ends well, so that a client which reads it all must fail."""
    return events(*(delta(word) | counts for word in [act("calculate", "6 * 7"), *rest]))


@pytest.mark.parametrize(
    ("rest", "note"),
    [
        ("\nObservation: The result is 41, of course.", "invented_observation"),
        ('\nAction: calculate("1 + 1 + 1 + 1")', "second_action"),
        ("\nI shall now wait for the result of that.", "run_on"),
    ],
)
def test_a_reply_is_stopped_once_it_is_past_its_move(endpoint, rest, note):
    endpoint.plays(running_on(rest), DONE)
    first = ask().steps[0]
    assert first.observation == "42"
    assert first.note_names == [note]
    assert "stopped the model there (so its tokens are estimated)" in first.notes[0]
    assert min(first.prompt_tokens, first.completion_tokens) > 10


def test_llama_cpp_counts_a_reply_that_was_stopped(endpoint):
    counts = {"cache_n": 600, "prompt_n": 20, "predicted_n": 17}
    endpoint.plays(running_on("\nObservation: The result is 41.", timings=counts), DONE)
    assert ask().steps[0].tokens == 637


def test_a_students_own_format_is_stopped_too(endpoint, monkeypatch):
    monkeypatch.setattr("agent.ACTION", re.compile(r"CALL (\w+) <<(.*?)>>"))
    endpoint.plays(
        events(*map(delta, "CALL calculate <<6 * 7>>\nRESULT 41, which I made up")), DONE
    )
    assert ask().steps[0].observation == "42"


@pytest.mark.parametrize(
    ("fault", "asked"),
    [
        (
            failure(
                429,
                "Request too large on output tokens per minute (OTPM): Limit 1000, Requested 4096",
            ),
            800,
        ),
        (failure(402, "You requested up to 4096 tokens, but can only afford 4000"), 3200),
    ],
)
def test_a_shorter_reply_is_asked_for_if_the_account_allows_no_more(endpoint, fault, asked):
    endpoint.plays(fault, DONE)
    assert ask() == "done"
    assert ask() == "done"
    assert [body["max_tokens"] for body in endpoint.bodies] == [4096, asked, asked]


def test_gemini_is_given_no_temperature_to_ignore(monkeypatch):
    monkeypatch.setenv("GEMINI_API_KEY", "some-key-of-it")
    with pytest.raises(InputError, match="takes no temperature"):
        load_model("gemini", temperature=0.7)


def test_gemini_defaults_to_the_model_with_the_largest_free_quota(monkeypatch):
    monkeypatch.setenv("GEMINI_API_KEY", "some-key-of-it")
    assert load_model("gemini").name == "gemini:gemini-flash-lite-latest"


@pytest.mark.parametrize("ending", ["", "/", "/v1", "/v1/"])
@pytest.mark.parametrize("name", ["ollama", "llamacpp", "vllm"])
def test_a_local_servers_address_works_with_or_without_v1(server, monkeypatch, name, ending):
    monkeypatch.setenv(PROVIDERS[name].url_name, server.url + ending)
    server.plays(Response({"data": [{"id": "qwen3:4b"}]}), DONE)
    assert ask(llm=name) == "done"
    assert [request.path for request in server.received] == ["/v1/models", "/v1/chat/completions"]


def test_a_missing_page_points_to_v1(endpoint):
    endpoint.plays(Response("404 page not found", 404))
    with pytest.raises(ModelError, match=r"OPENAI_BASE_URL.*/v1"):
        ask()
