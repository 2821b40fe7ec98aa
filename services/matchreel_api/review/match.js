import { api } from "./api.js";
import { mountCards } from "./cards.js";
import { element, show } from "./dom.js";
import { Player } from "./player.js";
import { mountPublish } from "./publish.js";
import { Review } from "./review.js";
import { mountShortcuts } from "./shortcuts.js";
import { mountTimeline } from "./timeline.js";
import { mountTranscript } from "./transcript.js";
import { mountTrim } from "./trim.js";
import { isTranscript } from "./upload.js";

const SKIP_S = 5;

export async function showMatch(jobId, signal) {
  const paths = ["", "/highlights", "/timeline", "/transcript", "/feedback"];
  const [job, result, timeline, transcript, feedback] = await Promise.all(
    paths.map((path) => api("GET", `jobs/${jobId}${path}`)),
  );
  if (signal.aborted) return;
  const parts = show("match", job.filename);
  const review = new Review(jobId, result, feedback.data);
  const player = new Player(parts, result.duration_s);

  const missing = Object.entries(result.signals).filter(([, { status }]) => status === "missing");
  const warnings = [
    ...result.warnings,
    ...missing.map(([name, { reason }]) => `The ${name} signal is missing: ${reason}`),
  ];
  parts.warnings.append(...warnings.map((warning) => element("li", {}, warning)));
  mountTabs(parts.tabs);
  const loadThumbnails = mountCards(parts, review, player, transcript, signal);
  mountTimeline(parts, timeline, review, player);
  mountTrim(parts, review, player);
  mountTranscript(parts, transcript, player);
  const publish = mountPublish(parts, review, signal);

  const onTab = (tab, action) => () => {
    tab.click();
    action();
  };
  const step = (by) =>
    onTab(parts.highlightsTab, () => {
      review.step(by);
      if (review.selected) player.seek(review.selected.start_s);
    });
  parts.add.onclick = onTab(parts.highlightsTab, () => review.add(player.time));
  const actions = [
    [" ", "Play or pause", () => player.toggle()],
    ["ArrowLeft", `Back ${SKIP_S} seconds`, () => player.seek(player.time - SKIP_S)],
    ["ArrowRight", `Forward ${SKIP_S} seconds`, () => player.seek(player.time + SKIP_S)],
    ["j", "Next highlight", step(1)],
    ["k", "Previous highlight", step(-1)],
    [
      "p",
      "Play the highlight",
      () => review.selected && player.play(review.selected.start_s, review.selected.end_s),
    ],
    ["a", "Accept it", () => review.accept(review.selectedKey)],
    ["r", "Reject it", () => review.reject(review.selectedKey)],
    ["u", "Undo its verdict and trim", () => review.undo(review.selectedKey)],
    ["i", "Start it at the playhead", () => review.trim(review.selectedKey, "start_s", player.time)],
    ["o", "End it at the playhead", () => review.trim(review.selectedKey, "end_s", player.time)],
    ["n", "Add a highlight at the playhead", parts.add.onclick],
    ["/", "Search the transcript", onTab(parts.transcriptTab, () => parts.search.focus())],
    ["b", "Build a reel", onTab(parts.publishTab, publish.build)],
    ["d", "Download the latest reel", publish.downloadLatest],
  ];
  mountShortcuts(parts, actions, signal);

  review.select(review.selectedKey);
  player.seek(review.selected?.start_s ?? 0);
  if (isTranscript(job.filename)) {
    parts.notice.textContent = "A transcript has no sound or picture to play.";
  } else {
    // A preview can take minutes, and the thumbnails should not wait behind it.
    loadThumbnails();
    player.load(jobId, signal);
  }
}

function mountTabs(list) {
  const tabs = [...list.children];
  for (const chosen of tabs) {
    chosen.onclick = () => {
      for (const tab of tabs) {
        tab.ariaSelected = String(tab === chosen);
        document.getElementById(tab.getAttribute("aria-controls")).hidden = tab !== chosen;
      }
    };
  }
  tabs[0].click();
}
