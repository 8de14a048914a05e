// Sends edits to the server one batch at a time, in order, and shows whether all are saved.
import { call, randomId } from "./api.js";
import { byId, on } from "./dom.js";
import { tell } from "./overlays.js";
import { holdRedraws, redraw } from "./page.js";

const RETRY_MS = 1500;
const STATES = { saving: "Saving…", saved: "All changes saved", waiting: "Not saved yet…", refused: "Not saved" };
const editor = randomId();

let queue = Promise.resolve();
let waiting = 0;

/** Controls that are being typed in, and are yet to be sent. */
export const unsent = new Set();

export function showState(state) {
  const element = byId("save-state");
  if (!element) return;
  element.dataset.state = state;
  element.textContent = STATES[state];
}

/** Waits out an outage if `patient`. The key makes a repeat harmless. */
async function deliver(route, change, patient) {
  const headers = { "Idempotency-Key": randomId() };
  for (;;) {
    try {
      return await call(route, { ...change, editor }, headers);
    } catch (refusal) {
      if (!patient || !refusal.passing) throw refusal;
      showState("waiting");
      await new Promise((resume) => setTimeout(resume, RETRY_MS));
    }
  }
}

export function send(route, change, patient = false) {
  const resumeRedraws = holdRedraws();
  waiting += 1;
  showState("saving");
  const sent = queue.then(() => deliver(route, change, patient));
  // A form shows its own refusal, and still holds what was typed.
  queue = sent.then(() => "saved", () => (patient ? "refused" : "saved")).then((state) => {
    waiting -= 1;
    resumeRedraws();
    showState(waiting || unsent.size ? "saving" : state);
  });
  return sent;
}

/** Saves in the background. A refusal is explained, and the page shows what the server holds. */
export async function autosave(route, change, settled = () => {}) {
  try {
    await send(route, change, true);
    settled(true);
  } catch (refusal) {
    settled(false);
    tell("Your change was not saved", refusal.message);
  }
  await queue;
  if (!waiting) await redraw();
}

on("click", "a[href^='/'], a[href^='?']", async (link, event) => {
  if (!waiting || event.metaKey || event.ctrlKey) return;
  event.preventDefault();
  while (waiting) await queue;
  if (!byId("message").open) location.assign(link.href);
});
addEventListener("beforeunload", (event) => {
  if (waiting || unsent.size) event.preventDefault();
});
