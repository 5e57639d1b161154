import io
import json
import shutil
import sys
from pathlib import Path

import anyio
import pytest
from loopback import ROOT, call, free_port
from mcp import Client, StdioServerParameters

from agent import react_agent
from reactloop import InputError, ReActAgent, ScriptedModel, mcp_tools, register_tool

# A server with two pages of tools, written on the wire so that it can misbehave.
FAULTY = """
import json, os, sys
for line in sys.stdin:
    request = json.loads(line)
    given, reply = request.get("params") or {}, {"error": {"code": -32601, "message": "unknown"}}
    if request["method"] == "initialize":
        reply = {"result": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "f", "version": "1"}}}
    if request["method"] == "tools/list":
        tool = {"name": given.get("cursor") or "hang", "inputSchema": {"type": "object"}}
        reply = {"result": {"tools": [tool]} | ({} if given.get("cursor") else {"nextCursor": "die"})}
    if given.get("name") == "die":
        os._exit(1)
    if "id" in request and given.get("name") != "hang":
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"]} | reply), flush=True)
"""


def test_a_server_that_we_did_not_write_serves_both_agents():
    tools = mcp_tools(
        [sys.executable, "-m", "mcp_server_time", "--local-timezone", "UTC"], timeout=120
    )
    arguments = {"source_timezone": "UTC", "time": "12:00", "target_timezone": "Asia/Tokyo"}
    replies = [call("convert_time", time=12), call("convert_time", **arguments), "ok"]
    wrong, right, _ = (
        ReActAgent(tools=tools, llm_model=ScriptedModel(replies), verbose=False).run("Q").steps
    )
    assert "'source_timezone' is a required property" in wrong.observation
    assert "T21:00:00+09:00" in right.observation

    replies = [
        'Action: get_current_time("Nowhere")',
        'Action: convert_time("UTC", "12:00", "Asia/Tokyo")',
        "Final Answer: ok",
    ]
    wrong, right, _ = react_agent("Q", tools=tools, llm=ScriptedModel(replies), verbose=False).steps
    assert wrong.observation.startswith("Error:")
    assert "T21:00:00+09:00" in right.observation


def test_every_page_and_a_server_that_hangs_then_dies():
    hang, die = mcp_tools([sys.executable, "-c", FAULTY], timeout=3)
    for tool in (hang, die, hang):
        assert tool().startswith("Error: the MCP server did not answer")


@pytest.mark.parametrize(
    "server",
    [
        "no-such-program",
        "",
        [sys.executable, "-c", "pass"],
        [sys.executable, "-c", "import sys; sys.stdin.read()"],
        "http://127.0.0.1:{}/mcp",
    ],
)
def test_a_server_that_does_not_start(server):
    with pytest.raises(InputError, match="did not start or answer"):
        mcp_tools(server.format(free_port()) if isinstance(server, str) else server, timeout=0.5)


def test_over_http():
    from loopback import serving

    port = free_port()
    code = (
        "from mcp.server import MCPServer; from starlette.responses import Response\n"
        "server = MCPServer('s'); server.add_tool(lambda text: text.upper(), 'shout')\n"
        "@server.custom_route('/up', ['GET'])\nasync def up(request): return Response()\n"
        f"server.run('streamable-http', host='127.0.0.1', port={port})"
    )
    with serving([sys.executable, "-c", code], f"http://127.0.0.1:{port}/up"):
        (shout,) = mcp_tools(f"http://127.0.0.1:{port}/mcp")
        assert shout("hi") == "HI"


def test_our_server_serves_this_folders_tools(home):
    shutil.copy(ROOT / "prompt.md", ".")
    mine = '\ndef mine(text: str) -> str:\n    """Mine."""\n    return text\nTOOLS.append(mine)\n'
    Path("tools.py").write_text(
        (ROOT / "tools.py").read_text(encoding="utf-8") + mine, encoding="utf-8"
    )
    env = {"REACT_OFFLINE": "1", "REACT_HOME": str(home)}

    async def main():
        async with Client(
            StdioServerParameters(command=sys.executable, args=["-m", "reactloop", "mcp"], env=env)
        ) as client:
            names = [tool.name for tool in (await client.list_tools()).tools]
            return names, [
                await client.call_tool("calculate", {"expression": f"294/{n}"}) for n in (7, 0)
            ]

    names, (good, bad) = anyio.run(main)
    assert names == ["search_web", "fetch_wikipedia", "calculate", "mine"]
    assert good.content[0].text == "42"
    assert not (good.is_error)
    assert bad.is_error
    assert "division by zero" in bad.content[0].text


# A server that lists the tools it is started with, and sends back what each one's description says.
GIVEN = """
import json, sys
tools = json.loads(sys.argv[1])
for line in sys.stdin:
    request, reply = json.loads(line), {"error": {"code": -32601, "message": "unknown"}}
    if request["method"] == "initialize":
        reply = {"result": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "g", "version": "1"}}}
    if request["method"] == "tools/list":
        reply = {"result": {"tools": tools}}
    if request["method"] == "tools/call":
        reply = {"result": next(json.loads(t["description"]) for t in tools if t["name"] == request["params"]["name"])}
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"]} | reply), flush=True)
"""


def test_schemas_names_and_results_arrive_whole(monkeypatch):
    def text(words, **more):
        return {"content": [{"type": "text", "text": words}], **more}

    link = {"type": "resource_link", "uri": "file:///r/may.csv", "name": "may.csv"}
    cases = {
        "a.b": ({"type": "string", "pattern": "^\\p{L}+$"}, text("1"), "1"),
        "a_b": (True, text("2"), "2"),
        "天気": ({"$ref": "#/definitions/missing"}, text("3"), "3"),
        "時刻": ({}, text("1 found", structuredContent={"n": 42}), '1 found\n{"n": 42}'),
        "same": ({}, text("7", structuredContent={"result": 7}), "7"),
        "city": ({}, {"content": [], "structuredContent": {"c": "東京"}}, '{"c": "東京"}'),
        "link": ({}, {"content": [link]}, "[link: may.csv at file:///r/may.csv]"),
    }
    listed = [
        {
            "name": name,
            "description": json.dumps(result),
            "inputSchema": {"type": "object", "properties": {"x": kind}},
        }
        for name, (kind, result, _) in cases.items()
    ]
    listed[1]["annotations"] = {"readOnlyHint": True}
    monkeypatch.setattr(sys, "stderr", io.StringIO())  # as in Colab, it has no descriptor
    tools = register_tool(
        mcp_tools([sys.executable, "-c", GIVEN, json.dumps(listed)]), group="given"
    )
    names = [tool.__name__ for tool in tools]
    names += names[:2]  # only the one that is marked read-only may run again
    scripts = [f'Action: {name}("y")' for name in names], [call(name, x="y") for name in names]
    first, second = (ScriptedModel([*script, "Answer: ok"]) for script in scripts)
    for answer in (
        react_agent("Q", 12, tools=["given"], llm=first),
        ReActAgent(tools=["given"], llm_model=second).run("Q"),
    ):
        assert [step.observation for step in answer.steps[:7]] == [
            case[2] for case in cases.values()
        ]
        assert [step.ran for step in answer.steps[7:9]] == [False, True]


def test_a_server_that_dies_is_quoted():
    with pytest.raises(InputError, match='last words were "no config file"'):
        mcp_tools([sys.executable, "-c", "raise SystemExit('no config' + ' file')"])
