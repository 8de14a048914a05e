// A form[data-batch="METHOD /route"] whose edits wait for its submit button.
// They are kept here, not in the page, so that searching does not lose them.
import { perform } from "./actions.js";
import { all, byId, on } from "./dom.js";
import { editOf, revisionOf } from "./edits.js";
import { markUnsaved, release } from "./morph.js";
import { redraw } from "./page.js";
import { send } from "./saving.js";

const waiting = new Map();
let revision = null; // at which the first of them was made

function showWaiting() {
  for (const [key, { value, checked }] of waiting) {
    const control = byId(key);
    if (!control) continue;
    markUnsaved(control);
    if (control.value !== value) control.value = value;
    control.checked = checked;
  }
  const count = byId("unsaved");
  if (count) count.textContent = waiting.size ? `${waiting.size} unsaved ${waiting.size === 1 ? "change" : "changes"}` : "";
}

function forget(form) {
  waiting.clear();
  revision = null;
  release(form.elements);
}

on("input", "[data-batch] [data-edit]", (control) => {
  revision ??= revisionOf(control);
  waiting.set(control.id || control.name, { edit: editOf(control), value: control.value, checked: control.checked });
  showWaiting();
});

on("submit", "form[data-batch]", (form, event) => {
  event.preventDefault();
  perform(form, event.submitter, async () => {
    const edits = [...waiting.values()].map(({ edit }) => edit);
    await send(form.dataset.batch, BODIES[form.dataset.body](edits, revision ?? revisionOf(form), form));
    forget(form);
  });
});
on("click", "[data-discard]", (button) => {
  forget(button.form);
  button.form.querySelector(".form-error").textContent = "";
  redraw();
});

const BODIES = {
  fields: (edits, revision) => ({ revision, edits }),
  roles: (edits, revision) => ({ revision, roles: Object.fromEntries(edits.map(({ name, role }) => [name, role])) }),
  additions(edits, _, form) {
    const tables = all("[data-add]:checked", form).map((box) => box.value);
    // A time format names the column that the page came with, so a change of column follows it.
    const wanted = edits.filter((edit) => tables.includes(edit.table));
    return { tables, edits: wanted.sort((one, other) => ("time_format" in other) - ("time_format" in one)) };
  },
};

document.addEventListener("redrawn", showWaiting);
addEventListener("beforeunload", (event) => {
  if (waiting.size) event.preventDefault();
});
