// Parts of a page that are read from the warehouse, which may take a while: data-load="/address".
// They load again when their address changes. In a closed disclosure they wait for it to open.
import { all, on } from "./dom.js";
import { morphChildren } from "./morph.js";

const loaded = new WeakMap();

/** Fills `holder` with the HTML at `address`, or with the reason why that failed. */
export async function fill(holder, address, request = {}, isWanted = () => true) {
  const response = await fetch(address, request).catch(() => null);
  const page = new DOMParser().parseFromString((await response?.text()) ?? "", "text/html");
  if (!isWanted()) return;
  if (response?.redirected) return location.assign(response.url);
  if (!response?.ok) {
    const failure = document.getElementById("load-failure").content.cloneNode(true);
    failure.querySelector("p").textContent = page.querySelector("main p")?.textContent ?? "onefold cannot be reached.";
    if (!holder.dataset.load) failure.querySelector("button").remove();
    page.body.replaceChildren(failure);
  }
  morphChildren(holder, page.body);
  document.dispatchEvent(new Event("redrawn"));
}

function load(holder) {
  const address = holder.dataset.load;
  loaded.set(holder, address);
  return fill(holder, address, {}, () => loaded.get(holder) === address);
}

function loadChanged() {
  for (const holder of all("[data-load]:not(details:not([open]) *)")) {
    if (loaded.get(holder) !== holder.dataset.load) load(holder);
  }
}

on("click", "[data-reload]", (button) => load(button.closest("[data-load]")));
document.addEventListener("redrawn", loadChanged);
document.addEventListener("toggle", loadChanged, true);
loadChanged();
