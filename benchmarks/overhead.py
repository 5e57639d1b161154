"""Our own cost in client CPU time, as ratios within one run. No language model is involved.

    python benchmarks/overhead.py

The agent and a bare `openai` loop each talk to a scripted server on loopback, in fresh processes.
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
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from agent import ACTION, FINAL_ANSWER, THOUGHT
from reactloop import evaluate
from reactloop.dialects import tidy

ROUNDS = 5
TOOL = "def look_up(text): return text + ' is a fine thing. ' * 11\n"
BARE = """
import re, openai
client = openai.OpenAI()
def ask(question):
    messages = [{"role": "system", "content": "Use look_up."}, {"role": "user", "content": question}]
    while True:
        reply = client.chat.completions.create(model="mock", messages=messages).choices[0].message.content
        if "Final Answer:" in reply:
            return reply.split("Final Answer:")[1].strip()
        result = look_up(re.search(r'look_up\\("(.*)"\\)', reply)[1])
        messages += [{"role": "assistant", "content": reply}, {"role": "user", "content": "Observation: " + result}]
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


class Scripted(BaseHTTPRequestHandler):
    """Calls look_up as often as the question says, then answers."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        texts = [message["content"] for message in request["messages"]]
        asked = next(at for at, text in enumerate(texts) if text.endswith(" steps"))
        done, wanted = (len(texts) - asked) // 2, int(texts[asked].split()[-2])
        move = (
            f'Action: look_up("thing {time.time_ns()}")' if done < wanted else "Final Answer: done"
        )
        choice = {"message": {"role": "assistant", "content": f"Thought: Next.\n{move}"}}
        body = json.dumps({"choices": [choice | {"finish_reason": "stop"}]}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *details: object) -> None:
        pass


def cpu_seconds(code: str) -> float:
    """What the code reports on its last line, or else its whole process's time."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    whole: float = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    return float(done.stderr.split()[-1]) if done.stderr else whole


def compare(label: str, ours: Callable[[], float], other: Callable[[], float]) -> None:
    pairs = [(ours(), other()) for _ in range(ROUNDS)]
    first, second = map(statistics.median, zip(*pairs, strict=True))
    print(
        f"{label}: {1000 * first:.1f} ms against {1000 * second:.1f} ms, ratio {first / second:.2f}",
        flush=True,
    )


def compare_code(label: str, ours: str, other: str) -> None:
    compare(label, lambda: cpu_seconds(ours), lambda: cpu_seconds(other))


def importing(module: str) -> str:
    return f"import sys, time; t = time.process_time(); import {module}; print(time.process_time() - t, file=sys.stderr)"


def timed(work: Callable[[], object]) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started


def evaluating(count: int) -> float:
    from agent import react_agent

    questions = [{"question": f"What is {n} + 0?", "answer": n} for n in range(count)]
    with tempfile.TemporaryDirectory() as out:
        return timed(
            lambda: evaluate(
                react_agent, questions, llm=lambda _: "Final Answer: 1", out=out, verbose=False
            )
        )


def parsing(size: int) -> float:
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

    compare_code("import agent, against import requests", importing("agent"), importing("requests"))
    compare_code("start to first answer", TOOL + OURS + ONCE, TOOL + BARE + ONCE)
    for steps in (6, 60):
        ending = PER_STEP.format(steps=steps)
        compare_code(f"one step of {steps}", TOOL + OURS + ending, TOOL + BARE + ending)
    compare(
        "evaluating 1,000 questions, against 100", lambda: evaluating(1000), lambda: evaluating(100)
    )
    compare(
        "parsing 40 odd replies of 200 kB, against 20 kB",
        lambda: parsing(200_000),
        lambda: parsing(20_000),
    )


if __name__ == "__main__":
    main()
