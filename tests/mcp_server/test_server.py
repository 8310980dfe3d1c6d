import asyncio
import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from trajdebug import Memory

mcp = pytest.importorskip("mcp")

ROOT = Path(__file__).parents[2]
KEY = "sk-" + "a1B2" * 10


def test_the_sdks_client_drives_the_server_over_stdio(chat_log, tmp_path):
    async def drive(client):
        async def ask(tool, **arguments):
            result = await client.call_tool(tool, arguments)
            assert KEY not in result.content[0].text
            return result.content[0].text if result.is_error else result.structured_content

        listed = (await client.list_tools()).tools
        assert {"diagnose", "read_steps", "recall", "check"} <= {tool.name for tool in listed}

        (found,) = (await ask("diagnose", log=chat_log("Ada", error=f"Error: {KEY} may not cancel")))["runs"]
        run, step = found["run"], found["critical"]["step"]
        page = await ask("read_steps", run=run, first=step, last=step, detail="high")
        assert page["steps"][0]["calls"][0]["result"] == "Error: [masked API key 1] may not cancel"

        lesson = Memory().snippet(run).id
        Memory().approve(lesson)
        recalled = await ask("recall", task="Cancel my order")
        assert recalled["lessons"] == [lesson] and "cancel_order" in recalled["prompt"]
        assert await ask("recall", task="Tune the cello") == {"lessons": [], "prompt": ""}

        again = [{"name": "cancel_order", "arguments": {"order": "A-77"}}]
        assert (await ask("check", calls=again, after=run))["forecasts"][0]["verdict"] == "fails"

        assert [row["run"] for row in (await ask("list_runs", search="Ada"))["runs"]] == [run]
        assert "Please cancel order A-77" in (await ask("get_case", run=run))["case"]
        reply = {"ranking": [{"step": 2, "probability": 0.7, "summary": "It gave up."}]}
        assert (await ask("submit_diagnosis", run=run, diagnosis=reply))["critical"]["step"] == 2
        assert "ranking" in await ask("submit_diagnosis", run=run, diagnosis={})

        long = tmp_path / "long.json"
        turns = [{"role": role, "content": "word " * 3000} for role in ["user", "assistant"] * 15]
        long.write_text(json.dumps(turns))
        read, first = [], 1
        while first:
            page = await ask("read_steps", run=str(long), first=first, detail="high")
            assert len(json.dumps(page)) < 70_000
            read, first = [*read, *(step["step"] for step in page["steps"])], page["next"]
        assert read == list(range(1, page["total"] + 1))

        assert "missing.json" in await ask("diagnose", path=str(tmp_path / "missing.json"))
        assert "no such run" in await ask("read_steps", run="abc123")
        assert "holds no call" in await ask("check", calls=[])

    async def connect():
        command = ["-m", "trajdebug", "mcp"]
        server = mcp.StdioServerParameters(
            command=sys.executable, args=command, env=dict(os.environ), cwd=ROOT
        )
        async with mcp.Client(server, read_timeout_seconds=120) as client:
            await drive(client)

    # Once a browser test has run, Playwright's event loop occupies the main thread.
    with ThreadPoolExecutor(1) as thread:
        thread.submit(asyncio.run, connect()).result()
