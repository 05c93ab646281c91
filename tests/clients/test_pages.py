"""The pages, used in Chromium with JavaScript off, beside an assistant on MCP."""

import json
import re
import unittest
from asyncio.subprocess import DEVNULL, PIPE, create_subprocess_exec
from contextlib import asynccontextmanager
from pathlib import Path

from playwright.async_api import expect

from books import PROGRAM, Books
from browser import open_page

PAYEE = '<script>alert(1)</script>"><img src=x>'
LUNCH = {"kind": "expense", "date": "2026-03-02", "amount": "12.50", "payee": PAYEE}
LUNCH |= {"account": "Checking", "category": "Groceries"}
IN_OR_OUT = {"income": {"kind": "income", "category": "Salary"}, "expense": {}}
STATEMENT = "Date;Description;Amount\n2026-03-02;Café Müller;-4,20\n2026-03-03;<b>Pay</b>;900,00\n"


def file(name, content):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": content}


async def press(page, name):
    await page.get_by_role("button", name=name, exact=True).click()


async def download(page, name):
    async with page.expect_download() as started:
        await page.get_by_role("link", name=name).click()
    saved = await started.value
    return saved.suggested_filename, Path(await saved.path()).read_bytes()


class Pages(unittest.IsolatedAsyncioTestCase):
    @classmethod
    def setUpClass(cls):
        cls.books = Books()
        cls.addClassCleanup(cls.books.close)
        cls.origin = cls.books.url.removesuffix("/mcp")

    def setUp(self):
        self.key = self.books.new_book("EUR", "household")

    def write(self, tool, arguments):
        arguments = json.dumps(arguments | {"book": self.books.last_book})
        return self.books.run("call", tool, arguments, "--yes")["effect"]

    async def sign_in(self, page, *email):
        await page.goto(self.books.run("login-link", *email)["url"])
        await press(page, "Sign in")

    @asynccontextmanager
    async def side_by_side(self):
        """The owner on the overview of this test's book, and its assistant."""
        async with (
            self.books.connect(self.key, "http", "auto", None) as assistant,
            open_page(java_script_enabled=False, base_url=self.origin) as page,
        ):
            await self.sign_in(page)
            await page.locator(".menu summary").click()
            await page.get_by_role("link", name=f"{self.books.last_book} owner").click()
            yield page, assistant

    async def test_one_write_is_approved_and_one_denied(self):
        async with self.side_by_side() as (page, assistant):
            first = await assistant.read("record_transaction", **LUNCH)
            refusal = await assistant.refusal("confirm", proposal=first["proposal"])
            self.assertIn(first["approval_url"], refusal["hint"])
            await page.goto(first["approval_url"])
            await expect(page.get_by_text(PAYEE, exact=True)).to_be_visible()
            await expect(page.locator("main :is(script, img)")).to_have_count(0)
            groceries = page.get_by_role("row", name="Groceries").get_by_role("cell")
            await expect(groceries).to_contain_text(["Groceries", "12.50 EUR", ""])
            await page.get_by_role("button", name="Accept").press("Enter")
            await expect(page.get_by_role("status")).to_contain_text("Accepted by")
            applied = await assistant.read("confirm", proposal=first["proposal"])
            self.assertEqual(applied["effect"]["entry"]["payee"], PAYEE)

            second = await assistant.read("record_transaction", **LUNCH | {"amount": "99.00"})
            await page.goto("/approvals")
            await press(page.get_by_role("article").filter(has_text="99.00"), "Deny")
            await expect(page.get_by_role("status")).to_contain_text("Denied by")
            refusal = await assistant.refusal("confirm", proposal=second["proposal"])
            self.assertEqual(refusal["code"], "denied")
            self.assertEqual((await assistant.read("search_entries"))["total"], 1)

    async def test_proposals_confirmed_together_are_accepted_together(self):
        async with self.side_by_side() as (page, assistant):
            lunches = [LUNCH | {"amount": f"{amount}.00"} for amount in range(1, 6)]
            ids = [(await assistant.read("record_transaction", **it))["proposal"] for it in lunches]
            refusal = await assistant.refusal("confirm", proposal=ids[0], **{"with": ids[1:3]})
            await page.goto(re.search(r"http\S+", refusal["hint"])[0])
            await expect(page.get_by_role("article")).to_have_count(3)
            await press(page, "Accept")
            await expect(page.get_by_role("status")).to_contain_text(["Accepted by"] * 3)
            self.assertEqual(len(self.books.run("approve", *ids[3:])["with"]), 1)
            self.assertEqual((await assistant.read("search_entries"))["total"], 5)

    async def test_proposals_confirmed_together_are_denied_together(self):
        async with self.side_by_side() as (page, assistant):
            lunches = [LUNCH | {"amount": f"{amount}.00"} for amount in (1, 2)]
            ids = [(await assistant.read("record_transaction", **it))["proposal"] for it in lunches]
            refusal = await assistant.refusal("confirm", proposal=ids[0], **{"with": ids[1:]})
            await page.goto(re.search(r"http\S+", refusal["hint"])[0])
            await press(page, "Deny")
            await expect(page.get_by_role("status")).to_contain_text(["Denied by"] * 2)
            for proposal in ids:
                refusal = await assistant.refusal("confirm", proposal=proposal)
                self.assertEqual(refusal["code"], "denied")
            self.assertEqual((await assistant.read("search_entries"))["total"], 0)

    async def test_a_preview_that_no_longer_holds_writes_nothing(self):
        async with self.side_by_side() as (page, assistant):
            self.write("save_account", {"name": "Assets:Jar", "type": "asset"})
            preview = await assistant.read("remove_account", account="Jar")
            await page.goto(preview["approval_url"])
            for kind in ("income", "expense"):
                self.write("record_transaction", LUNCH | {"account": "Jar"} | IN_OR_OUT[kind])
            await press(page, "Accept")
            await expect(page.get_by_role("status")).to_contain_text("Nothing was written")
            accounts = (await assistant.read("list_accounts"))["accounts"]
            self.assertIn("Assets:Jar", [account["name"] for account in accounts])

    async def test_the_assistants_key_cannot_open_or_answer_the_page(self):
        async with self.books.connect(self.key, "http", "auto", None) as assistant:
            preview = await assistant.read("record_transaction", **LUNCH)
            async with open_page() as page:
                bearer = {"Authorization": f"Bearer {self.key}"}
                for headers in (bearer, {"Cookie": f"balance_session={self.key}"}):
                    asked = {"headers": headers | {"Origin": self.origin}, "max_redirects": 0}
                    url, accept = preview["approval_url"], {"answer": "accept"}
                    for answer in (
                        await page.request.get(url, **asked),
                        await page.request.post(url, form=accept, **asked),
                    ):
                        self.assertRegex(answer.headers["location"], "^/sign-in")
            self.assertEqual((await assistant.read("search_entries"))["total"], 0)

    async def test_a_stdio_link_signs_no_one_in_and_balance_open_does(self):
        async with (
            self.books.connect(self.key, "stdio", "auto", None) as assistant,
            open_page() as page,
        ):
            preview = await assistant.read("record_transaction", **LUNCH)
            self.assertRegex(preview["approval_url"], r"^http://127\.0\.0\.1:\d+/approvals/p_")
            await page.goto(preview["approval_url"])
            await expect(page.get_by_role("main")).to_contain_text("balance open")
            await expect(page.get_by_role("button")).to_have_count(0)

            options = {"env": self.books.environment, "stdout": PIPE, "stderr": DEVNULL}
            opened = await create_subprocess_exec(PROGRAM, "open", "--no-browser", **options)
            try:
                await page.goto((await opened.stdout.readline()).decode().strip())
                await expect(page.get_by_role("navigation", name="Main")).to_be_visible()
            finally:
                opened.terminate()
                await opened.wait()
            await page.goto(preview["approval_url"])
            await press(page, "Accept")
            await expect(page.get_by_role("status")).to_contain_text("Accepted by")
            await page.goto((await assistant.read("list_statements"))["upload_url"])
            await expect(page.get_by_role("heading", name=self.books.last_book)).to_be_visible()

    async def test_an_upload_is_imported_by_its_id(self):
        async with self.side_by_side() as (page, assistant):
            await page.goto((await assistant.read("list_statements"))["upload_url"])
            chooser = page.get_by_label("Statement file")
            await chooser.set_input_files(file("march.pdf", b"%PDF-1.7"))
            await press(page, "Upload statement")
            await expect(page.get_by_role("alert")).to_contain_text("The file is a PDF")
            await chooser.set_input_files(file("<i>march.csv", STATEMENT.encode("cp1252")))
            await press(page, "Upload statement")
            await expect(page.get_by_role("cell", name="<i>march.csv").first).to_be_visible()

            (upload,) = (await assistant.read("list_statements"))["uploads"]
            preview = await assistant.read(
                "import_statement", account="Checking", document=upload["document"]
            )
            await page.goto(preview["approval_url"])
            await press(page, "Accept")
            await page.get_by_role("link", name="Overview").click()
            await expect(page.get_by_text("2 bank transactions (net 895.80 EUR)")).to_be_visible()
            await page.get_by_role("link", name="Show").click()
            await expect(page.locator("tbody tr")).to_contain_text(["<b>Pay</b>", "Café Müller"])

    async def test_a_receipt_and_an_export_come_back_as_files(self):
        self.write("record_transaction", LUNCH)
        # Larger than a web framework's usual limit.
        scan = b"%PDF-1.7" + bytes(range(256)) * 12_000
        async with self.side_by_side() as (page, assistant):
            await page.get_by_role("link", name="Transactions").click()
            await page.get_by_role("link", name="Add receipt").click()
            await page.get_by_label("Receipt file").set_input_files(file("café 1.pdf", scan))
            await press(page, "Attach receipt")
            name, journal = await download(page, "Download hledger journal")
            self.assertRegex(name, rf"^{self.books.last_book} [\d-]+\.journal$")
            self.assertIn(b"12.50 EUR", journal)
            await page.get_by_role("link", name="Transactions").click()
            self.assertEqual(await download(page, "café 1.pdf"), ("café 1.pdf", scan))

            (entry,) = (await assistant.read("search_entries"))["entries"]
            receipt = entry["receipts"][0]["receipt"]
            refusal = await assistant.refusal(
                "import_statement", account="Checking", document=receipt
            )
            self.assertEqual(refusal["code"], "not_found")

    async def test_a_price_file_is_previewed_first(self):
        async with self.side_by_side() as (page, assistant):
            await page.get_by_role("link", name="Files").click()
            prices = b"date,commodity,price,currency\n2026-03-02,USD,0.91,EUR\n"
            await page.get_by_label("Price file").set_input_files(file("rates.csv", prices))
            await press(page, "Preview prices")
            await expect(page.get_by_role("row", name="USD")).to_contain_text("0.91")
            await press(page, "Accept")
            await expect(page.get_by_role("status")).to_contain_text("Accepted by")
            same = [{"date": "2026-03-02", "commodity": "USD", "price": "0.91"}]
            again = await assistant.read("set_prices", prices=same)
            self.assertEqual(again["effect"]["unchanged"], 1)

    async def test_the_overview_reports_and_search_show_the_tools_figures(self):
        self.write("record_transaction", LUNCH)
        self.write("record_transaction", LUNCH | IN_OR_OUT["income"] | {"amount": "3000.00"})
        self.write("set_budget", {"category": "Groceries", "amount": "10", "from_month": "2026-03"})
        async with self.side_by_side() as (page, _):
            await page.goto(page.url + "&month=2026-03")
            tiles = ["3,000.00 EUR", "12.50 EUR", "2,987.50 EUR"]
            await expect(page.get_by_role("definition")).to_contain_text(tiles)
            await expect(page.locator(".bars .over")).to_contain_text("2.50 over")
            await expect(page.locator("circle").last).to_have_text("2026-03-31: 2,987.50")

            await page.get_by_role("link", name="Reports").click()
            await expect(page.get_by_role("row", name="Total assets")).to_contain_text("2,987.50")
            await page.get_by_role("link", name="Income").click()
            await page.get_by_label("From").fill("2026-02-01")
            await page.get_by_label("To", exact=True).fill("2026-03-31")
            await page.get_by_label("Columns").select_option("month")
            await press(page, "Show")
            net = page.get_by_role("row", name="Net income").get_by_role("cell")
            await expect(net).to_have_text(["0.00", "2,987.50", "2,987.50"])
            for report, row in [("Cash flow", "Closing cash"), ("Trial balance", "Checking")]:
                await page.get_by_role("link", name=report).click()
                await expect(page.get_by_role("row", name=row)).to_contain_text("2,987.50")

            await page.get_by_role("link", name="Transactions").click()
            await page.get_by_label("Text").fill(PAYEE)
            await page.get_by_label("Account").fill("groceries")
            await press(page, "Search")
            await expect(page.get_by_role("status")).to_have_text("1 found · 12.50 EUR")
            await expect(page.get_by_label("Text")).to_have_value(PAYEE)
            await expect(page.locator("main :is(script, img)")).to_have_count(0)
            await page.get_by_label("Account").fill("grocerys")
            await press(page, "Search")
            await expect(page.get_by_role("alert")).to_contain_text("Groceries")

    async def test_a_statement_names_a_missing_price_and_shows_what_rates_did(self):
        dollars = {"name": "Assets:Dollars", "type": "asset", "currency": "USD", "kind": "cash"}
        self.write(
            "save_account", dollars | {"opening_balance": "100", "opening_date": "2026-01-05"}
        )
        async with self.side_by_side() as (page, _):
            await expect(page.get_by_text("A price is missing to value 100.00 USD")).to_be_visible()
            await page.get_by_role("link", name="Reports").click()
            await expect(page.get_by_text("The totals leave out USD")).to_be_visible()
            await expect(page.get_by_role("row", name="Dollars")).to_contain_text("100.00 USD")

            rates = [("2026-01-05", "0.90"), ("2026-02-05", "0.95")]
            prices = [{"date": day, "commodity": "USD", "price": rate} for day, rate in rates]
            self.write("set_prices", {"prices": prices})
            february = "cash-flow?from=2026-02-01&to=2026-02-28&"
            await page.goto(page.url.replace("balance-sheet?", february))
            totals = ["90.00", "0.00", "0.00", "5.00", "95.00"]
            await expect(page.locator(".total td")).to_have_text(totals)

    async def test_settings_take_effect_at_the_next_call(self):
        async with self.side_by_side() as (page, assistant):
            await page.get_by_role("link", name="Settings").click()
            await expect(page.get_by_label("Read and propose")).to_be_checked()
            await page.get_by_label("Nothing").check()
            await press(page, "Save")
            await expect(page.get_by_label("Nothing")).to_be_checked()
            refusal = await assistant.refusal("list_accounts")
            self.assertEqual(refusal["code"], "assistant_access_off")

            await press(page, "Remove")
            await expect(page.get_by_role("alert")).to_contain_text("without an owner")
            await page.get_by_label("Email").fill("accountant@example.com")
            await press(page, "Add member")
            member = page.get_by_role("row", name="accountant@example.com")
            await member.get_by_role("combobox").select_option("editor")
            await press(member, "Change")
            await expect(page.get_by_role("status")).to_have_text("Saved.")
            members = self.books.run("member", "list", "--book", self.books.last_book)["members"]
            self.assertIn({"email": "accountant@example.com", "role": "editor"}, members)
            await press(member, "Remove")
            await expect(member).to_have_count(0)

            key = page.get_by_role("row").filter(has_text=f"Write in {self.books.last_book}")
            await key.get_by_text("Revoke…").click()
            await press(key, "Revoke for good")
            await expect(key).to_have_count(0)
            bearer = {"Authorization": f"Bearer {self.key}"}
            self.assertEqual((await page.request.post("/mcp", headers=bearer)).status, 401)
            await page.get_by_role("link", name="Audit log").click()
            changes = ["revoke_key", "remove_member", "add_member", "add_member", "set_access"]
            await expect(page.locator("tbody strong")).to_contain_text(changes)

    async def test_a_viewer_looks_and_changes_nothing(self):
        viewer = "viewer@example.com"
        self.books.run("member", "add", viewer, "--role", "viewer", "--book", self.books.last_book)
        async with (
            self.books.connect(self.key, "http", "auto", None) as assistant,
            open_page(base_url=self.origin) as page,
        ):
            url = (await assistant.read("record_transaction", **LUNCH))["approval_url"]
            await self.sign_in(page, viewer)
            await page.goto(url)
            await expect(page.get_by_text("someone else has to decide")).to_be_visible()
            await expect(page.get_by_role("main").get_by_role("button")).to_have_count(0)
            off = {"change": "access", "assistant": "off"}
            for path, form in [(url, {"answer": "accept"}), ("/settings", off)]:
                answer = await page.request.post(path, form=form, headers={"Origin": self.origin})
                self.assertEqual(answer.status, 403)
            self.assertEqual((await assistant.read("search_entries"))["total"], 0)

        async with self.books.connect(self.books.new_book("EUR"), "http", "auto", None) as other:
            preview = await other.read("save_account", name="Assets:Private", type="asset")
            upload = (await other.read("list_statements"))["upload_url"]
        async with open_page() as page:
            await self.sign_in(page, viewer)
            for url in (preview["approval_url"], upload, upload.replace("/files", "/exports/csv")):
                self.assertEqual((await page.goto(url)).status, 404)
