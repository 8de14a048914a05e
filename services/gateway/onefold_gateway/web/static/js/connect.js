// The connection form shows only what the chosen kind needs.
import { all, on } from "./dom.js";

function showKind(form) {
  for (const part of all("[data-kinds]", form)) {
    part.hidden = part.disabled = !part.dataset.kinds.split(" ").includes(form.elements.kind.value);
  }
}

on("opened", "dialog:has([data-kinds])", (dialog) => showKind(dialog.querySelector("form")));
on("change", "[name=kind]", (kind) => showKind(kind.form));
