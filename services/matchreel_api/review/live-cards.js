import { api, finished } from "./api.js";
import { assign, download, fromTemplate, onPress, write } from "./dom.js";
import { clock, dotted, percent, sentence, words } from "./format.js";
import { downloadFile } from "./renders.js";

const STATES = {
  found: ["processing", "New"],
  updated: ["processing", "Updated"],
  final: ["succeeded", "Final"],
  retracted: ["", "Retracted"],
};

/** A highlight of a running stream. It changes under the editor, but never while it plays or is typed in. */
export function liveCard(streamPath, refresh, signal) {
  const parts = fromTemplate("live-card");
  const { root, video, accept, reject, start, end, save, problem } = parts;
  let card, loaded;
  let saving = Promise.resolve();
  let unsaved = 0;
  const path = () => `${streamPath}/highlights/${card.highlight.id}`;

  /** In the order in which they were made. */
  function edit(body) {
    unsaved += 1;
    saving = saving
      .then(() => api("PATCH", path(), { body }))
      .then(
        (stored) => {
          card = { ...card, ...stored };
          write(problem, "");
        },
        (error) => write(problem, `Not saved. ${error.message}`),
      )
      .finally(() => {
        unsaved -= 1;
        update(card);
        refresh();
      });
  }
  const judge = (verdict) => () => edit({ verdict: card.edit.verdict === verdict ? null : verdict });
  accept.onclick = judge("accepted");
  reject.onclick = judge("rejected");
  for (const [name, field] of Object.entries({ start_s: start, end_s: end }))
    field.onchange = () => {
      const seconds = secondsIn(field.value);
      if (Number.isNaN(seconds)) write(problem, "Give a time such as 28:02.5.");
      else edit({ [name]: seconds });
    };

  onPress(save, async () => {
    await saving;
    if (card.clip && !("start_s" in card.edit)) return download(card.clip, "");
    const body = { snap: false, use_feedback: card.edit.verdict !== "rejected" };
    const made = await finished(await api("POST", `${path()}/clips`, { body, signal }), signal);
    if (made.error) throw new Error(sentence(made.error.message));
    await downloadFile(made, made.files[0]);
  });
  // Its link may have expired.
  video.onerror = () => setTimeout(() => (loaded = null), 5000);

  function update(now) {
    card = now;
    const { highlight, state, clip, isRunning } = card;
    const shown = { ...highlight, ...card.edit };
    write(parts.title, shown.title ?? highlight.title ?? words(shown.event ?? "highlight"));
    write(parts.about, dotted(highlight.clock, percent(highlight.score), highlight.reason));
    assign(parts.state, { className: `state ${STATES[state][0]}`, textContent: STATES[state][1] });
    accept.ariaPressed = String(shown.verdict === "accepted");
    reject.ariaPressed = String(shown.verdict === "rejected");
    root.classList.toggle("faded", shown.verdict ? shown.verdict === "rejected" : state === "retracted");
    for (const control of [accept, reject, start, end]) control.disabled = !isRunning;
    for (const [name, field] of Object.entries({ start_s: start, end_s: end }))
      if (!unsaved && field !== document.activeElement) assign(field, { value: clock(shown[name], 1) });
    const version = [state === "final", highlight.start_s, highlight.end_s].join();
    if (clip && version !== loaded && video.paused) [video.src, loaded] = [clip, version];
  }
  return { root, update };
}

/** From 95, 1:35.5 or 1:01:35. */
const secondsIn = (typed) =>
  /^(\d+:){0,2}\d+([.,]\d*)?$/.test(typed.trim())
    ? typed
        .replace(",", ".")
        .split(":")
        .reduce((sum, part) => 60 * sum + Number(part), 0)
    : NaN;
