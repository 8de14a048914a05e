// The live count beside the filter.
import { call } from "../api.js";
import { byId } from "../dom.js";

const TYPING_MS = 300;
const GROWING_MS = 2000;

/** Returns a function to call whenever `question()` may have changed. */
export function liveCount(question) {
  let asked, timer;

  async function count() {
    const mine = asked;
    if (document.hidden) return later(GROWING_MS);
    const answer = await call("POST /api/filters/count", JSON.parse(mine)).catch((refusal) => refusal);
    if (mine !== asked) return;
    const refused = answer instanceof Error;
    byId("live-count").removeAttribute("data-stale");
    byId("count").textContent = refused ? "–" : answer.count.toLocaleString("en");
    byId("count-note").textContent = refused ? answer.message : `of ${answer.total.toLocaleString("en")}${answer.partial ? " loaded so far" : ""}`;
    if (!refused) byId("partial").hidden = !answer.partial;
    if (answer.partial || answer.passing) later(GROWING_MS);
  }

  function later(delay) {
    clearTimeout(timer);
    timer = setTimeout(count, delay);
  }

  return () => {
    const [before, now] = [asked, JSON.stringify(question())];
    if (now === before) return;
    asked = now;
    byId("live-count").setAttribute("data-stale", "");
    later(before ? TYPING_MS : 0);
  };
}
