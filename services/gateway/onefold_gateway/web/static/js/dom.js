// Pages are redrawn all the time, so listeners sit on the document and not on elements.

export function on(event, selector, listener) {
  document.addEventListener(event, (happened) => {
    const element = happened.target.closest?.(selector);
    if (element) listener(element, happened);
  });
}

export const all = (selector, within = document) => [...within.querySelectorAll(selector)];

export const byId = (id) => document.getElementById(id);
