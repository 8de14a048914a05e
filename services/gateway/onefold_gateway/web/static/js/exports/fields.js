// Controls for choosing among the fields that the API offers.

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** A list of fields, plus a box for the key when the field is a container such as `event_params`. */
export function fieldChooser(fields, { label, chosen = "", nothing = null }) {
  const select = element("select", { ariaLabel: label });
  if (nothing) select.append(new Option(nothing, ""));
  for (const { name, label, description } of fields) {
    select.append(Object.assign(new Option(label, name), { title: description }));
  }
  const key = element("input", { ariaLabel: `${label} key`, placeholder: "Key" });
  const field = () => fields.find(({ name }) => name === select.value);
  const showKey = () => {
    key.required = field()?.kind === "container";
    key.hidden = !key.required;
  };

  const isListed = fields.some(({ name }) => name === chosen);
  const container = !isListed && fields.find(({ name, kind }) => kind === "container" && chosen.startsWith(`${name}.`));
  if (container) key.value = chosen.slice(container.name.length + 1);
  // A field that has gone stays in sight, so that saving cannot quietly put another in its place.
  else if (chosen && !isListed) select.append(new Option(`${chosen} (gone)`, chosen));
  if (chosen) select.value = container ? container.name : chosen;
  showKey();
  select.addEventListener("input", showKey);

  return {
    select,
    element: element("div", { className: "field-chooser" }, select, key),
    kind: () => field()?.kind ?? "text",
    name: () => (key.hidden ? select.value : `${select.value}.${key.value.trim()}`),
  };
}

/** A checkbox for each field that can be a column. */
export function fieldList(holder, fields, chosen) {
  const offered = fields.filter(({ kind }) => kind !== "container");
  const unlisted = chosen.filter((name) => !offered.some((field) => field.name === name));
  const rows = [...unlisted.map((name) => ({ name, label: name, description: "", closed_to: [] })), ...offered].map((field) => {
    const box = element("input", { type: "checkbox", checked: chosen.includes(field.name) });
    const closed = element("span", { className: "badge" }, "Closed");
    return { field, box, closed, label: element("label", { className: "check", title: field.description }, box, field.label, closed) };
  });
  holder.replaceChildren(...rows.map(({ label }) => label));

  return {
    // Saved fields keep their order: it is that of the columns which the destination reads.
    names() {
      const ticked = rows.filter(({ box }) => box.checked && !box.disabled).map(({ field }) => field.name);
      return [...new Set([...chosen.filter((name) => ticked.includes(name)), ...ticked])];
    },
    show(destination, search) {
      for (const { field, box, closed, label } of rows) {
        box.disabled = field.closed_to.includes(destination);
        box.checked &&= !box.disabled;
        closed.hidden = !box.disabled;
        label.hidden = !`${field.label} ${field.name}`.toLowerCase().includes(search.trim().toLowerCase());
      }
    },
  };
}
