// One edit for many rows: those that are ticked, or all that the search finds.
import { call } from "./api.js";
import { all, byId, on } from "./dom.js";
import { revisionOf, routeOf } from "./edits.js";
import { release } from "./morph.js";
import { tell, toast } from "./overlays.js";
import { autosave } from "./saving.js";

const ticked = () => all("[data-select]:checked");
const everything = () => byId("bulk-everything")?.checked;

function showCount() {
  if (!byId("bulk")) return;
  const count = everything() ? Number(byId("bulk").dataset.total) : ticked().length;
  byId("bulk-count").textContent = `${count.toLocaleString("en")} selected`;
}

function clearSelection() {
  const boxes = all("[data-select], [data-select-all], #bulk-everything");
  for (const box of boxes) box.checked = false;
  release(boxes);
}

on("change", "[data-select-all], #bulk-everything", (master) => {
  if (master.id && !master.checked) return showCount();
  for (const box of all("[data-select]")) if (box.checked !== master.checked) box.click();
  showCount();
});
on("change", "[data-select]", (box) => {
  if (!box.checked && everything()) byId("bulk-everything").checked = false;
  showCount();
});
on("input", "form[data-filter]", clearSelection);
document.addEventListener("redrawn", showCount);

on("click", "[data-bulk]", async (button) => {
  const [route, revision] = [routeOf(button), revisionOf(button)];
  const chosen = byId("bulk-value");
  const edit = { ...(chosen && { [chosen.dataset.key]: chosen.value }), ...JSON.parse(button.dataset.bulk) };
  let rows = ticked().map((box) => JSON.parse(box.dataset.select));
  try {
    if (everything()) rows = await call(`GET ${location.pathname}/matches${location.search}`);
  } catch (refusal) {
    return tell("Your change was not saved", refusal.message);
  }
  autosave(route, { revision, edits: rows.map((row) => ({ ...edit, ...row })) }, (saved) => {
    if (!saved) return;
    clearSelection();
    byId("main").focus({ preventScroll: true });
    toast(`${rows.flatMap((row) => row.fields ?? row).length.toLocaleString("en")} changed`);
  });
});
