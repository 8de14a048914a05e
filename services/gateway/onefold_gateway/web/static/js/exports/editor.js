// The form that defines an audience, a signal or a profile sync.
import { perform } from "../actions.js";
import { call, randomId } from "../api.js";
import { byId } from "../dom.js";
import { tell } from "../overlays.js";
import { buildFilter } from "./builder.js";
import { liveCount } from "./count.js";
import { element, fieldChooser, fieldList } from "./fields.js";
import { scheduleControls } from "./schedule.js";

function edit(form) {
  const { kind, datasource } = form.dataset;
  const saved = JSON.parse(form.dataset.export);
  const controls = form.elements;
  const readSchedule = scheduleControls(controls, saved?.definition.schedule);
  const scope = () => ({ ...(controls.table && { table: controls.table.value }), ...(saved && { export_id: saved.id }) });
  const recount = liveCount(() => ({ ...scope(), filter: readFilter() }));
  let readFilter, sent, value, isChanged, creation;

  async function load() {
    const wanted = new URLSearchParams(scope()).toString();
    // Saving now would save an empty filter, which matches everybody.
    ready(false);
    try {
      const [offer, filter] = await Promise.all([
        call(`GET /api/filters/fields?${wanted}`),
        saved ? call(`GET /api/exports/${saved.id}/filter`) : {},
      ]);
      if (wanted === new URLSearchParams(scope()).toString()) show(offer, filter);
    } catch (refusal) {
      const notice = byId("load-failure").content.firstElementChild.cloneNode(true);
      notice.querySelector("p").textContent = refusal.message;
      const retry = element("button", { type: "button", className: "button small", onclick: load }, "Retry");
      notice.querySelector("button").replaceWith(retry);
      byId("filter").replaceChildren(notice);
    }
  }

  function show(offer, filter) {
    readFilter = buildFilter(byId("filter"), offer, filter);
    if (kind !== "audience") sent = fieldList(byId("sent-fields"), offer.fields, saved?.definition.fields ?? []);
    if (kind === "signal") {
      const chosen = saved?.definition.conversion.value_field ?? "";
      const amounts = offer.fields.filter((field) => ["number", "container"].includes(field.kind) || field.name === chosen);
      value = fieldChooser(amounts, { label: "Value field", chosen, nothing: "No value" });
      byId("value-field").replaceChildren(value.element);
    }
    ready(true);
    refresh();
  }

  function ready(isReady) {
    if (!isReady) readFilter = null;
    if (byId("save-export")) byId("save-export").disabled = !isReady;
  }

  function refresh() {
    if (!readFilter) return;
    sent?.show(controls.destination.value, byId("field-search").value);
    if (value) controls.currency.required = Boolean(value.name());
    recount();
  }

  const definition = () => ({
    kind,
    name: controls.title.value.trim(),
    destination: controls.destination.value,
    filter: readFilter(),
    fields: sent?.names() ?? [],
    schedule: readSchedule(),
    conversion: value && {
      table: controls.table.value,
      event_name: controls.event_name.value.trim(),
      value_field: value.name() || null,
      currency: controls.currency.value.toUpperCase() || null,
    },
    revision: saved?.revision,
  });

  const address = (path = "") => `/api/exports${path}?${new URLSearchParams({ datasource })}`;

  // The key decides the export's id, so saving again after a lost reply makes no second one.
  async function create(wanted) {
    creation ??= { key: randomId(), bodies: new Set() };
    creation.bodies.add(JSON.stringify(wanted));
    let made;
    try {
      made = await call(`POST ${address()}`, wanted, { "Idempotency-Key": creation.key });
    } catch (refusal) {
      if (refusal.definite) creation = null;
      throw refusal;
    }
    // A repeat gets the first answer, which may lack what was edited since.
    if (creation.bodies.size > 1) await call(`PUT ${address(`/${made.id}`)}`, { ...wanted, revision: made.revision });
  }

  form.addEventListener("input", ({ target }) => {
    isChanged ||= target !== byId("field-search");
    if (target === controls.table) load();
    else refresh();
  });
  // Run sends what was saved, which is no longer what the page shows.
  document.addEventListener("click", (event) => {
    if (!isChanged || !event.target.closest("[data-run]")) return;
    event.stopImmediatePropagation();
    tell("Save your changes first", "A run uses the saved settings. Save these, or reload the page to drop them.");
  }, true);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    perform(form, byId("save-export"), () => (saved ? call(`PUT ${address(`/${saved.id}`)}`, definition()) : create(definition())));
  });
  load();
}

if (byId("export-form")) edit(byId("export-form"));
