"""How much does a server read again when students take turns? It counts tokens, and times nothing.

    python benchmarks/classroom.py [--students 8] [--steps 4]

Start `reactloop serve` first, and put the lines that it prints in .env. The conversations are
scripted, so the smallest model gives the same counts as any other with its tokenizer.
"""

import argparse
from typing import Any

import openai

from agent import PROMPT
from reactloop import set_up_openai


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=8)
    parser.add_argument("--steps", type=int, default=4)
    given, model = parser.parse_args(), set_up_openai()
    system = {"role": "system", "content": PROMPT.read_text(encoding="utf-8")}
    talks: list[list[Any]] = [[system] for _ in range(given.students)]
    for step in range(1, given.steps + 1):
        read = []
        for student, talk in enumerate(talks):
            talk.append({"role": "user", "content": f"Student {student}, page {step}. " * 20})
            reply: Any = openai.OpenAI().chat.completions.create(
                model=model, messages=talk, max_tokens=1
            )
            talk.append({"role": "assistant", "content": "Next."})
            read.append(reply.timings["prompt_n"])
        print(f"Step {step}: {sum(read) / len(read):.0f} tokens read for each student")


if __name__ == "__main__":
    main()
