import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pytest
from playwright.sync_api import Browser, Page, sync_playwright

from hetergraph.conversation import Room
from hetergraph.viz import draw
from tests.viz.rooms import CHROMIUM, launch


@pytest.fixture(scope="module")
def browser() -> Iterator[Browser]:
    if CHROMIUM is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("The page's tests need chromium on the PATH.")
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture
def explore(browser: Browser, tmp_path: Path) -> Iterator[Callable[..., Page]]:
    """Opens a room's page. The test fails if the page logs anything, throws, opens a dialog or makes a request."""
    page, path = browser.new_page(), tmp_path / "room.html"
    trouble: list[object] = []
    page.on("console", lambda message: trouble.append(message.text))
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: request.url == path.as_uri() or trouble.append(request.url))

    def opened(room: Room, **options: Any) -> Page:
        draw(room, path, **options)
        page.goto(path.as_uri())
        return page

    yield opened
    page.close()
    assert trouble == []
