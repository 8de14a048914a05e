// Forms and buttons that call the API, declared in their markup:
//   data-api="POST /api/…"   the request        data-body='{…}'    its fixed part
//   data-then="/path"        where to go next   data-toast="…"     what to say on success
// A form's controls are added to the body by name: `a.b` nests and `a[]` collects.
import { call } from "./api.js";
import { on } from "./dom.js";
import { release } from "./morph.js";
import { leaveFor, tell, toast } from "./overlays.js";
import { holdRedraws, redraw } from "./page.js";

// Not `element.dataset`: in a form, a control called "dataset" takes that name over.
const declared = (element, name) => element.getAttribute(`data-${name}`);

export function valueOf(control) {
  if (control.type === "checkbox" && !control.hasAttribute("value")) return control.checked;
  if (control.value === "" && "optional" in control.dataset) return null;
  if ("lines" in control.dataset) return control.value.split("\n").filter((line) => line.trim());
  if ("json" in control.dataset) return JSON.parse(control.value);
  return control.type === "number" ? control.valueAsNumber : control.value;
}

export async function readForm(form, body = {}) {
  for (const control of form.elements) {
    const chosenByValue = ["radio", "checkbox"].includes(control.type) && control.hasAttribute("value");
    if (!control.name || control.matches(":disabled") || (chosenByValue && !control.checked)) continue;
    const value = control.type === "file" ? await control.files[0]?.text() : valueOf(control);
    const path = control.name.replace(/\[\]$/, "").split(".");
    const last = path.pop();
    const holder = path.reduce((object, key) => (object[key] ??= {}), body);
    if (control.name.endsWith("[]")) (holder[last] ??= []).push(value);
    else holder[last] = value;
  }
  return body;
}

/** Runs `request` for a form or button: shows it busy, then the refusal or the new state. */
export async function perform(source, button, request) {
  if (button?.matches("[aria-busy=true], [aria-disabled=true]")) return;
  const error = source.querySelector(".form-error");
  if (error) error.textContent = "";
  button?.setAttribute("aria-busy", "true");
  const resumeRedraws = holdRedraws();
  const [then, said] = [declared(source, "then"), declared(source, "toast")];
  let reply;
  try {
    reply = await request();
  } catch (refusal) {
    resumeRedraws();
    button?.removeAttribute("aria-busy");
    if (error) error.textContent = refusal.message;
    else tell("That did not work", refusal.message);
    return redraw();
  }
  release(source.elements ?? []);
  if (then) return leaveFor(then, said);
  resumeRedraws();
  source.closest("dialog")?.close();
  source.dispatchEvent(new CustomEvent("performed", { bubbles: true, detail: reply }));
  await redraw();
  button?.removeAttribute("aria-busy");
  if (said) toast(said);
}

const fixedBody = (element) => JSON.parse(declared(element, "body") ?? "{}");

on("submit", "form[data-api]", (form, event) => {
  event.preventDefault();
  perform(form, event.submitter, async () => call(declared(form, "api"), await readForm(form, fixedBody(form))));
});
on("click", "button[data-api]", (button) => {
  perform(button, button, () => call(button.dataset.api, fixedBody(button)));
});
