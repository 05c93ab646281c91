"""The card and the charts, shown and clicked in Chromium through the official MCP Apps bridge."""

import json
import os
import unittest
from contextlib import asynccontextmanager

from mcp import MCPError
from mcp.client.extension import advertise
from playwright.async_api import expect

from books import PROJECT, Books
from browser import open_page

HOST = os.environ.get("BALANCE_APP_HOST", PROJECT / "target/node/host.bundle.js")
MEDIA_TYPE = "text/html;profile=mcp-app"
APPS = [advertise("io.modelcontextprotocol/ui", {"mimeTypes": [MEDIA_TYPE]})]
EVERY_CLIENT = [(transport, mode) for transport in ("stdio", "http") for mode in ("auto", "legacy")]
PAYEE = "<script>alert(1)</script><img src=x>"
LUNCH = {"kind": "expense", "date": "2026-03-02", "amount": "12.50", "payee": PAYEE}
LUNCH |= {"account": "Checking", "category": "Groceries"}


def on_the_wire(result):
    return result.model_dump(by_alias=True, mode="json", exclude_none=True)


class Chat:
    """A host: it shows the view that a tool names, and passes the view's calls on."""

    def __init__(self, page, client):
        self.page, self.client, self.heard = page, client, []

    async def call_tool(self, name, arguments):
        return on_the_wire(await self.client.call_tool(name, arguments))

    def hear(self, text):
        self.heard.append(text)
        return {}

    async def show(self, name, result, theme="light"):
        tool = next(tool for tool in (await self.client.list_tools()).tools if tool.name == name)
        (app,) = (await self.client.read_resource(tool.meta["ui"]["resourceUri"])).contents
        assert app.mime_type == MEDIA_TYPE
        view = {"html": app.text, "result": result, "theme": theme}
        await self.page.evaluate("view => mount(view)", view)
        return self.page.frame_locator("iframe")

    async def until_heard(self, text):
        for _ in range(200):
            if any(text in said for said in self.heard):
                return
            await self.page.wait_for_timeout(25)
        raise AssertionError(self.heard)


@asynccontextmanager
async def open_chat(client, **options):
    async with open_page(**options) as page:
        chat = Chat(page, client)
        await page.expose_function("callTool", chat.call_tool)
        await page.expose_function("hear", chat.hear)
        await page.add_script_tag(path=HOST)
        yield chat


