// A schedule's two controls. They show the reader's own time, which only the browser knows.

const asLocal = (moment) => new Date(moment - moment.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);

/** Returns a function that reads the schedule. */
export function scheduleControls({ repeat, first_run: start }, saved) {
  const nextHour = new Date();
  nextHour.setHours(nextHour.getHours() + 1, 0);
  start.value = asLocal(saved ? new Date(saved.first_run) : nextHour);
  const shown = start.value;
  const toggle = () => (start.closest("label").hidden = start.disabled = !repeat.value);
  repeat.addEventListener("input", toggle);
  toggle();

  return () => {
    if (!repeat.value) return null;
    // Untouched, it keeps its zone, whichever zone this reader is in.
    if (saved && start.value === shown) return { ...saved, repeat: repeat.value };
    const time_zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
    return { first_run: new Date(start.value).toISOString(), repeat: repeat.value, time_zone };
  };
}
