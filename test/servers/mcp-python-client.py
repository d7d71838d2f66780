"""Lists, calls, answers approvals and waits for a reload, then prints what it saw as JSON.

Arguments: the SDK's connect mode, and JSON with `server` (a URL or a command), `key` and `regenerate` (a command).
"""

import json
import subprocess
import sys

import anyio
import httpx2
from mcp import Client, StdioServerParameters, types
from mcp.client.streamable_http import streamable_http_client

mode, settings = sys.argv[1], json.loads(sys.argv[2])
questions = []


async def answer(_context, params):
    questions.append(params.message)
    if '"yes"' in params.message:
        return types.ElicitResult(action="accept", content={"approve": True})
    return types.ElicitResult(action="decline")


def transport():
    server = settings["server"]
    if isinstance(server, str):
        headers = {"authorization": f"Bearer {settings['key']}"}
        return streamable_http_client(server, http_client=httpx2.AsyncClient(headers=headers, timeout=60, trust_env=False))
    return StdioServerParameters(command=server[0], args=server[1:], env=settings["env"])


async def main():
    changed = anyio.Event()

    async def on_message(message):
        if isinstance(message, types.ToolListChangedNotification):
            changed.set()

    async with Client(transport(), mode=mode, elicitation_callback=answer, message_handler=on_message) as client:

        async def names():
            return [tool.name for tool in (await client.list_tools()).tools]

        async def call(name, **arguments):
            result = (await client.call_tool(name, arguments)).structured_content
            return "ok" if result["ok"] else result["error"]["code"]

        seen = {"version": client.protocol_version, "before": await names(), "questions": questions}
        seen["calls"] = [await call("get_order"), await call("refund", note="yes"), await call("refund", note="no")]
        with anyio.fail_after(60):
            if mode == "legacy":
                subprocess.run(settings["regenerate"], check=True, capture_output=True)
                await changed.wait()
            else:
                async with client.listen(tools_list_changed=True) as events:
                    subprocess.run(settings["regenerate"], check=True, capture_output=True)
                    await anext(aiter(events))
        seen["after"] = await names()
        seen["calls"].append(await call("get_invoice"))
    print(json.dumps(seen))


anyio.run(main)
