// Redraws the page from the server: on request, while it is marked live, and when its pulse changes.
import { all, byId, on } from "./dom.js";
import { morph } from "./morph.js";

const QUICK_MS = 700;
const CALM_MS = 5000;
let latest = 0;
let holds = 0;

/** A page fetched while a change is on its way would show the old state: until released, none is. */
export function holdRedraws() {
  latest += 1;
  holds += 1;
  return () => (holds -= 1);
}

export async function redraw() {
  if (holds) return;
  const mine = ++latest;
  const response = await fetch(location.href).catch(() => null);
  const text = await response?.text().catch(() => null);
  if (mine !== latest || !text) return;
  if (response.redirected) return location.assign(response.url);
  if (response.status === 429 || response.status >= 500) return;
  if (!response.ok) return location.reload();
  const fresh = new DOMParser().parseFromString(text, "text/html");
  const hadFocus = document.activeElement !== document.body;
  morph(byId("page"), fresh.getElementById("page"));
  if (hadFocus && document.activeElement === document.body) byId("main").focus({ preventScroll: true });
  document.dispatchEvent(new Event("redrawn"));
}

async function hasChanged() {
  const response = await fetch("/pulse").catch(() => null);
  byId("offline").hidden = response !== null && response.status < 500;
  if (response?.status === 401) return true;
  return response?.ok && (await response.text().catch(() => "")) !== byId("page").dataset.pulse;
}

async function watch() {
  const has = (selector) => document.querySelector(selector);
  for (let calmFor = 0; ; calmFor += QUICK_MS) {
    await new Promise((resume) => setTimeout(resume, QUICK_MS));
    if (document.hidden || (calmFor < CALM_MS && !has("[data-live], [data-working]"))) continue;
    calmFor = 0;
    if (has("[data-live]") || (await hasChanged())) await redraw();
  }
}
watch();
addEventListener("pageshow", (event) => event.persisted && location.reload());

// Search and filter forms apply as the person types, and keep their place in the address.
let typing;
function filter(form) {
  const kept = [...new URLSearchParams(location.search)].filter(([name]) => !form.elements[name] && !/page$|^field$/.test(name));
  const query = new URLSearchParams([...kept, ...new FormData(form)].filter(([, value]) => value));
  history.replaceState(null, "", `${location.pathname}${query.size ? `?${query}` : ""}`);
  redraw();
}
on("input", "form[data-filter]", (form) => {
  clearTimeout(typing);
  typing = setTimeout(filter, 150, form);
});
on("submit", "form[data-filter]:not([data-api])", (form, event) => {
  event.preventDefault();
  filter(form);
});

// The server writes times in UTC; only the browser knows the reader's zone.
function showLocalTimes() {
  for (const time of all("time[datetime]")) {
    time.textContent = new Date(time.dateTime).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });
  }
}
document.addEventListener("redrawn", showLocalTimes);
showLocalTimes();
