"""`reactloop serve` on a real model, SmolLM2-135M. What is read is counted in tokens."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
import requests

from reactloop import serve as endpoint
from reactloop.models import load_model
from reactloop.models.local import engine, pinned
from reactloop.models.protocol import PROMPT_HEADER
from reactloop.serve import slots
from reactloop.serve.proxy import Proxy

KEY = "the-class-key"
STUDENTS = 8


@pytest.fixture(scope="module")
def served(home):
    """The server, in a thread, with the engine's counters switched on."""
    proxies, is_serving = [], threading.Event()
    start = engine.start

    class WatchedProxy(Proxy):
        def serve_forever(self):
            proxies.append(self)
            is_serving.set()
            super().serve_forever()

    def serve():
        try:
            endpoint.serve(pinned.SMALLEST, "127.0.0.1", 0, KEY, STUDENTS)
        finally:
            is_serving.set()

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("REACT_HOME", str(home))
        patch.setattr(endpoint, "Proxy", WatchedProxy)
        patch.setattr(endpoint, "CONTEXT_TOKENS", 1024)
        patch.setattr(engine, "start", lambda *a, **k: start(*a, endpoint_metrics=True, **k))
        thread = threading.Thread(target=serve)
        thread.start()
        is_serving.wait()
    (proxy,) = proxies
    folder = proxy.engine.folder
    yield SimpleNamespace(url=f"http://127.0.0.1:{proxy.server_port}", proxy=proxy, folder=folder)
    proxy.shutdown()
    thread.join()
    assert list(folder.iterdir()) == []


def post(url, body, key=KEY, **headers):
    return requests.post(url, json=body, headers={"Authorization": f"Bearer {key}", **headers})


def tokens_read(served):
    """By the engine's own count, so that reading ahead is counted too."""
    headers = {"Authorization": f"Bearer {served.proxy.engine.key}"}
    text = requests.get(f"{served.proxy.engine.address}/metrics", headers=headers).text
    return float(re.search(r"^llamacpp:prompt_tokens_total (\S+)", text, re.MULTILINE)[1])


def user(text):
    return {"role": "user", "content": text}


def prompt_about(subject, ending=""):
    system = {"role": "system", "content": f"{subject}: be brief and kind. " * 15 + ending}
    return [system, user("An example question? " * 15), {"role": "assistant", "content": "Yes."}]


def ask(served, messages, prompt_length=None, **fields):
    headers = {PROMPT_HEADER: str(prompt_length)} if prompt_length else {}
    body = {"messages": messages, "max_tokens": 1, **fields}
    return post(f"{served.url}/v1/chat/completions", body, **headers).json()["timings"]


def test_eight_first_requests_together_read_the_prompt_once(served, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", f"{served.url}/v1")
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("REACT_REPLY_TOKENS", "4")
    prompt = prompt_about("France")

    def student(number):
        model = load_model()
        model.prepare(prompt)
        return model([*prompt, user(f"Who am I, number {number}?")])

    before = tokens_read(served)
    with ThreadPoolExecutor(STUDENTS) as pool:
        replies = list(pool.map(student, range(STUDENTS)))
    read = tokens_read(served) - before
    whole_request = replies[0].prompt_tokens
    assert whole_request > 180
    assert whole_request < read < whole_request + STUDENTS * 20


def test_a_copied_state_gives_the_reply_of_a_fresh_reading(served):
    messages = [{"role": "system", "content": "The password is tulip."}, user("The password is?")]
    body = {"messages": messages, "max_tokens": 8, "temperature": 0}
    url = f"{served.url}/v1/chat/completions"
    _, copied, fresh = (post(url, body | {"cache_prompt": n < 2}).json() for n in range(3))
    assert copied["timings"]["cache_n"] > fresh["timings"]["cache_n"] == 0
    assert copied["choices"][0]["message"] == fresh["choices"][0]["message"]


def test_any_client_shares_its_system_message_and_keeps_its_history(served):
    talks = [[prompt_about("Spain")[0], user(f"I am {n}.")] for n in range(STUDENTS)]
    assert max(ask(served, talk)["prompt_n"] for talk in talks) < 15
    more = [{"role": "assistant", "content": "Hi."}, user("Bye.")]
    assert max(ask(served, talk + more)["prompt_n"] for talk in talks) < 20


@pytest.mark.parametrize("prompt_length", [None, 3])
def test_a_saved_state_holds_no_question(served, prompt_length):
    def state_size(*conversation):
        served.proxy.prompts.delete_all()
        ask(served, [*prompt_about("Peru"), *conversation], prompt_length)
        (file,) = served.folder.iterdir()
        return file.stat().st_size

    secret = user("My diagnosis is secret. " * 5)
    later_step = [secret, {"role": "assistant", "content": "Oh."}, secret]
    assert state_size(user("Hi.")) == state_size(*later_step) > 10_000


def test_an_edited_prompt_is_read_from_the_edit_and_few_states_are_kept(served, monkeypatch):
    monkeypatch.setattr(slots, "MAX_STATES", 2)
    ask(served, [prompt_about("Chile")[0], user("Hi.")])
    before = tokens_read(served)
    for number in range(4):
        timings = ask(served, [prompt_about("Chile", f"Rule {number}.")[0], user("Hi.")])
    assert tokens_read(served) - before < 4 * 30 < 4 * timings["cache_n"]
    assert len(list(served.folder.iterdir())) == 2


@pytest.mark.parametrize("prompt", [[], [{"role": "system", "content": "Be brief."}]])
def test_a_slot_keeps_nothing_of_its_last_conversation(served, prompt):
    secret = "My diagnosis is secret. " * 3
    for number in range(STUDENTS):
        whole = ask(served, [*prompt, user(f"{secret}{number}")])
    assert ask(served, [*prompt, user(secret)], id_slot=0)["prompt_n"] >= whole["prompt_n"] - 1 > 15


@pytest.mark.parametrize(
    "path", ["/slots/0?action=save", "/v1/slots/0?action=restore", "/v1/../slots/0?action=erase"]
)
def test_a_client_cannot_save_or_restore_a_slot(served, path):
    body = {"filename": "mine.bin"}
    assert post(served.url + path, body).status_code == 404
    assert post(f"{served.proxy.engine.address}/slots/0?action=save", body).status_code == 401
    assert not (served.folder / "mine.bin").exists()


def test_the_routes_and_bad_requests(served):
    def get(path):
        return requests.get(served.url + path, headers={"Authorization": f"Bearer {KEY}"})

    chat = f"{served.url}/v1/chat/completions"
    statuses = [get(path).status_code for path in ("/v1/models", "/health", "/slots", "/metrics")]
    assert statuses == [200, 200, 404, 404]
    assert post(f"{served.url}/v1/completions", {"prompt": "Hi", "max_tokens": 1}).ok
    assert post(f"{served.url}/v1/responses", {"input": "Hi", "max_output_tokens": 1}).ok
    assert post(chat, {"messages": [user("Hi")]}, "guess").status_code == 401
    assert [post(chat, body).status_code for body in ([], {"messages": ["Hi"]}, {})] == [400] * 3
    too_long = [{"role": "system", "content": "word " * 2000}, user("Hi")]
    assert "context size" in post(chat, {"messages": too_long}).text
