import { api, follow } from "./api.js";
import { drawList, element } from "./dom.js";
import { clamp, clock, counted, percent, words } from "./format.js";

const SAID_BEFORE_PEAK_S = 3;

/** Returns the function that fetches the cards' thumbnails. */
export function mountCards({ cards, tally }, review, player, transcript, signal) {
  const thumbnails = new Map();
  const rows = new Map();

  function card(clip) {
    const title = words(clip.event ?? "highlight");
    const verdictButton = (className, label, pressed, act) =>
      element(
        "button",
        { className, ariaPressed: String(pressed), onclick: () => (pressed ? review.undo(clip.key) : act()) },
        label,
      );
    const verdicts = clip.number
      ? [
          verdictButton(
            "accept",
            clip.verdict === "accepted" ? "Accepted" : "Accept",
            clip.verdict === "accepted",
            () => review.accept(clip.key),
          ),
          verdictButton(
            "reject",
            clip.verdict === "rejected" ? "Rejected" : "Reject",
            clip.verdict === "rejected",
            () => review.reject(clip.key),
          ),
        ]
      : [element("button", { className: "reject", onclick: () => review.undo(clip.key) }, "Remove")];
    const parts = Object.entries(clip.evidence ?? {}).map(
      ([name, part]) => `${words(name)} ${percent(part)}`,
    );
    const from = clip.number
      ? clamp(clip.peak_s - SAID_BEFORE_PEAK_S, clip.start_s, clip.end_s - 1)
      : clip.start_s;
    const said = saidBetween(transcript, from, clip.end_s) || clip.commentary;
    const row = element(
      "li",
      { className: `card ${clip.verdict ?? ""}`, onclick: () => review.select(clip.key) },
      element(
        "button",
        {
          className: "poster",
          ariaLabel: `Play ${title} at ${clock(clip.start_s)}`,
          onclick: () => player.play(clip.start_s, clip.end_s),
        },
        thumbnails.get(clip.key),
        element("span", { className: "time" }, clock(Math.round(clip.end_s - clip.start_s))),
      ),
      element(
        "div",
        {},
        element(
          "header",
          {},
          element("h2", {}, title),
          element(
            "span",
            { className: "score", title: parts.join(", ") },
            clip.number ? percent(clip.score) : "Added",
          ),
        ),
        element(
          "p",
          { className: "muted small time" },
          `${clip.number ? `#${clip.number} · ` : ""}${clock(clip.start_s)} – ${clock(clip.end_s)}`,
        ),
        said && element("p", { className: "said", title: said }, `“${said}”`),
      ),
      element("div", { className: "verdicts" }, ...verdicts),
    );
    rows.set(clip.key, row);
    return row;
  }

  let shownKey = review.selectedKey;
  function draw() {
    const clips = review.clips;
    const focused = cards.contains(document.activeElement) && document.activeElement;
    drawList(cards, clips, (clip) => [clip, thumbnails.has(clip.key)], card);
    for (const [key, row] of rows) row.classList.toggle("selected", key === review.selectedKey);
    const selected = rows.get(review.selectedKey);
    if (focused && !focused.isConnected) selected?.querySelector(`.${focused.className}`)?.focus();
    if (shownKey !== review.selectedKey) selected?.scrollIntoView({ block: "nearest" });
    shownKey = review.selectedKey;
    const judged = clips.filter((clip) => clip.verdict).length;
    tally.textContent = clips.length
      ? `${counted(clips.length, "highlight")} · ${judged} reviewed`
      : "No highlights were found. Move the playhead to a moment and add it.";
  }

  async function loadThumbnails() {
    const made = await follow(signal, "renders", await api("POST", `jobs/${review.jobId}/thumbnails`));
    // Kept as elements, which outlast their links.
    for (const file of made.files) thumbnails.set(file.highlight, element("img", { src: file.url, alt: "" }));
    draw();
  }

  review.addEventListener("change", draw);
  return loadThumbnails;
}

function saidBetween(transcript, from, until) {
  return transcript.cues
    .filter((cue) => cue.end_s > from && cue.start_s < until)
    .map((cue) => cue.text)
    .join(" ");
}
