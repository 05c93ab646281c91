"""The official SDK's OAuth client and a real browser, against a hosted Balance."""

import asyncio
import json
import os
import socket
import ssl
import unittest
from contextlib import ExitStack
from subprocess import PIPE
from unittest.mock import patch
from urllib.parse import urlencode

import httpx2
from mcp import Client
from mcp.client.oauth import BrowserAuth
from playwright.async_api import expect

from books import PROGRAM, Assistant
from browser import open_page
from hosted import Hosted

ACCOUNT = {"name": "Assets:<script>alert(1)</script>", "type": "asset"}
AUTHENTICATOR = {
    "protocol": "ctap2",
    "transport": "internal",
    "hasResidentKey": True,
    "hasUserVerification": True,
    "isUserVerified": True,
}

expect.set_options(timeout=60_000)


def press(page, name):
    return page.get_by_role("button", name=name, exact=True).click()


class HostedTest(unittest.IsolatedAsyncioTestCase):
    @classmethod
    def setUpClass(cls):
        cls.hosted = Hosted(cls.enterClassContext(ExitStack()))
        cls.hosted.books.new_book("EUR")
        cls.url = f"{cls.hosted.origin}/mcp"
        cls.enterClassContext(patch.dict(os.environ, SSL_CERT_FILE=cls.hosted.certificate))

    def http(self):
        trust = ssl.create_default_context(cafile=self.hosted.certificate)
        return httpx2.AsyncClient(base_url=self.hosted.origin, verify=trust, timeout=60)

    def member(self, role):
        address = f"{role}@example.com"
        self.hosted.books.run("member", "add", address, "--role", role)
        return address

    def link(self, address):
        return self.hosted.books.run("login-link", address)["url"]

    async def sign_in_by_mail(self, page, address):
        answers = []
        for given in ["stranger@example.com", address]:
            if answers:
                await press(page, "Use another address")
            await page.get_by_label("Email address").fill(given)
            await press(page, "Email me a link")
            await expect(page.get_by_role("status")).to_contain_text(given)
            answers.append((await page.content()).replace(given, ""))
        self.assertEqual(*answers)
        link = await self.hosted.mailed_link(address)
        async with self.http() as scanner:
            self.assertEqual((await scanner.get(link)).status_code, 200)
        await page.goto(link)
        await press(page, "Sign in")

    async def test_connect_read_write_refresh_and_revoke(self):
        editor, consents = self.member("editor"), []
        async with open_page(ignore_https_errors=True) as page:

            async def consent(url):
                await page.goto(url)
                if not consents:
                    await self.sign_in_by_mail(page, editor)
                await expect(page.locator("h1")).to_have_text("Connect <b>Assistant?")
                await expect(page.get_by_label("Book 1")).to_be_checked()
                await expect(page.locator("[name=scope]:checked")).to_have_value("read")
                if consents:
                    await page.get_by_label("Read and write").check()
                consents.append(url)
                await press(page, "Allow")

            registration = {"token_endpoint_auth_method": "client_secret_basic"}
            auth = BrowserAuth("<b>Assistant", open_url=consent, registration_params=registration)
            grant = auth.for_server(self.url)
            async with Client(self.url, auth=auth) as client:
                assistant = Assistant(client, [])
                self.assertEqual((await assistant.read("list_books"))["books"][0]["role"], "editor")
                self.assertEqual(len(consents), 1)
                # The read-only grant is challenged, and the person is asked for more.
                proposal = (await assistant.read("save_account", **ACCOUNT))["proposal"]
                self.assertEqual(len(consents), 2)

                before = await grant.get_access_token()
                await grant.refresh()
                token = await grant.get_access_token()
                self.assertNotEqual(token, before)
                refused = await assistant.refusal("confirm", proposal=proposal)
                self.assertEqual(refused["code"], "approval_required")
                await page.goto(f"{self.hosted.origin}/approvals/{proposal}")
                await expect(page.locator("main")).to_contain_text("<script>alert(1)</script>")
                await press(page, "Accept")
                await expect(page.locator("main")).to_contain_text(f"Accepted by {editor}")
                applied = await assistant.read("confirm", proposal=proposal)
                self.assertEqual(applied["status"], "applied")

                self.hosted.books.run("member", "add", editor, "--role", "viewer")
                refused = await assistant.refusal("save_account", name="Other", type="asset")
                self.assertEqual(refused["code"], "forbidden")

            cookies = {cookie["name"]: cookie for cookie in await page.context.cookies()}
            cookie = cookies["__Host-balance_session"]
            self.assertTrue(cookie["secure"] and cookie["httpOnly"] and cookie["sameSite"] == "Lax")

        bearer = {"Authorization": f"Bearer {token}"}
        async with self.http() as http:
            as_cookie = {"Cookie": f"__Host-balance_session={token}"}
            opened = await http.get(f"/approvals/{proposal}", headers=bearer | as_cookie)
            self.assertTrue(opened.headers["location"].startswith("/sign-in"))
            self.assertTrue(await grant.delete_tokens(revoke=True))
            self.assertEqual((await http.post("/mcp", headers=bearer)).status_code, 401)
        log = (self.hosted.folder / "balance.log").read_text()
        self.assertNotIn("bal_", log)
        for port in self.hosted.gateways:
            self.assertRegex(log, rf"POST /mcp 200 .*:{port}")

    async def test_a_passkey_signs_in_and_a_document_names_the_client(self):
        viewer = self.member("viewer")
        async with open_page(ignore_https_errors=True) as page:
            device = await page.context.new_cdp_session(page)
            await device.send("WebAuthn.enable")
            await device.send("WebAuthn.addVirtualAuthenticator", {"options": AUTHENTICATOR})
            await page.goto(f"{self.hosted.origin}/passkeys")
            await page.goto(self.link(viewer))
            await press(page, "Sign in")
            await page.get_by_label("Name").fill("Laptop")
            await press(page, "Add a passkey")
            await expect(page.get_by_role("cell", name="Never")).to_be_visible()
            await press(page, "Sign out everywhere")

            async def consent(url):
                await page.goto(url)
                await press(page, "Sign in with a passkey")
                await expect(page.locator("h1")).to_have_text("Connect Published?")
                await expect(page.locator("dd").nth(1)).to_have_text("localhost")
                await press(page, "Allow")

            back = "http://127.0.0.1/cimd/callback"
            document = self.hosted.publish(
                "client.json", client_name="Published", redirect_uris=[back]
            )
            auth = BrowserAuth("Unused", open_url=consent, client_metadata_url=document)
            async with Client(self.url, auth=auth) as client:
                books = await Assistant(client, []).read("list_books")
                self.assertEqual(books["books"][0]["role"], "viewer")

            fetches = self.hosted.folder / "documents.log"
            for client_id, cause, fetched in [
                (document.replace("localhost", "127.0.0.1"), "could not be fetched", 0),
                (document.replace("client", "moved"), "could not be fetched", 1),
                (self.hosted.publish("big.json", pad=" " * 40_000), "could not be fetched", 1),
                (
                    self.hosted.publish("copy.json", client_id=document, redirect_uris=[back]),
                    "not its own address",
                    1,
                ),
            ]:
                before = fetches.read_text().count("\n")
                query = urlencode({"client_id": client_id, "redirect_uri": back})
                await page.goto(f"{self.hosted.origin}/oauth/authorize?{query}")
                await expect(page.locator("main")).to_contain_text(cause)
                self.assertEqual(fetches.read_text().count("\n") - before, fetched, client_id)

            await page.goto(f"{self.hosted.origin}/passkeys")
            await press(page, "Remove Laptop")
            await press(page, "Sign out everywhere")
            await press(page, "Sign in with a passkey")
            await expect(page.get_by_role("alert")).to_contain_text("not known")

    async def test_on_loopback_the_client_is_not_shown_the_session(self):
        books, held = self.hosted.books, []
        async with open_page() as page:
            opened = await asyncio.create_subprocess_exec(
                PROGRAM, "--json", "open", "--no-browser", env=books.environment, stdout=PIPE
            )
            try:
                link = json.loads(await opened.stdout.readline())["result"]["url"]
                await page.goto(link, wait_until="commit")
                await page.wait_for_url(lambda url: "/sign-in" not in url)
            finally:
                opened.terminate()
                await opened.wait()

            async def consent(url):
                await page.goto(url)
                await expect(page.locator("main")).to_contain_text("signs you out")
                held.extend(await page.context.cookies())
                await press(page, "Allow")

            async with (
                page.expect_request(lambda asked: "code=" in asked.url, timeout=60_000) as callback,
                Client(books.url, auth=BrowserAuth("Local", open_url=consent)) as client,
            ):
                await Assistant(client, []).read("list_books")
            sent = await (await callback.value).all_headers()
            self.assertTrue(sent["host"].startswith("127.0.0.1:"))
            self.assertNotIn("cookie", sent)
            self.assertEqual(await page.context.cookies(), [])
            self.assertIn("balance_session", [cookie["name"] for cookie in held])
            await page.context.add_cookies(held)
            await page.goto(books.url.replace("/mcp", "/passkeys"))
            await expect(page.locator("h1")).to_have_text("Sign in")

    async def test_whoever_asks_for_a_mail_does_not_choose_where_it_leads(self):
        address = self.member("owner")
        async with self.http() as stranger:
            await stranger.post("/sign-in", data={"email": address, "next": "/passkeys"})
        async with open_page(ignore_https_errors=True) as page:
            await page.goto(await self.hosted.mailed_link(address))
            await press(page, "Sign in")
            await expect(page).to_have_url(f"{self.hosted.origin}/")

    async def test_the_proxy_passes_on_the_address_and_not_the_clients_claim(self):
        trust = ssl.create_default_context(cafile=self.hosted.certificate)
        try:
            with socket.create_server(("127.0.0.2", 0)):
                elsewhere = httpx2.AsyncHTTPTransport(verify=trust, local_address="127.0.0.2")
        except OSError:
            self.skipTest("This system has only one loopback address.")

        async def attempt(http, claim):
            headers = {"Authorization": "Bearer unknown", "X-Forwarded-For": f"192.0.2.{claim}"}
            return (await http.post(self.url, headers=headers)).status_code

        async with httpx2.AsyncClient(transport=elsewhere) as other, self.http() as own:
            statuses = [await attempt(other, claim) for claim in range(42)]
            # Each of the two gateways counts by itself.
            self.assertEqual(statuses, [401] * 40 + [429] * 2)
            self.assertEqual(await attempt(own, 0), 401)
