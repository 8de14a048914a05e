// The five steps.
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

// The browser knows what each country is called.
const countries = new Intl.DisplayNames("en", { type: "region" });
function nameCountries() {
  for (const select of all("[data-regions]")) {
    const { value } = select;
    const options = [...select.options].filter((option) => option.value);
    for (const option of options) option.textContent = countries.of(option.value);
    select.append(...options.sort((one, other) => one.text.localeCompare(other.text)));
    select.value = value;
  }
}
document.addEventListener("redrawn", nameCountries);
nameCountries();
