from pathlib import Path

import pytest

from reactloop.toolbox import sandbox
from tools import execute_python


@pytest.mark.parametrize(
    ("code", "output"),
    [
        ("5 * 6", "30"),
        ("print('a')\n2 ** 70", f"a\n{2**70}"),
        ("```python\nimport statistics\nstatistics.mean([1, 2])\n```", "1.5"),
        ("é = 1; é, 'é'  # both", "(1, 'é')"),
        ("x = 1\r\ny = 2\rx + y", "3"),
        ("x = 1", "(no output: print the result, or end with an expression)"),
    ],
)
def test_output(code, output):
    assert execute_python(code) == output


@pytest.mark.parametrize(
    ("code", "said"),
    [
        ("open('made.txt', 'w').write('x')", "Error"),
        ("import os\nprint(os.getenv('REACT_HOME'))", "Error"),
        ("import socket", "socket"),
        ("input()", "input"),
        ("while True: pass", "Timeout"),
        ("import time\ntime.sleep(60)", "Timeout"),
        ("x = 'a' * 10**10", "Memory"),
        ("while True: print('a' * 10**5)", "Memory"),
        ("def f(): f()\nf()", "Recursion"),
        ("print('so far')\n1 / 0", "(line 2)\nCorrect the code, or make it simpler.\nso far"),
        ("def", "Syntax"),
        ("a=[0]*1000; b=[a]*1000; [b]*3000", "Error"),
    ],
)
def test_limits(code, said, monkeypatch, home):
    monkeypatch.setattr(sandbox, "SECONDS", 1)
    output = execute_python(code)
    assert output.startswith("Error:")
    assert said in output
    assert len(output) < 25_000
    assert str(home) not in output
    assert not Path("made.txt").exists()
