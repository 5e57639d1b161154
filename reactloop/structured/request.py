"""What the structured agent's model is sent: its instructions, its tools and the question."""

import base64
import json
import re
from collections.abc import Iterable
from os import PathLike
from pathlib import Path

from reactloop.base.errors import InputError
from reactloop.base.messages import Message, Schema
from reactloop.run.call import budget
from reactloop.run.prompt import Prompt, read_prompt
from reactloop.run.tool import Tool, ToolsByName
from reactloop.structured.options import Options
from reactloop.structured.responses import CALL_FORMAT
from reactloop.structured.typed import OutputType
from reactloop.toolbox import passages

Image = str | PathLike[str]  # a file, an address or a data: URL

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
CAMEL_CASE_GAP = re.compile(r"(?<=[a-z])(?=[A-Z])")  # between the words of getWeather
IMAGE_KINDS = {".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".gif": "gif", ".webp": "webp"}
MAX_IMAGE_BYTES = 20_000_000


def prompt_for(options: Options, output: OutputType | None) -> Prompt:
    """Return the agent's instructions, with its `desc` and the type of its answer."""
    name, separator = "(built in)", " "
    text = INSTRUCTIONS.format(form="" if output else " in a sentence")
    if options.prompt is not None:
        name, text = read_prompt(options.prompt)
        separator = "\n\n"
    content = text
    if options.desc:
        content += f"{separator}Your job: {options.desc}"
    if output:
        content += f"\n\nYour final answer must fit this JSON schema: {output.schema}"
        if not options.tools:  # shown the form at once, a small model fills it in and uses no tool
            content += f"\nWrite it alone, with your own values, as: {output.form}"
    return Prompt(name, text, [{"role": "system", "content": content}])


def schema_of(tool: Tool) -> Schema:
    """Return a tool's description in the form that providers take."""
    return {"name": tool.ascii_name, "description": tool.description, "parameters": tool.schema}


def described(tools: list[Tool]) -> str:
    """Return the tools' schemas as text, one to a line."""
    return "\n".join(json.dumps(schema_of(tool), ensure_ascii=False) for tool in tools)


class ToolSelection:
    """The tools that are described to the model. It may still call any of the others."""

    def __init__(self, options: Options, tools: ToolsByName, question: str) -> None:
        self.all = self.tools = list(tools.values())
        self.count = options.top_k_tools
        self.retriever = Tool(self.retrieve_tools)
        self.retriever.read_only = True

        is_forced = options.is_sourcing_tools or options.is_retrieve_even_if_tools_scarce
        if tools and (is_forced or len(tools) > self.count):
            self.tools = [tools.setdefault("retrieve_tools", self.retriever)]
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
        self.tools = list(dict.fromkeys(self.tools + found))
        return described(found) or "Error: no tool fits those words. Try others."


def question_message(question: str, images: Iterable[Image], supported: bool) -> Message:
    """Return the question's message. With images, its content is a list, in OpenAI's shape."""
    listed = [images] if isinstance(images, str | PathLike) else list(images or ())
    if not listed:
        return {"role": "user", "content": question}
    if not supported:
        raise InputError(
            "This agent takes no images. If its model does, pass is_multimodal_supported=True."
        )
    parts = [{"type": "image_url", "image_url": {"url": address(str(one))}} for one in listed]
    return {"role": "user", "content": [{"type": "text", "text": question}, *parts]}


def address(image: str) -> str:
    """Return an image's URL. For a file, that is a data: URL which holds its bytes."""
    if image.startswith(("http://", "https://", "data:image/")):
        return image
    path = Path(image)
    kind = IMAGE_KINDS.get(path.suffix.lower())
    if not kind or not path.is_file() or path.stat().st_size > MAX_IMAGE_BYTES:
        raise InputError(
            f"{image[:100]} is no image. Name a PNG, JPEG, GIF or WebP file of up to 20 MB."
        )
    return f"data:image/{kind};base64,{base64.b64encode(path.read_bytes()).decode()}"
