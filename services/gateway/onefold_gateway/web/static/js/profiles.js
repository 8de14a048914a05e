// A looked-up profile is never a page of its own, so the browser's history holds no value.
import { readForm } from "./actions.js";
import { headers } from "./api.js";
import { byId, on } from "./dom.js";
import { fill } from "./fragments.js";

let latest = 0;

async function show(button, address, request) {
  const mine = ++latest;
  button.setAttribute("aria-busy", "true");
  await fill(byId("profile"), address, request, () => mine === latest);
  button.removeAttribute("aria-busy");
}

on("submit", "#lookup", async (form, event) => {
  event.preventDefault();
  const body = JSON.stringify(await readForm(form));
  show(form.querySelector("button"), "/profiles", { method: "POST", headers: headers(), body });
});
on("click", "#example", (button) => show(button, "/profiles/example"));

on("performed", "#erase", () => {
  byId("lookup").reset();
  byId("profile").replaceChildren(byId("erased").content.cloneNode(true));
});
addEventListener("pagehide", () => {
  byId("lookup")?.reset();
  byId("profile")?.replaceChildren();
});
