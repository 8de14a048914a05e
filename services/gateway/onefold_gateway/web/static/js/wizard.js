// The five steps.
import "./countries.js";
import { call } from "./api.js";
import "./bulk.js";
import { all, byId, on } from "./dom.js";
import { revisionOf, routeOf } from "./edits.js";

// Remembering the step is a convenience: if it fails, nothing of the draft is lost.
const step = byId("step");
if (step.dataset.step !== step.dataset.savedStep) {
  call(routeOf(step), { revision: revisionOf(step), step: Number(step.dataset.step) }).catch(() => {});
}

// Pointing at a type or a table picks its lines out of the drawing.
function highlight(node) {
  for (const line of all("[data-ends]")) line.classList.toggle("faint", Boolean(node) && !line.dataset.ends.includes(node));
}
on("mouseover", "[data-node]", (node) => highlight(node.dataset.node));
on("mouseout", "[data-node]", () => highlight(null));
