// Choosing a table and then one of its columns. Columns are fetched when needed: there may be thousands.
import { all, on } from "./dom.js";
import { fill } from "./fragments.js";

const part = (picker, name) => picker.querySelector(`[data-picker-${name}]`);

function compose(picker) {
  const column = part(picker, "column");
  const key = part(picker, "key");
  const result = part(picker, "result");
  key.hidden = !column.selectedOptions[0]?.hasAttribute("data-keyed");
  const names = [result.dataset.pickerResult && part(picker, "table").value, column.value, !key.hidden && key.querySelector("input").value];
  result.value = names.filter(Boolean).join(".");
}

async function listColumns(picker) {
  const table = part(picker, "table").value;
  part(picker, "column").replaceChildren();
  await fill(part(picker, "column"), `/columns?${new URLSearchParams({ table })}`, {}, () => part(picker, "table").value === table);
  part(picker, "column").selectedIndex = 0;
  compose(picker);
}

on("opened", "dialog", (dialog) => all("[data-picker]", dialog).forEach(listColumns));
on("change", "[data-picker-table]", (table) => listColumns(table.closest("[data-picker]")));
on("input", "[data-picker]", compose);
