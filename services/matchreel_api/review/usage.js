import { api } from "./api.js";
import { element } from "./dom.js";
import { size } from "./format.js";

const MINUTES = ["analysed_minutes", "live_minutes", "rendered_minutes"];

/** Today, and each of the last 30 days on which any work was done. */
export function mountUsage({ usage, usedDays }, signal) {
  usage.ontoggle = async () => {
    if (!usage.open) return;
    const { data } = await api("GET", "usage", { signal });
    const days = data.reverse().filter((day, place) => !place || MINUTES.some((name) => day[name]));
    const cells = (day) => [day.day, ...MINUTES.map((name) => day[name].toFixed(1)), size(day.stored_bytes)];
    usedDays.replaceChildren(
      ...days.map((day) => element("tr", {}, ...cells(day).map((text) => element("td", {}, text)))),
    );
  };
}
