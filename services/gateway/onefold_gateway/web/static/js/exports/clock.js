// Redraws the page when a scheduled run is due to start: from then on, it is live.
import { all } from "../dom.js";
import { redraw } from "../page.js";

const SOON_MS = 1000;
const DAY_MS = 86_400_000;
let timer;

function wait() {
  clearTimeout(timer);
  const next = Math.min(...all("[data-next-run] time").map((time) => new Date(time.dateTime) - Date.now()));
  if (next < DAY_MS) timer = setTimeout(redraw, Math.max(next, 0) + SOON_MS);
}
document.addEventListener("redrawn", wait);
wait();
