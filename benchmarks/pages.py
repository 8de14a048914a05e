"""The wizard on a large draft, as a person in Chromium waits for it.

Times are taken inside the page. A step is open at its `load` event. An edit is saved when the
page says so, and a search or bulk edit is done when the page has been drawn again.
"""

import argparse
import asyncio
import statistics
import sys
from collections.abc import Iterable

from playwright.sync_api import Page

from benchmarks.draft_edits import FIELDS, drafting, large_draft
from tests.support.browser import MISSING, chromium, find_chromium

OPENED = "() => performance.getEntriesByType('navigation')[0].loadEventStart"
SAVED_AND_DRAWN = """control => new Promise((done) => {
  const state = document.getElementById("save-state");
  let saved;
  new MutationObserver(() => {
    if (state.dataset.state === "saved") saved ??= performance.now() - start;
  }).observe(state, { attributes: true });
  const drawn = () => saved && done([saved, performance.now() - start]);
  document.addEventListener("redrawn", drawn);
  const start = performance.now();
  control.click();
})"""
SEARCHED = """(box, text) => new Promise((done) => {
  document.addEventListener("redrawn", () => done(performance.now() - start), { once: true });
  const start = performance.now();
  box.value = text;
  box.form.requestSubmit();
})"""


def measure(page: Page, tables: int, repeats: int) -> None:
    def row(title: str, times: Iterable[float]) -> None:
        taken = list(times)
        p95 = statistics.quantiles(taken, n=20, method="inclusive")[-1]
        print(
            f"{tables:>7} {title:<40} {len(taken):>6} {statistics.median(taken):>7.0f} {p95:>7.0f}"
        )

    def opened(step: int) -> float:
        page.goto(f"/wizard/{step}")
        return float(page.evaluate(OPENED))

    few = max(2, repeats // 5)
    for step in range(1, 6):
        row(f"open step {step}", (opened(step) for _ in range(few)))

    page.goto("/wizard/4")
    switches = page.get_by_role("switch")
    edits = [switches.nth(n % FIELDS).evaluate(SAVED_AND_DRAWN) for n in range(repeats)]
    row("an edit: until saved", (saved for saved, _ in edits))
    row("an edit: until the page is drawn again", (drawn for _, drawn in edits))

    box = page.get_by_label("Search fields")
    row("search all event fields", (box.evaluate(SEARCHED, f"field_{n}") for n in range(few)))

    def edit_all(action: str) -> float:
        page.goto("/wizard/4")
        page.get_by_label("Select every row on this page").check()
        page.get_by_label("that match").check()
        return float(page.get_by_role("button", name=action).evaluate(SAVED_AND_DRAWN)[1])

    row("hide or show every event field", map(edit_all, ("Hide", "Show") * 2))


def in_browser(url: str, token: str, tables: int, repeats: int) -> None:
    with chromium() as browser:
        page = browser.new_page(base_url=url)
        page.goto(f"/sign-in?token={token}")
        measure(page, tables, repeats)


async def main(sizes: list[int], repeats: int) -> None:
    print(f"{'tables':>7} {f'action ({FIELDS} fields a table)':<40}  times  p50 ms  p95 ms")
    for tables in sizes:
        async with drafting(large_draft(tables)) as editor:
            token = editor.headers["Authorization"].removeprefix("Bearer ")
            await asyncio.to_thread(in_browser, str(editor.base_url), token, tables, repeats)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, nargs="+", default=[20, 200, 1000])
    parser.add_argument("--repeats", type=int, default=100)
    options = parser.parse_args()
    if not find_chromium():
        sys.exit(MISSING)
    asyncio.run(main(options.tables, options.repeats))
