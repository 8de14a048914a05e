"""A screen, at laptop and phone width: it must fit, and axe must find nothing serious.

With ONEFOLD_TEST_SCREENSHOTS set to a folder, a picture of each is saved there.
"""

import os
from pathlib import Path

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

LOOKS = {"phone": (375, 740, "dark"), "laptop": (1366, 800, "light")}
PICTURES = os.environ.get("ONEFOLD_TEST_SCREENSHOTS")
AXE = Axe().axe_script
SERIOUS_FAULTS = """async () => {
  const { violations } = await axe.run({ resultTypes: ["violations"] });
  return violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
}"""


def inspect(page, name):
    expect(page.locator("[data-load] .spinner")).to_have_count(0)
    page.evaluate(AXE)
    for look, (width, height, scheme) in LOOKS.items():
        page.set_viewport_size({"width": width, "height": height})
        page.emulate_media(color_scheme=scheme, reduced_motion="reduce")
        assert page.evaluate("document.documentElement.scrollWidth") <= width, (name, look)
        faults = page.evaluate(SERIOUS_FAULTS)
        assert not faults, (name, look, faults)
        if PICTURES:
            whole = page.evaluate("document.documentElement.scrollHeight")
            page.set_viewport_size({"width": width, "height": whole})
            page.screenshot(path=Path(PICTURES, f"{name}-{look}.png"))
