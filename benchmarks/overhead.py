"""Our own cost in client CPU time, as ratios within one run. No language model is involved.

    python benchmarks/overhead.py

The agent and a bare `openai` loop each talk to a scripted server on loopback, in fresh processes.
A stream has four characters to a chunk, about a token. The agent always streams, so that it can stop
a model that runs on, and it prints its steps to a pipe. The bare loop is measured both ways.
"""

import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import TypeVar

from agent import ACTION, FINAL_ANSWER, THOUGHT, react_agent
from reactloop import evaluate
from reactloop.dialects import tidy

T = TypeVar("T")
ROUNDS = 5
TOOL = "def look_up(text): return text + ' is a fine thing. ' * 11\n"
BARE = """
import re, openai
client = openai.OpenAI()
def ask(question):
    messages = [{"role": "system", "content": "Use look_up."}, {"role": "user", "content": question}]
    while True:
        reply = complete(messages)
        if "Final Answer:" in reply:
            return reply.split("Final Answer:")[1].strip()
        result = look_up(re.search(r'look_up\\("(.*)"\\)', reply)[1])
        messages += [{"role": "assistant", "content": reply}, {"role": "user", "content": "Observation: " + result}]
"""
WHOLE = """
def complete(messages): return client.chat.completions.create(model="mock", messages=messages).choices[0].message.content
"""
STREAMED = """
def complete(messages):
    chunks = client.chat.completions.create(model="mock", messages=messages, stream=True)
    return "".join(chunk.choices[0].delta.content or "" for chunk in chunks)
"""
OURS = """
from agent import react_agent, TOOLS
def ask(question): return react_agent(question, 100, tools=[*TOOLS, look_up])
"""
ONCE = "assert ask('6 steps') == 'done'"
PER_STEP = """
import sys, time
ask('1 steps')
started, runs = time.process_time(), 300 // {steps}
assert all(ask('{steps} steps') == 'done' for _ in range(runs))
print((time.process_time() - started) / runs / ({steps} + 1), file=sys.stderr)
"""


def as_stream(text: str) -> bytes:
    """Return a reply as server-sent events."""
    choices: list[object] = [
        {"index": 0, "delta": {"content": text[at : at + 4]}} for at in range(0, len(text), 4)
    ]
    choices.append({"index": 0, "delta": {}, "finish_reason": "stop"})
    events = [*(json.dumps({"choices": [choice]}) for choice in choices), "[DONE]"]
    return "".join(f"data: {event}\n\n" for event in events).encode()


class Scripted(BaseHTTPRequestHandler):
    """Calls look_up as often as the question says, then answers."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        texts = [message["content"] for message in request["messages"]]
        question_at = next(at for at, text in enumerate(texts) if text.endswith(" steps"))
        calls_made = (len(texts) - question_at) // 2
        calls_wanted = int(texts[question_at].split()[-2])
        if calls_made < calls_wanted:
            move = f'Action: look_up("thing {time.time_ns()}")'
        else:
            move = "Final Answer: done"
        text = f"Thought: I need to look up the next thing.\n{move}"
        if request.get("stream"):
            content_type, body = "text/event-stream", as_stream(text)
        else:
            choice = {"message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
            content_type, body = "application/json", json.dumps({"choices": [choice]}).encode()
        self.send_response(200)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *details: object) -> None:
        pass


def run_fresh(code: str) -> str:
    """Run code in a fresh process, and return what it prints to stderr."""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    return done.stderr


def one_step(steps: int, loop: str) -> float:
    """Return the CPU seconds of one step, in runs that call the tool `steps` times."""
    return float(run_fresh(TOOL + loop + PER_STEP.format(steps=steps)))


def first_answer(loop: str) -> float:
    """Return the CPU seconds of a fresh process that answers one question."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    run_fresh(TOOL + loop + ONCE)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return (after.ru_utime + after.ru_stime) - (before.ru_utime + before.ru_stime)


def importing(module: str) -> float:
    """Return the CPU seconds that a fresh process takes to import a module."""
    start = "import sys, time; started = time.process_time()"
    end = "print(time.process_time() - started, file=sys.stderr)"
    return float(run_fresh(f"{start}; import {module}; {end}"))


def compare(label: str, measure: Callable[[T], float], ours: T, other: T) -> None:
    """Measure two things in turn, several times over, and print the medians and their ratio."""
    pairs = [(measure(ours), measure(other)) for _ in range(ROUNDS)]
    first = statistics.median(pair[0] for pair in pairs)
    second = statistics.median(pair[1] for pair in pairs)
    times = f"{1000 * first:.1f} ms against {1000 * second:.1f} ms"
    print(f"{label}: {times}, ratio {first / second:.2f}", flush=True)


def timed(work: Callable[[], object]) -> float:
    """Return the CPU seconds that some work takes in this process."""
    started = time.process_time()
    work()
    return time.process_time() - started


def evaluating(count: int) -> float:
    """Return the CPU seconds of an evaluation whose model answers at once."""
    questions = [{"question": f"What is {n} + 0?", "answer": n} for n in range(count)]
    with tempfile.TemporaryDirectory() as out:
        return timed(
            lambda: evaluate(
                react_agent, questions, llm=lambda _: "Final Answer: 1", out=out, verbose=False
            )
        )


def parsing(size: int) -> float:
    """Return the CPU seconds for 40 replies that could make a careless pattern slow."""
    starts = ("", "Action: calculate(", "Action: calculate\nAction Input: ", "Final Answer: ")
    pieces = ("(", "[", " ", "\n", '"', "```", '{"a":', "<think>", "\nAction:", "\nThought: ")
    replies = [
        f"{start}{piece * (size // len(piece))}{time.time_ns()}"
        for start in starts
        for piece in pieces
    ]
    return timed(lambda: [tidy(reply, THOUGHT, ACTION, FINAL_ANSWER) for reply in replies])


def main() -> None:
    server = ThreadingHTTPServer(("127.0.0.1", 0), Scripted)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    for name in [name for name in os.environ if name.endswith("_API_KEY")]:
        del os.environ[name]
    url = f"http://127.0.0.1:{server.server_port}/v1"
    os.environ.update(OPENAI_BASE_URL=url, OPENAI_API_KEY="not-a-real-key", REACT_MODEL="mock")

    compare("import agent, against import requests", importing, "agent", "requests")
    compare("start to first answer", first_answer, OURS, BARE + STREAMED)
    for steps in (6, 60):
        compare(f"one step of {steps}", partial(one_step, steps), OURS, BARE + STREAMED)
    compare("one step of 6, against no stream", partial(one_step, 6), OURS, BARE + WHOLE)
    compare("evaluating 1,000 questions, against 100", evaluating, 1000, 100)
    compare("parsing 40 odd replies of 200 kB, against 20 kB", parsing, 200_000, 20_000)


if __name__ == "__main__":
    main()
