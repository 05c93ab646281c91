"""Headless Chromium, driven by Playwright."""

import os
import shutil
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from playwright.async_api import ConsoleMessage, Page, async_playwright

PLACES = [
    "chromium",
    "chromium-browser",
    "google-chrome",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
]


def find_chromium() -> str:
    found = os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, PLACES)), None)
    if not found:
        raise RuntimeError("These tests need Chromium. Install it, or name it in CHROMIUM.")
    return found


@asynccontextmanager
async def open_page(**options: Any) -> AsyncIterator[Page]:
    """A page in a new profile. A script's error or a breach of the CSP fails the test.

    `options` are those of Playwright's `new_context`.
    """
    faults: list[str] = []

    def watch(message: ConsoleMessage) -> None:
        if "Content Security Policy" in message.text:
            faults.append(message.text)

    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(
            executable_path=find_chromium(), args=["--disable-gpu", "--disable-quic"]
        )
        try:
            page = await (await browser.new_context(**options)).new_page()
            page.on("console", watch)
            page.on("pageerror", lambda error: faults.append(str(error)))
            yield page
        finally:
            await browser.close()
    assert not faults, faults
