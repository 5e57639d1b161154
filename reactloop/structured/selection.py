"""Which tools the model is told of. With many tools, only those that fit the question."""

import json
import re

from reactloop.base.messages import Schema
from reactloop.run.calls.registry import ToolsByName
from reactloop.run.calls.signature import Tool
from reactloop.run.recorder import budget
from reactloop.structured.options import Options
from reactloop.toolbox import passages

CAMEL_CASE_GAP = re.compile(r"(?<=[a-z])(?=[A-Z])")  # between the words of getWeather


def schema_of(tool: Tool) -> Schema:
    """Return a tool's description in the form that providers take."""
    return {"name": tool.ascii_name, "description": tool.description, "parameters": tool.schema}


def described(tools: list[Tool]) -> str:
    """Return the tools' schemas as text, one to a line."""
    return "\n".join(json.dumps(schema_of(tool), ensure_ascii=False) for tool in tools)


class ToolSelection:
    """The tools that are described to the model. It may still call any of the others."""

    def __init__(self, options: Options, tools: ToolsByName, question: str) -> None:
        self.all = list(tools.values())
        self.count = options.top_k_tools
        self.tools = self.all
        self.retriever = Tool(self.retrieve_tools)
        self.retriever.read_only = True

        is_forced = options.is_sourcing_tools or options.is_retrieve_even_if_tools_scarce
        if tools and (is_forced or len(tools) > self.count):
            self.tools = [tools.setdefault(self.retriever.name, self.retriever)]
            if not options.is_sourcing_tools:
                self.tools += self.fitting(question)

    def fitting(self, query: str) -> list[Tool]:
        """Return the tools whose names and docstrings best match a query."""
        texts = [f"{CAMEL_CASE_GAP.sub(' ', tool.name)} {tool.docstring}" for tool in self.all]
        return [self.all[position] for position in passages.rank(texts, query)[: self.count]]

    def retrieve_tools(self, query: str) -> str:
        """You have more tools than those listed. Describe what you need, to be told of them."""
        found = self.fitting(query)
        while len(found) > 1 and len(described(found)) > budget():
            found.pop()
        self.tools = self.tools + [tool for tool in found if tool not in self.tools]
        return described(found) or "Error: no tool fits those words. Try others."
