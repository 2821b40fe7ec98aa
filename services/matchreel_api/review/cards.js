import { api, finished, retryPause } from "./api.js";
import { assign, fromTemplate, keyedList, write } from "./dom.js";
import { capital, clamp, clock, counted, dotted, percent, signalReason, words } from "./format.js";

const SAID_BEFORE_PEAK_S = 3;
const TELLING_PART = 0.25;

/** Returns the function that fetches the cards' thumbnails. */
export function mountCards({ cards, tally }, review, player, transcript, signal) {
  function card({ key, detected }) {
    const parts = fromTemplate("card");
    const { root, poster, accept, reject, reset } = parts;
    const toggle = (verdict) => () =>
      review.judge(key, review.clip(key).verdict === verdict ? null : verdict);
    root.addEventListener("click", () => review.select(key), true);
    poster.onclick = () => player.play(review.clip(key).start_s, review.clip(key).end_s);
    accept.onclick = toggle("accepted");
    reject.onclick = toggle("rejected");
    reset.onclick = () => review.reset(key);
    accept.hidden = reject.hidden = !detected;
    if (!detected) Object.assign(reset, { textContent: "Remove", title: "" });
    write(parts.score, detected ? percent(detected.score) : "Added");
    write(parts.facts, detected && factsOf(detected));
    write(parts.reason, detected && reasonOf(detected));

    let drawn;
    function update(clip) {
      assign(root, {
        className: `card ${clip.verdict ?? ""} ${key === review.selectedKey ? "selected" : ""}`,
      });
      if (clip === drawn) return;
      const { name, verdict, start_s, end_s, event } = clip;
      const span = `${clock(start_s)} – ${clock(end_s)}`;
      const isNamedByEvent = name.toLowerCase() === words(event ?? "").toLowerCase();
      assign(parts.name, { textContent: name, title: name });
      write(parts.span, dotted(detected && `#${key}`, span, event && !isNamedByEvent && words(event)));
      write(parts.length, clock(Math.round(end_s - start_s)));
      if (start_s !== drawn?.start_s || end_s !== drawn?.end_s) write(parts.said, saidIn(clip, transcript));
      assign(poster, { ariaLabel: `Play ${name} at ${clock(start_s)}` });
      showPressed(accept, verdict === "accepted", "Accept");
      showPressed(reject, verdict === "rejected", "Reject");
      reset.disabled = !clip.isEdited;
      drawn = clip;
    }
    return { root, update, picture: parts.picture };
  }

  const drawCards = keyedList(cards, (clip) => clip.key, card);
  let rows, shownKey;
  review.addEventListener("change", () => {
    const { clips, selectedKey } = review;
    rows = drawCards(clips);
    // A card that was pressed is in view already, and must not move from under the pointer.
    const selected = rows.get(selectedKey)?.root;
    if (shownKey !== selectedKey && !selected?.matches(":hover"))
      selected?.scrollIntoView({ block: "nearest" });
    shownKey = selectedKey;
    const reviewed = clips.filter((clip) => clip.verdict || clip.isEdited).length;
    const none = "No highlights were found. Move the playhead to a moment and add it.";
    write(tally, clips.length ? `${counted(clips.length, "highlight")} · ${reviewed} reviewed` : none);
  });

  return async function loadThumbnails() {
    for (let failures = 1; ; failures += 1) {
      const render = await finished(await api("POST", `jobs/${review.jobId}/thumbnails`, { signal }), signal);
      const pictures = render.files.map((file) => showPicture(rows.get(file.highlight).picture, file.url));
      if ((await Promise.all(pictures)).every(Boolean)) return;
      await retryPause(failures, signal);
    }
  };
}

function showPressed(button, isPressed, verb) {
  assign(button, { ariaPressed: String(isPressed), textContent: isPressed ? `${verb}ed` : verb });
}

/** Settles as false if it did not load. */
function showPicture(picture, url) {
  if (!picture.hidden) return true;
  return new Promise((resolve) => {
    picture.onload = picture.onerror = ({ type }) => {
      picture.hidden = type === "error";
      resolve(!picture.hidden);
    };
    picture.src = url;
  });
}

function factsOf({ players, team, clock: matchClock, scoreline }) {
  return dotted(players?.join(", "), team, matchClock && `Clock\u00a0${matchClock}`, scoreline?.join("–"));
}

/** A stored result may have no reason, but it has each signal's part in the score. */
function reasonOf({ reason, evidence }) {
  const parts = Object.entries(evidence).sort(([, a], [, b]) => b - a);
  const telling = parts.filter(([, part]) => part > 0 && part >= TELLING_PART * parts[0][1]);
  const clauses = telling.map(([name]) => signalReason(name)).filter(Boolean);
  return reason ?? capital(clauses.slice(0, 2).join(", and "));
}

function saidIn({ detected, start_s, end_s }, { cues }) {
  const from = detected ? clamp(detected.peak_s - SAID_BEFORE_PEAK_S, start_s, end_s - 1) : start_s;
  const spoken = cues.filter((cue) => cue.end_s > from && cue.start_s < end_s);
  const said = spoken.map((cue) => cue.text).join(" ") || detected?.commentary;
  return said && `“${said}”`;
}
