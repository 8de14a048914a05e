// Dialogs, menus, tips and toasts.
import { all, byId, on } from "./dom.js";
import { release } from "./morph.js";
import { redraw } from "./page.js";

const TOAST_MS = 5000;

export function toast(text) {
  const element = Object.assign(document.createElement("p"), { className: "toast", textContent: text });
  byId("toasts").replaceChildren(element);
  setTimeout(() => element.remove(), TOAST_MS);
}

/** Goes to another page, and shows `text` there. */
export function leaveFor(address, text) {
  if (text) sessionStorage.setItem("toast", text);
  location.assign(address);
}
if (sessionStorage.getItem("toast")) toast(sessionStorage.getItem("toast"));
sessionStorage.removeItem("toast");

/** Stops the person with something they must read. */
export function tell(title, text) {
  byId("message-title").textContent = title;
  byId("message-text").textContent = text;
  if (!byId("message").open) byId("message").showModal();
}

// One dialog serves every row of a list: data-fill gives its controls and its data-shows their values.
on("click", "[data-open]", (button) => {
  const dialog = byId(button.dataset.open);
  for (const [name, value] of Object.entries(JSON.parse(button.dataset.fill ?? "{}"))) {
    for (const control of all(`[name="${name}"]`, dialog)) control[control.type === "checkbox" ? "checked" : "value"] = value;
    for (const text of all(`[data-shows="${name}"]`, dialog)) text.textContent = value;
  }
  // Focus returns to where it was when the dialog opened, and a menu's items are gone by then.
  button.closest(".menu")?.querySelector("summary").focus();
  button.closest(".menu")?.removeAttribute("open");
  dialog.showModal();
  dialog.dispatchEvent(new Event("opened", { bubbles: true }));
});
on("click", "[data-close]", (button) => button.closest("dialog").close());

// A closed dialog forgets what was typed into it, which may be a credential.
document.addEventListener("close", ({ target }) => {
  for (const form of all("form", target)) {
    form.reset();
    release(form.elements);
  }
  for (const error of all(".form-error", target)) error.textContent = "";
  redraw(); // it was left out of redraws while it was open
}, true);

document.addEventListener("click", ({ target }) => {
  for (const menu of all(".menu[open]")) if (!menu.contains(target)) menu.open = false;
});
on("focusout", ".menu", (menu, { relatedTarget }) => {
  if (relatedTarget && !menu.contains(relatedTarget)) menu.open = false;
});
document.addEventListener("keydown", ({ key }) => {
  if (key !== "Escape") return;
  for (const tip of all(".tip:is(:hover, :focus-within)")) tip.classList.add("dismissed");
  for (const menu of all(".menu[open]")) {
    menu.open = false;
    menu.querySelector("summary").focus();
  }
});
for (const event of ["focusin", "mouseover"]) on(event, ".tip", (tip) => tip.classList.remove("dismissed"));
