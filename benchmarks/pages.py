"""Pages of a large configuration, as a person in Chromium waits for it.

Times are taken inside the page. A page is open at its `load` event. An edit is saved when the
page says so, and a search or bulk edit is done when the page has been drawn again.
"""

import argparse
import asyncio
import sys
from collections.abc import Callable
from functools import partial

from playwright.sync_api import Page

from benchmarks.draft_edits import FIELDS, activate, drafting, large_draft, print_row
from onefold_common.contracts.analysis import AnalysisCompleted
from onefold_common.contracts.configuration import Configuration
from onefold_common.messaging.client import Client
from tests.support.browser import MISSING, chromium, find_chromium
from tests.support.journey import Customer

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
AFTER_ACTIVATION = {
    "open the Datasource Manager": "/datasource",
    "open a table's fields": "/datasource/fields?table=table_1",
    "open Add Tables, a fifth more tables": "/datasource/discovery",
    "open the profile syncs": "/profile-syncs",
}


def opened(page: Page, path: str) -> float:
    page.goto(path)
    return float(page.evaluate(OPENED))


def in_wizard(page: Page, tables: int, repeats: int) -> None:
    row, few = partial(print_row, tables), max(2, repeats // 5)
    for step in range(1, 6):
        row(f"open step {step}", (opened(page, f"/wizard/{step}") for _ in range(few)))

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


def after_activation(page: Page, tables: int, repeats: int) -> None:
    for title, path in AFTER_ACTIVATION.items():
        print_row(tables, title, (opened(page, path) for _ in range(max(2, repeats // 10))))


def in_browser(editor: Customer, measure: Callable[..., None], *arguments: int) -> None:
    with chromium() as browser:
        page = browser.new_page(base_url=str(editor.base_url))
        page.goto(f"/sign-in?token={editor.headers['Authorization'].removeprefix('Bearer ')}")
        measure(page, *arguments)


async def discover(editor: Customer, client: Client, found: Configuration) -> None:
    request_id = (await editor.call("POST", "/api/registry/discovery"))["analysis"]["request_id"]
    await client.publish(
        AnalysisCompleted(customer="acme", request_id=request_id, configuration=found)
    )
    await editor.when("/api/registry/discovery", lambda discovery: discovery["found"])


async def main(sizes: list[int], repeats: int) -> None:
    print(f"{'tables':>7} {f'action ({FIELDS} fields a table)':<40}  times  p50 ms  p95 ms")
    for tables in sizes:
        async with drafting(large_draft(tables)) as (editor, client):
            await asyncio.to_thread(in_browser, editor, in_wizard, tables, repeats)
            await activate(editor)
            await discover(editor, client, large_draft(tables + tables // 5))
            await asyncio.to_thread(in_browser, editor, after_activation, tables, repeats)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, nargs="+", default=[20, 200, 1000])
    parser.add_argument("--repeats", type=int, default=50)
    options = parser.parse_args()
    if not find_chromium():
        sys.exit(MISSING)
    asyncio.run(main(options.tables, options.repeats))
