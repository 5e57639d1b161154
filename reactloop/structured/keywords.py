"""The error for a keyword that ReActAgent does not have. It suggests the right one."""

import difflib
from collections.abc import Collection, Iterable

from reactloop.base.errors import InputError

# What other libraries, and react_agent, call each of our keywords.
OTHER_NAMES = {
    "llm_model": "llm model model_name model_id client",
    "max_react_rounds": "max_steps max_iterations max_iters max_turns max_rounds recursion_limit",
    "prompt": "instructions instruction system system_prompt system_message",
    "desc": "description role goal",
    "tools": "functions agents sub_agents managed_agents handoffs",
    "output_type": "response_format response_model result_type output_schema",
    "max_seconds": "max_execution_time time_limit",
    "semaphore": "concurrency max_concurrency",
    "on_step": "callback callbacks step_callbacks",
    "approve": "confirm",
    "session": "session_id thread_id conversation_id user user_id",
    "after": "history chat_history message_history messages",
    "images": "image",
}
OUR_NAMES = {other: ours for ours, others in OTHER_NAMES.items() for other in others.split()}
# Settings that belong to the model, and not to the agent.
MODEL_SETTINGS = {
    "temperature": "Write llm_model=load_model(temperature=...) when you make the agent.",
    "api_key": "Put the key into the file .env, as docs/models.md shows.",
    "base_url": "Set OPENAI_BASE_URL in the file .env.",
    "max_tokens": "Set REACT_REPLY_TOKENS in the file .env.",
}
RUN_KEYWORDS = ("session", "after", "images", "output_type")


def refuse_unknown(given: Iterable[str], options: Collection[str], *, of_run: bool) -> None:
    """Raise InputError for the first unknown keyword of ReActAgent(...), or of its run(...)."""
    known = RUN_KEYWORDS if of_run else options
    for name in given:
        if name not in known:
            callee = "run" if of_run else "ReActAgent"
            raise InputError(f"{callee} has no keyword {name}=. {advice(name, options, known)}")


def advice(name: str, options: Collection[str], known: Collection[str]) -> str:
    """Return a sentence that says what to write in place of an unknown keyword."""
    if name in MODEL_SETTINGS:
        return MODEL_SETTINGS[name]
    alike = difflib.get_close_matches(name, [*options, *RUN_KEYWORDS, *OUR_NAMES], n=1, cutoff=0.75)
    if not alike:
        return f"Its keywords are: {', '.join(known)}."
    meant = OUR_NAMES.get(alike[0], alike[0])
    if meant in known:
        return f"Write {meant}= instead."
    if meant in RUN_KEYWORDS:
        return f"Write agent.run(question, {meant}=...) instead."
    return f"Write ReActAgent({meant}=...) instead."
