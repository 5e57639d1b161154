"""The structured agent's system message."""

from reactloop.base.messages import Message
from reactloop.run.calls.signature import Tool
from reactloop.run.prompt import Prompt, read_prompt
from reactloop.run.recorder import Run
from reactloop.structured.options import Options
from reactloop.structured.responses import CALL_FORMAT
from reactloop.structured.selection import described
from reactloop.structured.typed import OutputType

INSTRUCTIONS = (
    "You answer questions with the help of tools. Use a tool for every fact and every calculation; "
    "never guess. Once a tool's result answers the question, give the answer{form}. "
    "If no tool can answer a part, say so."
)
HOW_TO_CALL = (
    f"To call a tool, reply with JSON alone: {CALL_FORMAT}\n"
    "A list of those makes several calls. Any other reply is your answer."
)
# Once it has seen the answer's schema, a small model tends to fill it in with guesses.
CALL_FIRST = (
    "You know nothing yet, so your first reply is only a call, unless the question needs no tool. "
    "Your final answer comes in a later reply."
)


def prompt_for(options: Options, output: OutputType | None) -> Prompt:
    """Return the agent's instructions, with its `desc` and the type of its answer."""
    if options.prompt is None:
        name = "(built in)"
        text = INSTRUCTIONS.format(form="" if output else " in a sentence")
    else:
        name, text = read_prompt(options.prompt)
    content = text
    if options.desc:
        separator = " " if options.prompt is None else "\n\n"
        content += f"{separator}Your job: {options.desc}"
    if output:
        content += f"\n\n{output.request(bool(options.tools))}"
    return Prompt(name, text, [{"role": "system", "content": content}])


def system_message(run: Run, tools: list[Tool], is_typed: bool) -> Message:
    """Return the instructions. For a model without native calls, the tools are added to them."""
    parts = [run.prompt.messages[0]["content"]]
    if tools and not run.model.native_tools:
        parts += [f"Your tools:\n{described(tools)}", HOW_TO_CALL]
        if is_typed:
            parts.append(CALL_FIRST)
    return {"role": "system", "content": "\n\n".join(parts)}
