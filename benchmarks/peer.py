"""One framework's side of peers.py. It runs in that framework's environment.

    python benchmarks/peer.py NAME URL

It reads a question a line, and writes an answer a line, both as JSON. Every side has the default
tools, six calls to the model, and the worked examples of prompt.md, in its own format.
"""

import json
import os
import re
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import dataclass
from typing import Any

import agent
from reactloop.models.local.embedded import EmbeddedModel
from reactloop.run.prompt import load_prompt
from tools import TOOLS

ARGUMENTS = {"search_web": "query", "fetch_wikipedia": "title", "calculate": "expression"}
MAX_CALLS = 6
MAX_REPLY_TOKENS = 512  # the embedded model's 320 would cut a CodeAgent off in mid-program
# All our advice but that on our format. The peers' own prompts teach theirs.
OUR_PROMPT = agent.PROMPT.read_text(encoding="utf-8")
RULES = re.findall(r"^[2-9]\. (.+)", OUR_PROMPT, re.MULTILINE)
HOW_TO_THINK = re.findall(r"For arithmetic.+", OUR_PROMPT)
ADVICE = "\n".join(HOW_TO_THINK + RULES)
Ask = Callable[[str], object]


@dataclass
class Example:
    question: str
    calls: list[tuple[str, str, str, str]]  # a thought, a tool, its argument and the observation
    thought: str
    answer: str


def examples() -> list[Example]:
    turns = load_prompt(agent.PROMPT, dict.fromkeys(ARGUMENTS, "")).messages[1:]
    text = "\n".join(turn["content"] for turn in turns)
    call = r'Thought: ((?s:.*?))\nAction: (\w+)\("(.*)"\)\nObservation: (.*)\n'
    whole = r"Question: (.*)\n((?:.*\n)*?)Thought: (.*)\nFinal Answer: (.*)"
    return [
        Example(question, re.findall(call, middle), thought, answer)
        for question, middle, thought, answer in re.findall(whole, text)
    ]


def reactloop(url: str, key: str) -> Ask:
    """react_agent, as it is shipped."""
    os.environ.update(OPENAI_BASE_URL=url, OPENAI_API_KEY=key, REACT_MODEL="openai:model")
    os.environ["REACT_REPLY_TOKENS"] = str(MAX_REPLY_TOKENS)

    def ask(question: str) -> str:
        answer = agent.react_agent(question, MAX_CALLS)
        return answer if answer.found else ""

    return ask


def smolagents(url: str, key: str) -> Ask:
    """CodeAgent, which its docs recommend. Our examples take the place of its six."""
    from smolagents import CodeAgent, OpenAIModel, tool

    def as_tool(function: Callable[[str], str], argument: str) -> Any:
        """It demands a description of each argument."""
        function.__doc__ = f"{function.__doc__}\n\nArgs:\n    {argument}: The {argument}."
        return tool(function)

    def written(example: Example) -> str:
        step = "Thought: {}\n<code>\n{}\n</code>\n"
        text = f'---\nTask: "{example.question}"\n\n'
        for thought, name, given, observation in example.calls:
            text += step.format(thought, f'print({name}({ARGUMENTS[name]}="{given}"))')
            text += f"Observation: {observation}\n\n"
        return text + step.format(example.thought, f'final_answer("{example.answer}")') + "\n"

    model = OpenAIModel("model", url, key, temperature=0, max_tokens=MAX_REPLY_TOKENS)
    tools = list(map(as_tool, TOOLS, ARGUMENTS.values()))
    # After max_steps it makes one more call, for an answer.
    peer = CodeAgent(tools=tools, model=model, max_steps=MAX_CALLS - 1, instructions=ADVICE)
    opening, rest = peer.prompt_templates["system_prompt"].split(" using notional tools:\n")
    closing = rest.split("notional tools that might not exist for you. ")[1]
    worked = "".join(map(written, examples()))
    peer.prompt_templates["system_prompt"] = f"{opening}:\n{worked}{closing}"
    ask: Ask = peer.run
    return ask


