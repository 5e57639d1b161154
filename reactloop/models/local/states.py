"""Saving and restoring what the engine has read, so that a long prompt is read only once.

The engine keeps each conversation in a slot. A slot's state (its KV cache) is the result of
reading a text. For the next request the engine compares tokens, keeps the state of the beginning
that is the same, and reads the rest. So a stale or missing state costs time, and changes no reply.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import requests

from reactloop.base import https, threads
from reactloop.base.files import replacing
from reactloop.models.hosted import streams
from reactloop.models.hosted.completions import Json
from reactloop.models.hosted.faults import BadResponse, UnfinishedReply

OnProgress = Callable[[int, int], object]  # is given the tokens read so far, and the total


@dataclass(frozen=True)
class SlotStates:
    """The slots of a running engine. State files must lie in the engine's `slot_save_path`."""

    address: str
    key: str

    def restore(self, slot: int, file: Path) -> bool:
        """Replace a slot's state with a saved one. Return False if the file is missing or bad."""
        try:
            self.post(f"/slots/{slot}?action=restore", {"filename": file.name}).close()
        except OSError:  # the errors of requests are among these
            return False
        return True

    def erase(self, slot: int) -> None:
        """Make a slot forget what it has read."""
        self.post(f"/slots/{slot}?action=erase", {}).close()

    def read_and_save(
        self, slot: int, prompt: Json, file: Path, on_progress: OnProgress | None = None
    ) -> None:
        """Make a slot read a prompt, and save its state. `prompt` is a request with no question.

        A failure is ignored. If the prompt itself is at fault, the real request reports that.
        """
        empty_question = {"role": "user", "content": ""}  # some chat templates insist on one
        request = prompt | {
            "messages": [*prompt["messages"], empty_question],
            "id_slot": slot,
            "max_tokens": 1,
            "stream": True,
            "return_progress": True,
        }
        with suppress(OSError, BadResponse, UnfinishedReply):
            with self.post("/v1/chat/completions", request) as response:
                for data in streams.events_in(response.iter_content(None)):
                    threads.raise_if_cancelled()
                    if data == streams.DONE:
                        break
                    progress = streams.chunk_in(data).get("prompt_progress")
                    if progress and on_progress:
                        on_progress(progress["processed"], progress["total"])
            with replacing(file) as draft:
                self.post(f"/slots/{slot}?action=save", {"filename": draft.name}).close()

    def post(self, path: str, body: Json) -> requests.Response:
        """Send a request to the engine and return the open response. An error status raises."""
        headers = {"Authorization": f"Bearer {self.key}"}
        response = https.send("POST", self.address + path, json=body, headers=headers, stream=True)
        if not response.ok:
            response.close()
            response.raise_for_status()
        return response
