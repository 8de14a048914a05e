// Makes a part of the page equal to a newer copy of it, keeping what the person is doing:
// focus, scroll position, open dialogs and anything typed but not saved.
import { on } from "./dom.js";

const CONTROLS = "input, select, textarea";
const unsaved = new WeakSet();
on("input", CONTROLS, (control) => unsaved.add(control));

export const markUnsaved = (control) => unsaved.add(control);

/** Lets the next redraw replace what these controls hold. */
export function release(controls) {
  for (const control of controls) unsaved.delete(control);
}

export function morph(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  if (old.matches("dialog[open], [data-keep], .form-error")) return;
  if (old.matches("[data-load]")) return copyAttributes(old, fresh);
  if (old.matches("[data-steady]")) keepOrder(old, fresh);
  if (!old.matches(CONTROLS)) {
    copyAttributes(old, fresh);
    morphChildren(old, fresh);
    return;
  }
  const { value, checked } = unsaved.has(old) ? old : fresh;
  copyAttributes(old, fresh);
  morphChildren(old, fresh);
  if (old.type !== "file" && old.value !== value) old.value = value;
  if (checked !== undefined) old.checked = checked;
}

function copyAttributes(old, fresh) {
  const isTheirs = (name) => name === "open" || name === "aria-busy";
  for (const { name } of [...old.attributes]) {
    if (!fresh.hasAttribute(name) && !isTheirs(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value && !isTheirs(name)) old.setAttribute(name, value);
  }
}

/** A row must not jump away from the person who has just edited it. */
function keepOrder(old, fresh) {
  const rows = new Map([...fresh.children].map((row) => [row.id, row]));
  const ordered = [...old.children].map((row) => rows.get(row.id));
  if (ordered.length === rows.size && ordered.every(Boolean)) fresh.replaceChildren(...ordered);
}

const keyOf = (node) => `${node.nodeName}#${node.getAttribute?.("id") ?? ""}`;

export function morphChildren(old, fresh) {
  const candidates = Map.groupBy(old.childNodes, keyOf);
  const pairs = [...fresh.childNodes].map((node) => [candidates.get(keyOf(node))?.shift(), node]);
  for (const leftOver of candidates.values()) for (const node of leftOver) node.remove();
  let next = old.firstChild;
  for (const [match, node] of pairs) {
    if (match) morph(match, node);
    if (match === next) {
      next = next.nextSibling;
    } else if (match && next && match.contains(document.activeElement)) {
      // Moving an element takes its focus away, so its elders move instead.
      while (next !== match) {
        const elder = next;
        next = next.nextSibling;
        old.append(elder);
      }
      next = match.nextSibling;
    } else {
      old.insertBefore(match ?? node, next);
    }
  }
}