class Apps(unittest.IsolatedAsyncioTestCase):
    @classmethod
    def setUpClass(cls):
        cls.books = Books()
        cls.addClassCleanup(cls.books.close)

    def connect(self, key, transport="http", mode="auto", extensions=APPS):
        return self.books.connect(key, transport, mode, None, extensions=extensions)

    async def test_a_click_accepts_or_denies(self):
        key = self.books.new_book("EUR", "household")
        async with self.connect(key) as assistant, open_chat(assistant.client) as chat:
            accepted = await chat.call_tool("record_transaction", LUNCH)
            card = await chat.show("record_transaction", accepted)
            await expect(card.get_by_text(PAYEE, exact=True)).to_be_visible()
            await expect(card.locator("#view :is(script, img)")).to_have_count(0)
            await card.get_by_role("button", name="Accept").click()
            await expect(card.get_by_role("status")).to_contain_text("Accepted by")
            proposal = accepted["structuredContent"]["proposal"]
            await chat.until_heard(f"{proposal} is applied")
            applied = await assistant.read("confirm", proposal=proposal)
            self.assertEqual(applied["effect"]["entry"]["payee"], PAYEE)

            denied = await chat.call_tool("record_transaction", LUNCH)
            card = await chat.show("record_transaction", denied)
            await card.get_by_role("button", name="Deny").click()
            await expect(card.get_by_role("status")).to_contain_text("Denied by")
            proposal = denied["structuredContent"]["proposal"]
            refusal = await assistant.refusal("confirm", proposal=proposal)
            self.assertEqual(refusal["code"], "denied")
            self.assertEqual((await assistant.read("search_entries"))["total"], 1)

            # A chat that is opened again replays the old result.
            card = await chat.show("record_transaction", accepted)
            await expect(card.get_by_role("status")).to_contain_text("Accepted by")
            await expect(card.get_by_role("button")).to_have_count(0)

    async def test_a_model_has_nothing_to_answer_with(self):
        for client in EVERY_CLIENT:
            with self.subTest(client):
                key = self.books.new_book("EUR", "household")
                async with self.connect(key, *client) as assistant:
                    ticket = await self.check_needs_the_secret(assistant)
                async with self.connect(key, *client, extensions=None) as plain:
                    tools = (await plain.client.list_tools()).tools
                    self.assertEqual([t.name for t in tools if t.meta or "card" in t.name], [])
                    preview = await plain.client.call_tool("record_transaction", LUNCH)
                    self.assertNotIn("secret", json.dumps(on_the_wire(preview)))
                    with self.assertRaises(MCPError):
                        await plain.client.call_tool("answer_card", ticket | {"answer": "accept"})
                    self.assertEqual((await plain.read("search_entries"))["total"], 0)

    async def check_needs_the_secret(self, assistant):
        tools = {tool.name: tool for tool in (await assistant.client.list_tools()).tools}
        self.assertEqual(tools["answer_card"].meta, {"ui": {"visibility": ["app"]}})
        first, second = [
            await assistant.client.call_tool("record_transaction", LUNCH) for _ in "12"
        ]
        ticket, other = (result.meta["balance/view"]["ticket"] for result in (first, second))
        self.assertNotIn(ticket["secret"], str([first.content, first.structured_content]))
        for guess in ({}, {"secret": ""}, {"secret": other["secret"]}):
            answer = {"proposal": ticket["proposal"], "answer": "accept"} | guess
            self.assertEqual(
                (await assistant.refusal("answer_card", **answer))["code"], "forbidden"
            )
        self.assertEqual((await assistant.read("read_audit_log", tool="answer_card"))["total"], 3)
        return ticket

    async def test_a_signed_in_key_gets_a_link_and_no_say(self):
        self.books.new_book("EUR", "household")
        options = ["--scope", "write", "--approval", "signed-in", "--book", self.books.last_book]
        key = self.books.run("key", "create", *options)["key"]
        async with self.connect(key) as assistant, open_chat(assistant.client) as chat:
            preview = await chat.call_tool("record_transaction", LUNCH)
            card = await chat.show("record_transaction", preview)
            await expect(card.get_by_role("button")).to_have_text(["Sign in to decide"])
            await card.get_by_role("button").click()
            await chat.until_heard(preview["structuredContent"]["approval_url"])
            ticket = preview["_meta"]["balance/view"]["ticket"]
            refusal = await assistant.refusal("answer_card", **ticket, answer="accept")
            self.assertEqual(refusal["code"], "approval_required")
            self.assertEqual((await assistant.read("search_entries"))["total"], 0)

    async def test_net_worth_and_spending_come_with_a_chart(self):
        key = self.books.new_book("EUR", "household")
        arguments = json.dumps(LUNCH | {"amount": "1234.50", "book": self.books.last_book})
        self.books.run("call", "record_transaction", arguments, "--yes")
        async with self.connect(key) as assistant, open_chat(assistant.client) as chat:
            months = {"from": "2026-01-01", "as_of": "2026-03-31", "by": "month"}
            view = await chat.show("net_worth", await chat.call_tool("net_worth", months))
            await expect(view.locator(".figure")).to_have_text("-1,234.50 EUR")
            await expect(view.locator("circle").last).to_have_text("2026-03-31: -1,234.50")

            march = {"from": "2026-03-01", "to": "2026-03-31"}
            spending = await chat.call_tool("spending_by_category", march)
            view = await chat.show("spending_by_category", spending)
            await expect(view.get_by_role("listitem")).to_contain_text("1,234.50")
            await expect(view.locator("rect.series-1")).to_have_attribute("width", "100%")
