"""What the model is told: its instructions, and the tools that fit."""

import json
import re

from reactloop.base.messages import Message, Schema
from reactloop.run.calls.registry import ToolsByName
from reactloop.run.calls.signature import Tool
from reactloop.run.prompt import Prompt, read_prompt
from reactloop.run.recorder import Run, budget
from reactloop.structured.options import Options
from reactloop.structured.responses import CALL_FORMAT
from reactloop.structured.typed import OutputType
from reactloop.toolbox import passages

INSTRUCTIONS = (
    "You answer questions with the help of tools. Use a tool for every fact and every calculation; "
    "never guess. Once a tool's result answers the question, give the answer{form}. "
    "If no tool can answer a part, say so."
)
IN_TEXT = (
    "Your tools:\n{tools}\n\n"
    f"To call a tool, reply with JSON alone: {CALL_FORMAT}\n"
    "A list of those makes several calls. Any other reply is your answer."
)

# Having seen the answer's schema, a small model is apt to fill it in with guesses.
CALL_FIRST = (
    "You know nothing yet, so your first reply is only a call, unless the question needs no tool. "
    "Your final answer comes in a later reply."
)


def instructions_for(options: Options, output: OutputType | None) -> Prompt:
    name, text = "(built in)", INSTRUCTIONS.format(form="" if output else " in a sentence")
    if options.prompt is not None:
        name, text = read_prompt(options.prompt)
    elif options.desc:
        text += f" Your job: {options.desc}"
    content = f"{text}\n\n{output.request(bool(options.tools))}" if output else text
    return Prompt(name, text, [{"role": "system", "content": content}])


def schema_of(tool: Tool) -> Schema:
    return {"name": tool.ascii_name, "description": tool.description, "parameters": tool.schema}


def described(tools: list[Tool]) -> str:
    return "\n".join(json.dumps(schema_of(tool), ensure_ascii=False) for tool in tools)


class Offer:
    """Retrieval changes what is described, not what may be called."""

    def __init__(self, options: Options, tools: ToolsByName, question: str, is_typed: bool) -> None:
        self.all, self.count = list(tools.values()), options.top_k_tools
        self.tools = self.all
        self.is_typed = is_typed
        scarce = len(tools) <= self.count and not options.is_retrieve_even_if_tools_scarce
        if tools and (options.is_sourcing_tools or not scarce):
            self.tools = [tools.setdefault("retrieve_tools", Tool(self.retrieve_tools))]
            self.tools += [] if options.is_sourcing_tools else self.fitting(question)

    def fitting(self, query: str) -> list[Tool]:
        texts = [
            re.sub(r"(?<=[a-z])(?=[A-Z])", " ", tool.name) + " " + tool.description
            for tool in self.all
        ]
        return [self.all[at] for at in passages.rank(texts, query)[: self.count]]

    def retrieve_tools(self, query: str) -> str:
        """You have more tools than those listed. Describe what you need, to be told of them."""
        found = self.fitting(query)
        while len(found) > 1 and len(described(found)) > budget():
            found.pop()
        self.tools = self.tools + [tool for tool in found if tool not in self.tools]
        return described(found) or "Error: no tool fits those words. Try others."

    def system(self, run: Run) -> Message:
        parts = [run.prompt.messages[0]["content"]]
        if self.tools and not run.model.native_tools:
            parts.append(IN_TEXT.replace("{tools}", described(self.tools)))
            parts += [CALL_FIRST] * self.is_typed
        return {"role": "system", "content": "\n\n".join(parts)}
