// A looked-up profile is never a page of its own, so the browser's history holds no value.
import { readForm } from "./actions.js";
import { headers } from "./api.js";
import { byId, on } from "./dom.js";
import { fill } from "./fragments.js";

let latest = 0;

on("submit", "#lookup", async (form, event) => {
  event.preventDefault();
  const mine = ++latest;
  const button = form.querySelector("button");
  button.setAttribute("aria-busy", "true");
  const request = { method: "POST", headers: headers(), body: JSON.stringify(await readForm(form)) };
  await fill(byId("profile"), "/profiles", request, () => mine === latest);
  button.removeAttribute("aria-busy");
});

on("performed", "#erase", () => {
  byId("lookup").reset();
  byId("profile").replaceChildren(byId("erased").content.cloneNode(true));
});
addEventListener("pagehide", () => {
  byId("lookup")?.reset();
  byId("profile")?.replaceChildren();
});
