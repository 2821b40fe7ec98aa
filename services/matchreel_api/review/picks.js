// The search results that an editor has ticked, and the round-ups made of them.

import { api, finished, isUnfinished, watch } from "./api.js";
import { offerBrands } from "./brands.js";
import { element, keyedList, onPress, write } from "./dom.js";
import { edits } from "./edits.js";
import { clock, counted, dotted, isTranscript, sentence } from "./format.js";
import { downloadFile, renderRow } from "./renders.js";

const KEPT = "matchreel-picks";
const SHOWN_ROUNDUPS = 5;
// Room for each cut's edges to snap, and for a brand's opening and closing clips.
const SLACK_S = 2;
const BRAND_S = 60;
const LONGEST_S = 3600;

const keyOf = (moment) => `${moment.job_id} ${moment.highlight_id ?? moment.feedback_id ?? moment.start_s}`;

/** Returns the function that ties a result's checkbox to the picks, which outlast a search and a reload. */
export function mountPicks({ tally, picks: list, choices, build, renders }, signal) {
  const picks = new Map(JSON.parse(sessionStorage.getItem(KEPT)) ?? []);
  const changes = new EventTarget();
  const length = () => [...picks.values()].reduce((sum, pick) => sum + pick.end_s - pick.start_s, 0);
  const drawRows = keyedList(list, keyOf, (pick) => {
    const remove = element("button", { className: "quiet", onclick: () => set(pick, false) }, "Remove");
    return { root: element("li", {}, element("span", { title: pick.filename }, pick.name), remove) };
  });

  function draw() {
    drawRows([...picks.values()].sort(inOrder));
    const sum = dotted(counted(picks.size, "moment"), clock(length()));
    write(tally, picks.size ? sum : "Tick the results that you want, from any number of searches.");
    choices.hidden = build.hidden = !picks.size;
  }
  function set(moment, isPicked) {
    if (isPicked) picks.set(keyOf(moment), moment);
    else picks.delete(keyOf(moment));
    sessionStorage.setItem(KEPT, JSON.stringify([...picks]));
    changes.dispatchEvent(new Event("change"));
    draw();
  }

  const refresh = mountRoundups(renders, signal);
  const { shape, brand } = choices.elements;
  offerBrands(brand, signal);
  onPress(build, async () => {
    const matches = matchesOf([...picks.values()]);
    for (const { job_id } of matches) await edits.settled(job_id);
    const seconds = Math.min(length() + SLACK_S * picks.size + (brand.value ? BRAND_S : 0), LONGEST_S);
    const body = { matches, seconds: Math.ceil(seconds), shape: shape.value, brand_id: brand.value || null };
    await api("POST", "roundups", { body });
    refresh();
  });
  draw();

  return (box, moment, whileShown) => {
    const show = () => (box.checked = picks.has(keyOf(moment)));
    box.disabled = isTranscript(moment.filename);
    box.onchange = () => set(moment, box.checked);
    changes.addEventListener("change", show, { signal: whileShown });
    show();
  };
}

/** Ids sort by age, so the oldest match comes first. */
const inOrder = (a, b) => (a.job_id === b.job_id ? a.start_s - b.start_s : a.job_id < b.job_id ? -1 : 1);

const matchesOf = (picks) =>
  Array.from(
    Map.groupBy(picks.sort(inOrder), (pick) => pick.job_id),
    ([job_id, own]) => ({
      job_id,
      highlight_ids: own.map((pick) => pick.highlight_id).filter(Boolean),
      moments: own
        .filter((pick) => !pick.highlight_id)
        .map(({ start_s, end_s, title }) => ({ start_s, end_s, title })),
    }),
  );

/** Returns the function that lists them anew. */
function mountRoundups(list, signal) {
  const actions = {
    find: () => undefined,
    remove: (render) => api("DELETE", `renders/${render.id}`).finally(refresh),
    async exportReel({ id, job_id }, format) {
      const ordered = await api("POST", `jobs/${job_id}/exports`, { body: { format, reel_id: id } });
      const made = await finished(ordered, signal);
      if (made.error) throw new Error(sentence(made.error.message));
      await downloadFile(made, made.files[0]);
    },
  };
  const draw = keyedList(
    list,
    (render) => render.id,
    (render) => renderRow(render, actions, signal),
  );
  const load = () => api("GET", `roundups?limit=${SHOWN_ROUNDUPS}`, { signal });
  const refresh = watch(signal, load, ({ data }) => {
    draw(data);
    return data.some(isUnfinished);
  });
  return refresh;
}
