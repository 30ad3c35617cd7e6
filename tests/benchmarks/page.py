"""How the page scales: `python -m tests.benchmarks.page`. Needs `chromium` on the PATH.

An answer is timed inside the browser, from the event until the page is laid out and painted again.
The wait for a frame to begin is left out, since it is the same for every room and would hide a difference.
Exits 1 if the largest room takes over twice as long to answer as the smallest, or if it costs over 1.5 times as
much a message to build and store as the middle one.
"""

import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from hetergraph.viz.excerpt import window
from hetergraph.viz.page import page
from tests.viz.rooms import busy_room, launch

SIZES = (500, 5_000, 50_000)
ROUNDS = 15
QUERIES = {"a letter": "e", "a common word": "the", "a rare word": "scarf", "an id": "b6589f", "no match": "the zebra"}
UNEVEN = "the bed"  # fills the screen only in the larger rooms, so it is shown but not held to the limit
TIMED = """async ([query, share]) => {
  const [scroller, search] = ["scroller", "search"].map((id) => document.getElementById(id));
  const type = (text) => {
    search.value = text;
    search.dispatchEvent(new Event("input", { bubbles: true }));
  };
  document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "Escape", bubbles: true }));
  type("");
  scroller.scrollTop = share * scroller.scrollHeight;
  await new Promise((done) => setTimeout(done, 100));
  await new Promise(requestAnimationFrame);
  const start = performance.now();
  if (query) type(query);
  else document.querySelectorAll(".row")[8].click();
  await scheduler.postTask(() => {}, { priority: "user-blocking" }); // runs once this frame is painted
  return performance.now() - start;
}"""


def build(size: int, path: Path) -> dict[str, float]:
    room, seconds = busy_room(size), []
    for _ in range(3):
        start = time.process_time()
        path.write_text(page(window(room, size, None, None), "graph"), encoding="utf-8")
        seconds.append(time.process_time() - start)
    return {"Size, kB": path.stat().st_size / 1000, "Build, ms": 1000 * min(seconds)}


def answers(tabs: list[Page], query: str) -> list[float]:
    """Each tab's best time. The tabs take turns, so that other work on the machine slows all alike."""
    rounds = [[tab.evaluate(TIMED, [query, number / ROUNDS]) for tab in tabs] for number in range(ROUNDS)]
    return [min(times) for times in zip(*rounds, strict=True)]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        paths = [Path(folder, f"{size}.html") for size in SIZES]
        built = [build(size, path) for size, path in zip(SIZES, paths, strict=True)]
        costs = {name: [figures[name] for figures in built] for name in built[0]}
        browser = launch(playwright)
        tabs = [browser.new_page(viewport={"width": 1360, "height": 820}) for _ in SIZES]
        for tab, path in zip(tabs, paths, strict=True):
            tab.goto(path.as_uri())
        opening = [tab.evaluate("performance.getEntriesByType('navigation')[0].loadEventEnd") for tab in tabs]
        times = {"Click, ms": answers(tabs, "")}
        times |= {f"Search for {name}, ms": answers(tabs, query) for name, query in QUERIES.items()}
        others = {"Search for a rare phrase, ms": answers(tabs, UNEVEN), "Open, ms": opening}
    print(f"{'Messages':32}", *(f"{size:9,}" for size in SIZES), "    ratio")
    for name, row in (costs | times | others).items():
        print(f"{name:32}", *(f"{value:9,.1f}" for value in row), f"{row[-1] / row[0]:9.2f}")
    linear = all(row[-1] / SIZES[-1] <= 1.5 * row[1] / SIZES[1] for row in costs.values())
    sys.exit(not (linear and all(row[-1] <= 2 * row[0] for row in times.values())))


if __name__ == "__main__":
    main()
