"""A throw-away Balance, and the official MCP SDK's client for it."""

import json
import logging
import os
import re
import subprocess
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from mcp import Client, StdioServerParameters, types
from mcp.client.extension import ClientExtension
from mcp.client.oauth import BearerAuth

PROJECT = Path(__file__).resolve().parents[2]
PROGRAM = os.environ.get("BALANCE_PROGRAM", str(PROJECT / "target/debug/balance"))

Json = dict[str, Any]

# unittest runs asyncio in debug mode, which reports every step that takes a tenth of a second.
logging.getLogger("asyncio").setLevel(logging.ERROR)


class Books:
    """An embedded server in a temporary home, with a gateway serving HTTP."""

    def __init__(self) -> None:
        self.folder = tempfile.TemporaryDirectory()
        self.environment = {"BALANCE_HOME": self.folder.name}
        self.count = 0
        self.log = Path(self.folder.name, "gateway.log")
        with self.log.open("w") as log:
            self.gateway = subprocess.Popen(
                [PROGRAM, "serve", "--listen", "127.0.0.1:0"],
                env=self.environment,
                stderr=log,
            )
        while not (found := re.search(r"http://\S+/mcp", self.log.read_text())):
            try:
                self.gateway.wait(0.05)
            except subprocess.TimeoutExpired:
                continue
            raise RuntimeError(self.log.read_text())
        self.url = found.group()

    def close(self) -> None:
        self.gateway.terminate()
        self.gateway.wait()
        self.run("db", "stop")
        self.folder.cleanup()

    def run(self, *arguments: str) -> Json:
        command = [PROGRAM, "--json", *arguments]
        done = subprocess.run(command, env=self.environment, capture_output=True, check=False)
        answer = json.loads(done.stdout)
        if not answer["ok"]:
            raise RuntimeError(answer["error"])
        return answer["result"]

    @property
    def last_book(self) -> str:
        return f"Book {self.count}"

    def new_book(self, currency: str, chart: str = "empty") -> str:
        """Returns the assistant key from the settings that `init` prints."""
        self.count += 1
        options = f"--currency {currency} --chart {chart} --assistant write".split()
        created = self.run("init", "--book", self.last_book, *options)
        return created["settings"]["mcpServers"]["balance"]["env"]["BALANCE_KEY"]

    @asynccontextmanager
    async def connect(
        self,
        key: str,
        transport: str,
        mode: str,
        reply: str | None,
        files: Path | None = None,
        extensions: list[ClientExtension] | None = None,
    ) -> AsyncIterator["Assistant"]:
        """`reply` is the person's answer to every question, or None if the client cannot ask."""
        questions: list[str] = []

        async def ask(_context: object, form: types.ElicitRequestParams) -> types.ElicitResult:
            questions.append(form.message)
            return types.ElicitResult(action=reply, content={} if reply == "accept" else None)

        options = {"mode": mode, "elicitation_callback": ask if reply else None}
        options["extensions"] = extensions
        if transport == "http":
            client = Client(self.url, auth=BearerAuth(key), **options)
        else:
            arguments = ["stdio", "--files", str(files)] if files else ["stdio"]
            environment = self.environment | {"BALANCE_KEY": key}
            launch = StdioServerParameters(command=PROGRAM, args=arguments, env=environment)
            client = Client(launch, **options)
        async with client:
            yield Assistant(client, questions)


class Assistant:
    def __init__(self, client: Client, questions: list[str]) -> None:
        self.client = client
        self.questions = questions

    async def read(self, tool: str, /, **arguments: Any) -> Json:
        result = await self.client.call_tool(tool, arguments)
        assert not result.is_error, result.content
        return result.structured_content

    async def write(self, tool: str, /, **arguments: Any) -> Json:
        preview = await self.read(tool, **arguments)
        assert preview["status"] == "preview", preview
        applied = await self.read("confirm", proposal=preview["proposal"])
        assert applied["status"] == "applied", applied
        return applied["effect"]

    async def refusal(self, tool: str, /, **arguments: Any) -> Json:
        result = await self.client.call_tool(tool, arguments)
        assert result.is_error, result.structured_content
        return json.loads(result.content[0].text)
