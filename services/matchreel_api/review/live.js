// A running stream: its highlights as they arrive, and a reel of it so far.

import { api, finished, watch } from "./api.js";
import { ask, assign, element, keyedList, onPress, show, write } from "./dom.js";
import { clock, dotted, sentence, signalName } from "./format.js";
import { liveCard } from "./live-cards.js";
import { downloadFile } from "./renders.js";

const STATES = {
  queued: ["waiting", "Waiting for a worker"],
  live: ["processing", "Live"],
  ending: ["processing", "Ending…"],
  ended: ["succeeded", "Ended"],
  failed: ["failed", "Failed"],
  canceled: ["", "Canceled"],
};
const RUNNING = ["queued", "live", "ending"];
const LATE_S = 10;

/** The form on the list of matches. `settings` gives the sport and the line-up that are chosen there. */
export function mountFollow({ follow, address, followStart }, settings) {
  follow.onsubmit = (event) => event.preventDefault();
  onPress(followStart, async () => {
    if (!follow.reportValidity()) return;
    const { sport, ...facts } = settings();
    const body = { source: address.value.trim(), options: { sport }, ...facts };
    location.hash = `#/live/${(await api("POST", "streams", { body })).job_id}`;
  });
}

export async function showLive(jobId, signal) {
  const { message } = show("waiting");
  const [first] = (await api("GET", `streams?job_id=${jobId}`, { signal })).data;
  if (!first) return write(message, "This stream is no longer there.");
  const parts = show("live", first.name);
  const path = `streams/${first.id}`;
  parts.review.href = `#/jobs/${jobId}`;

  const drawCards = keyedList(
    parts.cards,
    ({ highlight }) => highlight.id,
    () => liveCard(path, () => refresh(), signal),
  );
  const drawNotices = keyedList(parts.notices, String, (notice) => ({ root: element("li", {}, notice) }));
  const load = () =>
    Promise.all([path, `${path}/highlights`].map((each) => api("GET", each, { signal }))).catch((error) => {
      if (error.status !== 404) throw error;
      return [{ ...first, state: "canceled", error: { message: "this stream has been deleted" } }, { data: [] }];
    });
  const refresh = watch(signal, load, ([stream, { data }]) => {
    const isRunning = RUNNING.includes(stream.state);
    const [className, textContent] = STATES[stream.state];
    assign(parts.state, { className: `state ${className}`, textContent });
    write(parts.about, aboutOf(stream, isRunning));
    write(parts.problem, stream.error && sentence(stream.error.message));
    drawNotices([...new Set(stream.notices)]);
    // In the order of time, so that a new card moves no button from under the pointer.
    drawCards(data.map((card) => ({ ...card, isRunning })));
    write(parts.none, !data.length && (isRunning ? "Highlights appear here as they happen." : "No highlights."));
    parts.stop.hidden = !isRunning || stream.state === "ending";
    parts.review.hidden = stream.state !== "ended";
    return isRunning;
  });

  onPress(parts.stop, async () => {
    const text = "What has arrived is kept, as a match with its highlights and your edits.";
    if (!(await ask({ title: "End this stream?", text, yes: "End it", no: "Keep following" }))) return;
    await api("POST", `${path}/stop`).finally(refresh);
  });
  mountCatchUp(parts, path, signal);
}

function aboutOf({ received_until_s, heard_until_s, dropped_signals }, isRunning) {
  const behind_s = received_until_s - heard_until_s;
  return dotted(
    `${clock(received_until_s)} recorded`,
    isRunning && behind_s > LATE_S && `${clock(behind_s)} behind`,
    dropped_signals.length && `for now without ${dropped_signals.map(signalName).join(", ")}`,
  );
}

function mountCatchUp({ catchUp, seconds, build, reel, film, save }, path, signal) {
  catchUp.onsubmit = (event) => event.preventDefault();
  onPress(build, async () => {
    if (!catchUp.reportValidity()) return;
    const body = { seconds: seconds.valueAsNumber };
    const made = await finished(await api("POST", `${path}/reels`, { body, signal }), signal);
    if (made.error) throw new Error(sentence(made.error.message));
    film.src = made.files[0].url;
    onPress(save, () => downloadFile(made, made.files[0]));
    reel.hidden = false;
  });
}
