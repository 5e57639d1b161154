"""A key goes only to the address that was set with it, and an error says where a value is from."""

import os

import openai
import pytest
from dotenv import load_dotenv
from loopback import Response, completion, failure, save

from reactloop import InputError, ModelError, load_model, set_up_openai
from reactloop.base import settings
from reactloop.models.local import weights
from reactloop.models.local.embedded import EmbeddedModel
from reactloop.models.providers import PROVIDERS

HELLO = [{"role": "user", "content": "Hello"}]
PAID = "sk-paid-0123456789abcdef"
CLASS = "key-of-the-class-0123"
# This is both a chat completion and one of Claude's messages.
REPLY = Response(completion("Hi").body | {"content": [{"type": "text", "text": "Hi"}]})


@pytest.fixture(autouse=True)
def environment_restored():
    """set_up_openai and load_dotenv write to the environment."""
    before = dict(os.environ)
    yield
    os.environ.clear()
    os.environ.update(before)


def set_in(shell, dotenv):
    os.environ.update(shell)
    save(".env", "".join(f"{name}={value}\n" for name, value in dotenv.items()))


@pytest.mark.parametrize("name", PROVIDERS)
@pytest.mark.parametrize(
    ("shell", "dotenv", "sent"),
    [
        ("url key", "", "shell-key"),
        ("", "url key", "file-key"),
        ("key", "url key", "file-key"),
        ("url key", "key", "shell-key"),
        ("url", "url key", "file-key"),
        ("url key", "url", "shell-key"),
        ("key", "url", "no-key"),
        ("url", "key", "no-key"),
        ("", "url", "no-key"),
    ],
)
def test_an_address_gets_the_key_of_its_own_place(server, name, shell, dotenv, sent):
    provider = PROVIDERS[name]

    def lines(wanted, key):
        known = {"url": (provider.url_name, server.url), "key": (provider.key_name, key)}
        return dict(known[word] for word in wanted.split())

    set_in(lines(shell, "shell-key"), lines(dotenv, "file-key"))
    server.plays(REPLY)
    assert load_model(f"{name}:m")(HELLO) == "Hi"
    assert server.received[0].headers["Authorization"] == f"Bearer {sent}"


@pytest.mark.parametrize("dotenv", [{}, {"OPENAI_BASE_URL": "https://api.openai.com/v1/"}])
def test_a_key_in_the_shell_alone_is_for_the_providers_own_address(dotenv):
    set_in({"OPENAI_API_KEY": PAID}, dotenv)
    assert load_model().for_openai()[:2] == ("https://api.openai.com/v1", PAID)


def test_dotenv_can_lend_the_shells_key_to_its_address_on_purpose(server):
    dotenv = {"OPENAI_BASE_URL": server.url, "OPENAI_API_KEY": "${OPENAI_API_KEY}"}
    set_in({"OPENAI_API_KEY": PAID}, dotenv)
    assert load_model().for_openai()[:2] == (server.url, PAID)


def test_the_class_key_does_not_go_to_the_provider_either(server):
    set_in(
        {"OPENAI_BASE_URL": "https://api.openai.com/v1"},
        {"OPENAI_BASE_URL": server.url, "OPENAI_API_KEY": CLASS},
    )
    with pytest.raises(ModelError, match="OPENAI_API_KEY that you have set was not sent"):
        load_model()


def through_plain_openai():
    name = set_up_openai()
    openai.OpenAI().chat.completions.create(model=name, messages=HELLO)


@pytest.mark.parametrize("ask", [lambda: load_model()(HELLO), through_plain_openai])
@pytest.mark.parametrize("name", ["openai", "anthropic"])
def test_nothing_of_the_shells_account_reaches_the_class(server, name, ask):
    provider = PROVIDERS[name]
    secrets = "OPENAI_ORG_ID OPENAI_PROJECT_ID OPENAI_ADMIN_KEY ANTHROPIC_AUTH_TOKEN".split()
    shell = dict.fromkeys([*secrets, "OPENAI_API_KEY", "ANTHROPIC_API_KEY"], PAID)
    shell |= dict.fromkeys(["OPENAI_CUSTOM_HEADERS", "ANTHROPIC_CUSTOM_HEADERS"], f"X-Key: {PAID}")
    set_in(shell, {"REACT_MODEL": name, provider.url_name: server.url, provider.key_name: CLASS})
    server.plays(REPLY)
    ask()
    assert CLASS in str(server.received[0].headers)
    assert PAID not in str(server.received[0].headers)


