import { api, isUnfinished, randomId, watch } from "./api.js";
import { mountBrands } from "./brands.js";
import { byId, element, keyedList } from "./dom.js";
import { edits } from "./edits.js";
import { isTranscript } from "./format.js";
import { FORMATS, downloadFile, renderRow } from "./renders.js";

const PATHS = { reel: "reels", clips: "clips", export: "exports" };

/** The forms that order reels, clips and exports, over the list of them. */
export function mountPublish({ reelForm, exportForm, clips, renders, newBrand, others }, review, signal) {
  let listed = [];
  /** Orders that the service has not taken: they look like renders, and are `unsent`. */
  let unsent = [];
  /** The latest render or unsent order, by what was asked. */
  const asked = new Map();

  const actions = {
    exportReel: (reel, format) => order("export", { format, reel_id: reel.id }),
    find: (id) => listed.find((render) => render.id === id),
    async remove(render) {
      if (render.unsent) render.unsent.abort();
      else await api("DELETE", `renders/${render.id}`);
      forget(render);
    },
  };
  const drawRows = keyedList(
    renders,
    (render) => render.id,
    (render) => renderRow(render, actions, signal),
  );
  const draw = () => drawRows([...unsent, ...listed]);
  const reveal = (id) => draw().get(id).root.scrollIntoView({ block: "nearest" });
  const load = () => api("GET", `jobs/${review.jobId}/renders?limit=200`, { signal });
  const refresh = watch(signal, load, ({ data }) => {
    listed = data.filter(({ kind }) => kind in PATHS);
    draw();
    return listed.some(isUnfinished);
  });

  function forget({ id }) {
    [unsent, listed] = [unsent, listed].map((list) => list.filter((render) => render.id !== id));
    refresh();
    draw();
  }

  async function order(kind, options) {
    const wish = JSON.stringify([kind, options, review.clips]);
    const same = [...unsent, ...listed].find(({ id }) => id === asked.get(wish));
    if (same && isUnfinished(same)) return reveal(same.id);

    const waiting = { id: randomId(), kind, options, state: "queued", unsent: new AbortController() };
    unsent = [waiting, ...unsent];
    asked.set(wish, waiting.id);
    reveal(waiting.id);
    try {
      await edits.settled(review.jobId);
      const path = options.matches ? "roundups" : `jobs/${review.jobId}/${PATHS[kind]}`;
      const render = await api("POST", path, { body: options, signal: waiting.unsent.signal });
      asked.set(wish, render.id);
      if (!actions.find(render.id)) listed = [render, ...listed];
      forget(waiting);
      reveal(render.id);
    } catch (error) {
      Object.assign(waiting, { state: "failed", error });
      draw();
    }
  }

  const choices = reelForm.elements;
  const style = () => {
    const [shape, fit] = choices.framing.value.split(" ");
    const filters = ["events", "players", "teams"].map((name) => [
      name,
      choices[name].value
        .split(",")
        .map((each) => each.trim())
        .filter(Boolean),
    ]);
    const brand_id = choices.brand.value || null;
    return { shape, fit, captions: choices.captions.value, brand_id, ...Object.fromEntries(filters) };
  };
  mountBrands(choices.brand, newBrand, signal);
  suggestNames(review.result.highlights);
  const roundupMatches = mountOtherMatches(others, review.jobId, signal);
  reelForm.onsubmit = (event) => {
    event.preventDefault();
    order("reel", {
      seconds: choices.seconds.valueAsNumber,
      order: choices.order.value,
      title: choices.card.value.trim() || null,
      matches: roundupMatches(),
      ...style(),
    });
  };
  clips.onclick = () => order("clips", style());
  const { format } = exportForm.elements;
  format.append(...Object.entries(FORMATS).map(([value, name]) => element("option", { value }, name)));
  exportForm.onsubmit = (event) => {
    event.preventDefault();
    order("export", { format: format.value });
  };

  return {
    build: () => reelForm.requestSubmit(),
    downloadLatest() {
      const reel = listed.find(({ kind, state }) => kind === "reel" && state === "succeeded");
      if (!reel) throw new Error("No reel is ready yet.");
      return downloadFile(reel, reel.files[0]);
    },
  };
}

function suggestNames(highlights) {
  const known = {
    players: highlights.flatMap(({ players }) => players),
    teams: highlights.map(({ team }) => team).filter(Boolean),
  };
  for (const [list, names] of Object.entries(known))
    byId(list).append(...Array.from(new Set(names), (value) => element("option", { value })));
}

/** Returns the function that gives a round-up's matches, the oldest first, if any other is ticked. */
function mountOtherMatches(list, jobId, signal) {
  const load = async () => {
    const { data } = await api("GET", "jobs?state=succeeded&limit=200", { signal });
    const jobs = data.filter(({ id, filename }) => id !== jobId && !isTranscript(filename));
    const box = ({ id }) => element("input", { type: "checkbox", value: id });
    list.replaceChildren(...jobs.map((job) => element("label", { className: "choice" }, box(job), job.filename)));
    list.parentElement.hidden = !jobs.length;
  };
  list.closest("details").addEventListener("toggle", load, { once: true });
  return () => {
    const ticked = Array.from(list.querySelectorAll(":checked"), ({ value }) => value);
    return ticked.length ? [jobId, ...ticked].sort().map((job_id) => ({ job_id })) : undefined;
  };
}
