import { api, may } from "./api.js";
import { mountCards } from "./cards.js";
import { byId, element, show, write } from "./dom.js";
import { counted, isTranscript, sentence, signalName } from "./format.js";
import { Player } from "./player.js";
import { mountPublish } from "./publish.js";
import { Review } from "./review.js";
import { mountShortcuts } from "./shortcuts.js";
import { mountTimeline } from "./timeline.js";
import { mountTranscript } from "./transcript.js";
import { mountTrim } from "./trim.js";

const SKIP_S = 5;
const EDITING_KEYS = "aruionz";
const NOT_OPENED = {
  not_found: "This match is no longer there.",
  no_result: "This match has no result yet.",
};

/** `at` is the time to open it at, or NaN. */
export async function showMatch(jobId, at, signal) {
  const { message } = show("waiting");
  const paths = ["", "/highlights", "/timeline", "/transcript", "/feedback"];
  let answers;
  try {
    answers = await Promise.all(paths.map((path) => api("GET", `jobs/${jobId}${path}`, { signal })));
  } catch (error) {
    return write(message, NOT_OPENED[error.code] ?? error.message);
  }
  const [job, result, timeline, transcript, feedback] = answers;
  const parts = show("match", job.filename);
  const review = new Review(jobId, result, feedback, signal);
  const player = new Player(parts, result.duration_s);

  showWarnings(parts.warnings, warningsOf(result));
  write(
    parts.model,
    `Found by ${job.model_id ? `your model of version ${job.model_version}` : "the built-in model"}.`,
  );
  const loadThumbnails = mountCards(parts, review, player, transcript, signal);
  const zoomBy = mountTimeline(parts, timeline, review, player);
  mountTrim(parts, review, player, signal);
  const followTranscript = mountTranscript(parts, transcript, player, jobId);
  const publish = mountPublish(parts, review, signal);
  mountTabs(parts.tabs, followTranscript);
  mountActions(parts, review, player, { zoomBy, ...publish }, signal);

  review.select(review.clips.find((clip) => clip.start_s <= at && at < clip.end_s)?.key ?? review.selectedKey);
  player.seek(at >= 0 ? at : (review.selected?.start_s ?? 0));
  // A preview can take minutes, and the thumbnails should not wait behind it.
  if (!isTranscript(job.filename)) loadThumbnails();
  player.load(jobId, job.filename, signal);
}

function warningsOf({ warnings, signals }) {
  const missing = Object.entries(signals).filter(([, { status }]) => status === "missing");
  const unsaid = missing.filter(([, { reason }]) => !warnings.some((warning) => warning.includes(reason)));
  return [
    ...warnings,
    ...unsaid.map(([name, { reason }]) => `${signalName(name)} is missing: ${reason}`),
  ].map(sentence);
}

function showWarnings(box, warnings) {
  const [summary, list] = box.children;
  write(summary, counted(warnings.length, "warning"));
  list.append(...warnings.map((warning) => element("li", {}, warning)));
  // On a phone they would push the cards off the screen.
  Object.assign(box, { hidden: !warnings.length, open: matchMedia("(pointer: fine)").matches });
}

function mountTabs(list, onChosen) {
  const tabs = [...list.children];
  for (const chosen of tabs) {
    chosen.onclick = () => {
      for (const tab of tabs) {
        tab.ariaSelected = String(tab === chosen);
        byId(tab.getAttribute("aria-controls")).hidden = tab !== chosen;
      }
      onChosen();
    };
  }
  tabs[0].click();
}

function mountActions(parts, review, player, { zoomBy, build, downloadLatest }, signal) {
  const onTab = (tab, action) => () => {
    tab.click();
    action();
  };
  const onCards = (action) => onTab(parts.highlightsTab, action);
  const step = (by) =>
    onCards(() => {
      review.step(by);
      if (review.selected) player.seek(review.selected.start_s);
    });
  const playSelected = () => review.selected && player.play(review.selected.start_s, review.selected.end_s);
  parts.add.onclick = onCards(() => review.add(player.time));
  parts.undo.onclick = onCards(() => review.undo());
  review.addEventListener("change", () => (parts.undo.disabled = !review.canUndo));

  const actions = [
    [" ", "Play or pause", () => player.toggle()],
    ["ArrowLeft", `Back ${SKIP_S} seconds`, () => player.seek(player.time - SKIP_S)],
    ["ArrowRight", `Forward ${SKIP_S} seconds`, () => player.seek(player.time + SKIP_S)],
    ["j", "Next highlight", step(1)],
    ["k", "Previous highlight", step(-1)],
    ["p", "Play the highlight", playSelected],
    ["a", "Accept it", () => review.judge(review.selectedKey, "accepted")],
    ["r", "Reject it", () => review.judge(review.selectedKey, "rejected")],
    ["u", "Put it back as it was found", () => review.reset(review.selectedKey)],
    ["i", "Start it at the playhead", () => review.trim(review.selectedKey, "start_s", player.time)],
    ["o", "End it at the playhead", () => review.trim(review.selectedKey, "end_s", player.time)],
    ["n", "Add a highlight at the playhead", parts.add.onclick],
    ["z", "Undo the last edit", parts.undo.onclick],
    ["+", "Zoom the timeline in", () => zoomBy(2)],
    ["-", "Zoom it out", () => zoomBy(1 / 2)],
    ["/", "Search the transcript", onTab(parts.transcriptTab, () => parts.search.focus())],
    ["b", "Build a reel", onTab(parts.publishTab, build)],
    ["d", "Download the latest reel", downloadLatest],
  ];
  const allowed = actions.filter(([key]) => may("review") || !EDITING_KEYS.includes(key));
  mountShortcuts(parts, allowed, signal);
}
