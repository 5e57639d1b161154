"""Reading prompt.md, and turning it into messages. Start reading at loading.py."""

from reactloop.run.prompt.loading import Prompt, ReducedPrompt, load_prompt, read_prompt

__all__ = ["Prompt", "ReducedPrompt", "load_prompt", "read_prompt"]
