"""Helpers of the pages' tests."""

import subprocess
import sys
import time
from contextlib import contextmanager

import lxml.html
from loopback import act, free_port

HOSTILE = "<img src=x onerror=alert(1)> ${7*7} {{x}} `y` **z** $$1$$"
PROMPT = """Use tools. Reply

Thought: your reasoning
Action: tool_name("argument")

or

Thought: your reasoning
Final Answer: the answer

## Tools
{tools}

## Example
Question: What is 2 + 2?
Thought: I must add.
Action: calculate("2 + 2")
Observation: 4
Thought: That is all.
Final Answer: 4

## Rules
1. One step: write one call, then stop.
2. Arithmetic: let calculate do it.
"""


def obedient(request):
    """A scripted model: it calculates while it has the Arithmetic rule, and guesses without it."""
    label, _, text = request.body["messages"][-1]["content"].partition(": ")
    if label == "Observation":
        return f"Final Answer: {text}"
    has_rule = "Arithmetic:" in str(request.body)
    return act("calculate", "6 * 7") if has_rule else f"Final Answer: {HOSTILE}"


def until(condition):
    """Wait until `condition()` is true, and return its value."""
    deadline = time.monotonic() + 120
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return value


def texts(html, path):
    """Return the text of each element that an XPath finds."""
    found = lxml.html.fromstring(f"<div>{html}</div>").xpath(path)
    return [" ".join(element.text_content().split()) for element in found]


@contextmanager
def served(*options, port=None):
    """Run `reactloop web` in the working folder, and yield its address."""
    command = [sys.executable, "-m", "reactloop", "web", "--port", str(port or free_port())]
    with subprocess.Popen([*command, *options], stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().split()[-1]
        finally:
            server.kill()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


# Returns the texts whose contrast with their background is under 4.5, the least that WCAG allows.
FAINT_TEXTS = """() => {
  const numbers = (colour) => colour.match(/[\\d.]+/g).map(Number);
  const luminance = (colour) => {
    const [r, g, b] = numbers(colour).map((value) => value / 255)
      .map((value) => value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b;
  };
  const background = (element) => {
    const colour = getComputedStyle(element).backgroundColor;
    const isClear = numbers(colour)[3] === 0;
    if (!isClear) return colour;
    return element.parentElement ? background(element.parentElement) : "rgb(255, 255, 255)";
  };
  const hasText = (element) => [...element.childNodes].some((node) => node.nodeType === 3 && node.data.trim());
  return [...document.body.querySelectorAll("*")]
    .filter((element) => element.checkVisibility() && hasText(element))
    .filter((element) => {
      const pair = [getComputedStyle(element).color, background(element)].map(luminance);
      return (Math.max(...pair) + 0.05) / (Math.min(...pair) + 0.05) < 4.5;
    })
    .map((element) => element.textContent.slice(0, 40));
}"""
