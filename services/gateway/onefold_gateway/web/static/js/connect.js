// Connect, and the form for a connection.
import { all, on } from "./dom.js";
import { release } from "./morph.js";

// The form shows only what the chosen kind needs.
function showKind(form) {
  for (const part of all("[data-kinds]", form)) {
    part.hidden = part.disabled = !part.dataset.kinds.split(" ").includes(form.elements.kind.value);
  }
}

on("opened", "dialog:has([data-kinds])", (dialog) => showKind(dialog.querySelector("form")));
on("change", "[name=kind]", (kind) => showKind(kind.form));

// Whoever creates a connection means to use it.
on("performed", "#new-connection", (_, { detail: connection }) => {
  release(all("[name=connection_id]"));
  history.replaceState(null, "", `?${new URLSearchParams({ connection_id: connection.id })}`);
});
