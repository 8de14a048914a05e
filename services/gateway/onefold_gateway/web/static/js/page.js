// Redraws the page from the server: on request, while it is marked live, and when its pulse changes.
import { all, byId, on } from "./dom.js";
import { morph } from "./morph.js";

const QUICK_MS = 700;
const CALM_MS = 5000;
let latest = 0;

/** Discards redraws under way: they were asked for before something changed. */
export function outdateRedraws() {
  latest += 1;
}

export async function redraw(address = location.href, request = {}) {
  const mine = ++latest;
  const response = await fetch(address, request).catch(() => null);
  const text = await response?.text().catch(() => null);
  if (mine !== latest || !text) return;
  if (response.redirected || response.status === 401) return location.assign(response.url);
  if (response.status === 429 || response.status >= 500) return;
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
  return response?.ok && (await response.text()) !== byId("page").dataset.pulse;
}

async function watch() {
  try {
    const busy = document.querySelector("[aria-busy=true]");
    if (!document.hidden && !busy && (document.querySelector("[data-live]") || (await hasChanged()))) await redraw();
  } finally {
    later();
  }
}

function later() {
  const working = document.querySelector("[data-live], [data-working]");
  const timer = setTimeout(watch, working ? QUICK_MS : CALM_MS);
  // A redraw may have shown that work has begun.
  hurry = working ? null : () => (clearTimeout(timer), later());
}

let hurry = null;
document.addEventListener("redrawn", () => {
  if (document.querySelector("[data-live], [data-working]")) hurry?.();
});
if (byId("page").dataset.pulse) later();

// Search and filter forms apply as the person types, and keep their place in the address.
let typing;
function filter(form) {
  const query = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
  history.replaceState(null, "", `${location.pathname}${query.size ? `?${query}` : ""}`);
  redraw();
}
on("input", "form[data-filter]", (form) => {
  clearTimeout(typing);
  typing = setTimeout(filter, 150, form);
});
on("submit", "form[data-filter]", (form, event) => {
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
