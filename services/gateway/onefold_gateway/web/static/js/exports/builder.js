// The filter builder. The page's elements are its only state: reading them gives the filter.
import { all, byId } from "../dom.js";
import { element, fieldChooser } from "./fields.js";

const DEEPEST = 3;
const AMOUNTS = ["greater_than", "at_least", "less_than", "at_most", "between"];
const readers = new WeakMap();

const copyOf = (id) => byId(id).content.firstElementChild.cloneNode(true);
const announce = (from) => from.dispatchEvent(new Event("input", { bubbles: true }));

/** Draws `filter` in `holder`. The function returned reads it back, less unfinished conditions. */
export function buildFilter(holder, offer, filter) {
  const root = group(offer, filter, 1);
  holder.replaceChildren(root);
  return () => readers.get(root)() ?? {};
}

function group(offer, { match = "all", conditions = [], groups = [] }, depth) {
  const box = copyOf("group-template");
  const [mode, items] = [box.querySelector("select"), box.querySelector(".filter-items")];
  mode.value = match;
  box.querySelector("[data-add=group]").hidden = depth >= DEEPEST;
  const makers = {
    condition: () => condition(offer, {}),
    group: () => group(offer, { match: mode.value === "all" ? "any" : "all", conditions: [{}] }, depth + 1),
  };
  for (const button of all("[data-add]", box)) {
    button.addEventListener("click", () => {
      const added = items.appendChild(makers[button.dataset.add]());
      added.querySelector(".field-chooser select").focus();
      announce(items);
    });
  }
  removable(box);
  items.append(...conditions.map((each) => condition(offer, each)), ...groups.map((each) => group(offer, each, depth + 1)));

  readers.set(box, () => {
    const parts = [...items.children].map((item) => readers.get(item)()).filter(Boolean);
    if (!parts.length) return null;
    return { match: mode.value, conditions: parts.filter((part) => part.field), groups: parts.filter((part) => !part.field) };
  });
  return box;
}

function condition(offer, { field = "", operator, values = [] }) {
  const row = copyOf("condition-template");
  const [comparison, operands] = [row.querySelector("select"), row.querySelector(".operands")];
  const chooser = fieldChooser(offer.fields, { label: "Field", chosen: field });
  const operators = () => offer.operators[chooser.kind()];
  const typed = () => all("input, textarea", operands).flatMap((box) => box.value.split("\n")).map((line) => line.trim()).filter(Boolean);
  let shape;

  function showOperands(values) {
    const { name, most_values: most } = operators().find(({ name }) => name === comparison.value);
    const before = shape;
    shape = name.endsWith("_days") ? "days" : chooser.kind() === "time" ? "date" : AMOUNTS.includes(name) ? "number" : "lines";
    operands.replaceChildren(...boxes(shape, most, [undefined, shape].includes(before) ? values : []));
  }
  function showOperators(wanted, values) {
    comparison.replaceChildren(...operators().map(({ name, label }) => new Option(label, name, false, name === wanted)));
    showOperands(values);
  }
  showOperators(operator, values);
  chooser.select.addEventListener("input", () => showOperators(null, []));
  comparison.addEventListener("input", () => showOperands(typed()));
  row.prepend(chooser.element);
  removable(row);

  readers.set(row, () => {
    const unfinished = all("[required]", row).some((box) => !box.value);
    return unfinished ? null : { field: chooser.name(), operator: comparison.value, values: typed() };
  });
  return row;
}

function boxes(shape, most, values) {
  const box = (tag, index, label, properties) => element(tag, { required: true, ariaLabel: label, ...properties, value: values[index] ?? "" });
  if (most === 0) return [];
  if (shape === "days") return [box("input", 0, "Days", { type: "number", min: 0, max: 99999 }), element("span", {}, "days")];
  if (shape === "lines") {
    return [element("textarea", { required: true, rows: 1, ariaLabel: "Value", placeholder: "Value, or one on each line", value: values.join("\n") })];
  }
  // The API also takes a time of day, which a date box would drop.
  const isDay = values.every((value) => /^\d{4}-\d\d-\d\d$/.test(value));
  const properties = shape === "number" ? { type: "number", step: "any" } : { type: isDay ? "date" : "text" };
  if (most === 1) return [box("input", 0, "Value", properties)];
  return [box("input", 0, "From", properties), element("span", {}, "and"), box("input", 1, "To", properties)];
}

function removable(item) {
  item.querySelector("[data-remove]").addEventListener("click", () => {
    const items = item.parentElement;
    item.remove();
    items.parentElement.querySelector(":scope > .row > [data-add]").focus();
    announce(items);
  });
}