def test_set_up_openai_leaves_the_embedded_model_as_the_default(monkeypatch):
    engine = ("http://127.0.0.1:1/v1", "the-engines-key", "name")
    monkeypatch.setattr(EmbeddedModel, "for_openai", lambda model: engine)
    before = load_model().name
    set_up_openai()
    assert os.environ["OPENAI_BASE_URL"] == engine[0]
    assert load_model().name == before


def test_the_shells_own_address_still_gets_its_headers(server):
    set_in({"OPENAI_BASE_URL": server.url, "OPENAI_CUSTOM_HEADERS": "X-Team: blue"}, {})
    server.plays(REPLY)
    load_model()(HELLO)
    assert server.received[0].headers["X-Team"] == "blue"


def test_load_dotenv_cannot_pair_the_classs_address_with_the_shells_key(server):
    set_in({"OPENAI_API_KEY": PAID}, {"OPENAI_BASE_URL": server.url, "OPENAI_API_KEY": CLASS})
    load_dotenv(".env")
    with pytest.raises(ModelError, match=r"environment and \.env .*another OPENAI_API_KEY"):
        load_model()


def test_the_classs_lines_pasted_into_a_file_that_has_a_key(server):
    pasted = f"OPENAI_BASE_URL={server.url}\nOPENAI_API_KEY={CLASS}\n"
    own = f"OPENAI_API_KEY={PAID}\n"
    save(".env", own + pasted.replace(CLASS, "last-weeks-key") + pasted)
    assert load_model().for_openai()[1] == CLASS
    save("other/.env", pasted + own)
    os.chdir("other")
    with pytest.raises(InputError, match="line 3: OPENAI_API_KEY is set twice"):
        load_model()


def test_a_mirror_gets_no_token_that_was_set_for_the_hub(server):
    set_in({"HF_TOKEN": PAID, "REACT_HOME": "home"}, {"HF_ENDPOINT": server.url})
    os.environ.pop("HF_ENDPOINT", None)
    server.plays(Response(status=401))
    with pytest.raises(ModelError, match="HF_TOKEN that you have set was not sent"):
        weights.find("some/model")
    assert PAID not in str(server.received[0].headers)


@pytest.mark.parametrize(
    ("shell", "dotenv", "said"),
    [
        (True, True, r"in the environment\. Its value was used, and not the one in \.env"),
        (True, False, r"check OPENAI_API_KEY in the environment\.$"),
        (False, True, r"check OPENAI_API_KEY in \.env\.$"),
    ],
)
def test_a_refused_key_is_named_with_its_place(server, monkeypatch, shell, dotenv, said):
    stand_in = type(PROVIDERS["openai"])("openai", server.url, "m")
    monkeypatch.setitem(PROVIDERS, "openai", stand_in)
    set_in({"OPENAI_API_KEY": PAID} if shell else {}, {"OPENAI_API_KEY": CLASS} if dotenv else {})
    server.plays(failure(401, "Incorrect API key"))
    with pytest.raises(ModelError, match=said):
        load_model()(HELLO)


def test_a_key_that_was_held_back_is_explained(server):
    set_in({"OPENAI_API_KEY": PAID}, {"OPENAI_BASE_URL": server.url})
    server.plays(failure(401, "Incorrect API key"))
    with pytest.raises(ModelError, match=r"was not sent.*OPENAI_BASE_URL comes from \.env"):
        load_model()(HELLO)


@pytest.mark.parametrize("place", ["the environment", ".env"])
@pytest.mark.parametrize(
    "name",
    ["REACT_MODEL", "VLLM_BASE_URL", "REACT_MODEL_TIMEOUT", "REACT_REPLY_TOKENS", "REACT_OFFLINE"],
)
def test_a_bad_setting_is_named_with_its_place(name, place):
    del os.environ["REACT_OFFLINE"]
    shell = {name: "oops"} if place == "the environment" else {}
    set_in(shell, {"REACT_MODEL": "vllm:m", name: "oops"})
    with pytest.raises((InputError, ModelError), match=f"{name} comes from {place}"):
        settings.offline() if name == "REACT_OFFLINE" else load_model()
