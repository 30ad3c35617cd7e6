"""How the page scales: `python -m tests.benchmarks.page`. Needs `chromium` on the PATH.

An answer's time is the processor time of the page's thread, for script, layout and paint. That leaves out the wait
for a frame, which would hide a difference, and whatever else the machine is doing.
Exits 1 if the largest room takes over twice as long to answer as the smallest, or if it costs over 1.5 times as
much a message to build and store as the middle one.
"""

import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from playwright.sync_api import Browser, sync_playwright

from hetergraph.viz.excerpt import window
from hetergraph.viz.page import page
from tests.viz.rooms import busy_room, launch

SIZES = (500, 5_000, 50_000)
ROUNDS = 11
QUERIES = {
    "a letter": "e",
    "a common word": "the",
    "a rare word": "scarf",
    "a rare phrase": "the bed",
    "an id": "b6589f",
    "no match": "the zebra",
}
TYPE = """const type = (text) => {
  document.getElementById("search").value = text;
  document.getElementById("search").dispatchEvent(new Event("input", { bubbles: true }));
};"""
PAINTED = "await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));"
RESET = f"""async (share) => {{
  {TYPE}
  document.body.dispatchEvent(new KeyboardEvent("keydown", {{ key: "Escape", bubbles: true }}));
  type("");
  const scroller = document.getElementById("scroller");
  scroller.scrollTop = share * scroller.scrollHeight;
  {PAINTED * 2}
}}"""
ACT = f"""async (query) => {{
  {TYPE}
  if (query) type(query);
  else document.querySelectorAll(".row")[8].click();
  {PAINTED}
}}"""


class Tab:
    def __init__(self, browser: Browser, path: Path) -> None:
        self.page = browser.new_page(viewport={"width": 1360, "height": 820})
        self.tools = self.page.context.new_cdp_session(self.page)
        self.tools.send("Performance.enable", {"timeDomain": "threadTicks"})
        self.page.goto(path.as_uri())
        self.opening = self.busy()

    def busy(self) -> float:
        """Milliseconds of work so far, less those spent on being measured."""
        metrics = {metric["name"]: metric["value"] for metric in self.tools.send("Performance.getMetrics")["metrics"]}
        return 1000 * (metrics["TaskDuration"] - metrics["DevToolsCommandDuration"])

    def answer(self, query: str) -> float:
        """The median time to search, or with no query to click, from places all through the room."""
        times = []
        for number in range(ROUNDS):
            self.page.evaluate(RESET, number / ROUNDS)
            before = self.busy()
            self.page.evaluate(ACT, query)
            times.append(self.busy() - before)
        return median(times)


def build(size: int, path: Path) -> dict[str, float]:
    room, seconds = busy_room(size), []
    for _ in range(3):
        start = time.process_time()
        path.write_text(page(window(room, size, None, None), "graph"), encoding="utf-8")
        seconds.append(time.process_time() - start)
    return {"Size, kB": path.stat().st_size / 1000, "Build, ms": 1000 * median(seconds)}


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        paths = [Path(folder, f"{size}.html") for size in SIZES]
        built = [build(size, path) for size, path in zip(SIZES, paths, strict=True)]
        costs = {name: [figures[name] for figures in built] for name in built[0]}
        browser = launch(playwright)
        tabs = [Tab(browser, path) for path in paths]
        actions = {"Click, ms": ""} | {f"Search for {name}, ms": query for name, query in QUERIES.items()}
        times = {name: [tab.answer(query) for tab in tabs] for name, query in actions.items()}
        others = {"Open, ms": [tab.opening for tab in tabs]}
    print(f"{'Messages':32}", *(f"{size:9,}" for size in SIZES), "    ratio")
    for name, row in (costs | times | others).items():
        print(f"{name:32}", *(f"{value:9,.1f}" for value in row), f"{row[-1] / row[0]:9.2f}")
    linear = all(row[-1] / SIZES[-1] <= 1.5 * row[1] / SIZES[1] for row in costs.values())
    sys.exit(not (linear and all(row[-1] <= 2 * row[0] for row in times.values())))


if __name__ == "__main__":
    main()
