// The Datasource Manager.
import "./countries.js";
import { perform } from "./actions.js";
import { call } from "./api.js";
import "./batches.js";
import { all, on } from "./dom.js";

on("submit", "form[data-upload]", (form, event) => {
  event.preventDefault();
  perform(form, event.submitter, () => call(form.dataset.upload, form.elements.file.files[0]));
});

// The steps of adding tables are panels of one form.
on("click", "[data-panel-link]", (button) => {
  const wanted = button.dataset.panelLink;
  const added = all("[data-add]:checked").map((box) => box.value);
  for (const part of all("[data-of-table]")) part.hidden = !added.includes(part.dataset.ofTable);
  for (const panel of all("[data-panel]")) panel.hidden = panel.dataset.panel !== wanted;
  document.querySelector("[data-panel]:not([hidden])").focus();
});
