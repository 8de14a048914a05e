// Edits of a configuration, declared in markup. Inside data-edits="METHOD /route":
//   a control with data-edit='{…}' data-key="k"   saves that edit, its value as k, when it changes
//   a form with data-edit='{…}'                   saves that edit, with its controls, on submit
// Controls inside a form[data-batch] wait for its submit instead: see batches.js.
import { perform, readForm, valueOf } from "./actions.js";
import { on } from "./dom.js";
import { release } from "./morph.js";
import { redraw } from "./page.js";
import "./picker.js";
import { autosave, send, showState, unsent } from "./saving.js";

const TYPING_MS = 500;
const AUTOSAVED = "[data-edit][data-key]:not([data-batch] *)";

export const routeOf = (element) => element.closest("[data-edits]").dataset.edits;
export const revisionOf = (element) => Number(element.closest("[data-revision]").dataset.revision);
export const editOf = (control) => ({ ...JSON.parse(control.dataset.edit), [control.dataset.key]: valueOf(control) });

// A redraw does not show a colleague's change in a box that is being typed in, so what is typed
// stays based on the revision at which the typing began.
const typing = new Map();
const isText = (control) => control.type === "text";

function save(control) {
  const typed = typing.get(control);
  const { value } = control;
  clearTimeout(typed?.timer);
  if (isText(control) && !unsent.delete(control)) return;
  if (!control.checkValidity()) return showState("refused");
  const change = { revision: typed?.revision ?? revisionOf(control), edits: [editOf(control)] };
  autosave(routeOf(control), change, (saved) => {
    if (!saved) {
      typing.delete(control);
      unsent.delete(control);
    } else if (typing.has(control) || control.value !== value) return;
    release(control.type === "radio" ? document.getElementsByName(control.name) : [control]);
  });
}

on("input", AUTOSAVED, (control) => {
  if (!isText(control)) return;
  const { revision = revisionOf(control), timer } = typing.get(control) ?? {};
  clearTimeout(timer);
  typing.set(control, { revision, timer: setTimeout(save, TYPING_MS, control) });
  unsent.add(control);
  showState("saving");
});
on("change", AUTOSAVED, (control) => {
  if (!isText(control)) save(control);
});
on("focusout", AUTOSAVED, (control) => {
  if (!typing.has(control)) return;
  save(control);
  typing.delete(control);
  release([control]);
  if (!control.checkValidity()) redraw();
});

on("submit", "form[data-edit]", (form, event) => {
  event.preventDefault();
  perform(form, event.submitter, async () => {
    const edit = await readForm(form, JSON.parse(form.dataset.edit));
    await send(routeOf(form), { revision: revisionOf(form), edits: [edit] });
  });
});

on("click", "[data-move]:not([aria-disabled=true])", (button) => {
  const list = button.closest("[data-sources]");
  const sources = JSON.parse(list.dataset.sources);
  const place = sources.indexOf(button.closest("[data-source]").dataset.source);
  if (place < 0) return;
  const moved = sources.splice(place, 1);
  if (button.dataset.move !== "out") sources.splice(Math.max(0, place + Number(button.dataset.move)), 0, ...moved);
  list.dataset.sources = JSON.stringify(sources);
  autosave(routeOf(list), { revision: revisionOf(list), edits: [{ ...JSON.parse(list.dataset.edit), sources }] });
});