def langchain(url: str, key: str) -> Ask:
    """create_agent, with native tool calls. The examples are earlier turns of the chat.

    Its format has no Thoughts. If the examples show some, the model often never gets to a call.
    """
    from langchain.agents import create_agent
    from langchain.agents.middleware import ModelCallLimitMiddleware
    from langchain.messages import AIMessage, HumanMessage, ToolMessage
    from langchain_openai import ChatOpenAI

    turns: list[Any] = []
    for example in examples():
        turns.append(HumanMessage(example.question))
        for _thought, name, given, observation in example.calls:
            call = {"name": name, "args": {ARGUMENTS[name]: given}, "id": f"call_{len(turns)}"}
            turns.append(AIMessage("", tool_calls=[call]))
            turns.append(ToolMessage(observation, tool_call_id=call["id"]))
        turns.append(AIMessage(example.answer))
    model = ChatOpenAI(
        model="model", base_url=url, api_key=key, temperature=0, max_tokens=MAX_REPLY_TOKENS
    )
    limit = ModelCallLimitMiddleware(run_limit=MAX_CALLS, exit_behavior="error")
    peer = create_agent(model, TOOLS, system_prompt="\n".join(RULES), middleware=[limit])

    def ask(question: str) -> object:
        messages = peer.invoke({"messages": [*turns, HumanMessage(question)]})["messages"]
        for message in messages[len(turns) :]:
            message.pretty_print()
        return messages[-1].text

    return ask


def dspy(url: str, key: str) -> Ask:
    """ReAct, with native calls and no optimiser. The examples are the history it starts from."""
    os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"  # or it fetches a list of models
    import dspy
    from dspy import lm15
    from dspy.adapters.types.tool import ToolCallResults

    def event(thought: str, name: str, arguments: dict[str, str], result: object) -> dict[str, Any]:
        calls = [dspy.ToolCalls.ToolCall(id=f"call_{len(events)}", name=name, args=arguments)]
        results = ToolCallResults.from_tool_calls_and_values(calls, [result])
        made = dspy.ToolCalls(tool_calls=calls, tool_call_results=results)
        return {"next_thought": thought, "tool_calls": made}

    events: list[dict[str, Any]] = []
    for example in examples():
        first, answer = len(events), {"answer": example.answer}
        for thought, name, given, observation in example.calls:
            events.append(event(thought, name, {ARGUMENTS[name]: given}, observation))
        events.append(event(example.thought, "submit", answer, answer) | answer)
        events[first]["question"] = example.question
    # A model that it does not know is shown native calls in the history, and then sent no tools.
    access = lm15.AccessPolicy("race", lm15.EndpointSupport(complete=True), base_url=url)
    server = lm15.ProviderDefinition.chat(access, compat=lm15.OpenAIChatCompat.preset("vllm"))
    lm15.register_provider(server, supports=lm15.ModelSupport(function_calling=True))
    model = dspy.LM(
        "race/model", api_key=key, model_type="chat", cache=False,
        temperature=0, max_tokens=MAX_REPLY_TOKENS,
    )  # fmt: skip
    dspy.configure(lm=model)
    signature = dspy.Signature("question -> answer", ADVICE)
    peer = dspy.ReAct(signature, TOOLS, max_iters=MAX_CALLS - 1)  # and a submit

    def ask(question: str) -> object:
        try:
            return peer(question=question, history=dspy.History(messages=list(events))).answer
        finally:
            print(question, *(call["outputs"] for call in model.history), sep="\n")
            model.history.clear()

    return ask


def main() -> None:
    name, url = sys.argv[1:]
    os.environ["REACT_OBSERVATION_CHARS"] = str(EmbeddedModel.observation_chars)  # for every side
    sides = {side.__name__: side for side in (reactloop, smolagents, langchain, dspy)}
    with redirect_stdout(sys.stderr):
        ask = sides[name](url, "none")
    for line in sys.stdin:
        question, os.environ["REACT_LIBRARY"] = json.loads(line)
        with redirect_stdout(sys.stderr):
            try:
                answer = str(ask(question))
            except Exception as error:  # a framework that raises has given no answer
                answer = ""
                print(repr(error))
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    main()
