"""The terminal chat names a session, and still finds what earlier releases stored for it."""

from reactloop import Memory
from reactloop.cli.chat import database_path
from reactloop.models import vectors


def test_the_chat_recalls_the_default_session_and_starts_anew_when_told(endpoint, command, need):
    if not vectors.is_installed():
        need("The package onnxruntime or tokenizers")
    memory = Memory(str(database_path(None)))
    memory.add("Our best customer is Harbour Cafe.", session="default")
    endpoint.plays("First reply.", "Second reply.", "Third reply.")
    command("chat", typed="Who is our best customer?\n/memory off\nSure?\n/new\nHello.\n")
    first, second, third = (str(body) for body in endpoint.bodies)
    assert "Harbour Cafe" in first
    assert "First reply." in second
    assert "First reply." not in third
    memory.forget(*memory.entries())
