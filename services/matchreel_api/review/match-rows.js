import { api, connection, isUnfinished } from "./api.js";
import { ask, assign, fromTemplate, onPress, write } from "./dom.js";
import { edits } from "./edits.js";
import {
  clock,
  counted,
  dotted,
  percent,
  sentence,
  size,
  sportName,
  stageName,
  when,
  words,
} from "./format.js";
import { askSettings } from "./settings.js";
import { bytesOf, uploads } from "./uploads.js";

const AWAY = "Waiting for the service";
const SUSPICIOUS_FAILURES = 6;

export function jobRow(first, refresh) {
  const { root, name, about, problem, state, progress, retry, rerun, cancel, remove } = fromTemplate("job");
  let job = first;
  const path = `jobs/${job.id}`;
  write(name, job.filename);
  onPress(retry, () => api("POST", `${path}/retry`).finally(refresh));
  onPress(cancel, () => api("POST", `${path}/cancel`).finally(refresh));
  onPress(rerun, () => askRerun(job).finally(refresh));
  onPress(remove, async () => {
    const text = "Its recording, highlights, edits and reels go with it. This cannot be undone.";
    if (!(await ask({ title: `Delete “${job.filename}”?`, text, yes: "Delete" }))) return;
    await api("DELETE", path);
    edits.discard([...edits.waiting, ...edits.refused].filter(({ jobId }) => jobId === job.id));
    refresh();
  });

  function update(now) {
    job = now;
    const isKnown = !isUnfinished(job) || !connection.trouble;
    const isLive = job.stage === "live";
    const place = `#/${isLive ? "live" : "jobs"}/${job.id}`;
    if ((isLive || job.state === "succeeded") && name.getAttribute("href") !== place) name.href = place;
    const length = job.duration_s && clock(job.duration_s);
    const given = [
      job.upload_ids.length > 1 && counted(job.upload_ids.length, "file"),
      job.captions_id && "captions",
      job.player_count && "line-up",
      job.feed_event_count && "feed",
    ];
    write(about, dotted(sportName(sportOf(job)), length, ...given, when(job.created_at)));
    write(problem, job.error && failureOf(job));
    assign(state, {
      className: `state ${isKnown ? job.state : ""}`,
      textContent: isKnown ? stateOf(job) : AWAY,
    });
    assign(progress, { hidden: job.state !== "processing" || !isKnown || isLive, value: job.percent });
    retry.hidden = !(job.state === "canceled" || job.error?.retryable);
    cancel.hidden = !isUnfinished(job) || isLive;
    rerun.hidden = remove.hidden = isUnfinished(job);
  }
  return { root, update };
}

const sportOf = ({ options }) => options.sport.name ?? options.sport;

function stateOf({ state, stage, percent, highlight_count }) {
  if (state === "succeeded") return counted(highlight_count, "highlight");
  if (state === "processing" && stage === "live") return "Live";
  return state === "processing" ? `${stageName(stage)} ${percent}%` : words(state);
}

/** What went wrong, and what an editor can do about it. */
function failureOf({ error, captions_id }) {
  const cause = sentence(error.message);
  if (error.stage === "live") return `The stream could not be followed. ${cause}`;
  if (error.retryable)
    return `The service failed, and your file is not at fault. ${cause} Retry goes on from there.`;
  if (error.code === "invalid_input" && captions_id)
    return `${cause} If the captions are at fault, run it again without them.`;
  return `This file could not be analysed. ${cause}`;
}

function askRerun(job) {
  const kept = {
    ...(job.captions_id && { captions_id: "Keep its captions" }),
    ...(job.player_count && { players: `Keep its line-up of ${counted(job.player_count, "player")}` }),
    ...(job.feed_event_count && { feed: `Keep its feed of ${counted(job.feed_event_count, "event")}` }),
  };
  const text = "It becomes a new match in the list, with no new upload. This one and its edits stay.";
  const question = { name: job.filename, text, settings: { sport: sportOf(job) }, kept };
  return askSettings(question, ({ sport, ...facts }, dropped) => {
    const body = {
      options: sport === sportOf(job) ? {} : { sport },
      model_id: "default",
      ...Object.fromEntries(dropped.map((field) => [field, null])),
      ...facts,
    };
    return api("POST", `jobs/${job.id}/rerun`, { body });
  });
}

export function uploadRow(upload, chooseFile) {
  const { root, name, about, problem, state, progress, choose, retry, cancel } = fromTemplate("upload");
  const title = namesOf(upload.record.files);
  write(name, title);
  choose.onclick = chooseFile;
  onPress(retry, () => {
    const { settings } = upload.record;
    return askSettings(
      { name: title, text: upload.problem, settings },
      (chosen) => void uploads.retry(upload, { outputs: settings.outputs, ...chosen }),
    );
  });
  onPress(cancel, async () => {
    const question = { title: `Give up uploading “${title}”?`, text: "What has been sent is deleted." };
    if (await ask({ ...question, yes: "Give up" })) uploads.cancel(upload);
  });

  function update({ record, phase, failures, problem: refusal }) {
    const share = percent(record.share);
    const isHeldUp = upload.running && phase !== "interrupted" && (connection.trouble || failures);
    const [className, textContent] = {
      sending: ["processing", `Uploading ${share}`],
      starting: ["processing", "Starting"],
      elsewhere: ["processing", `Uploading ${share} in another tab`],
      interrupted: ["waiting", `Stopped at ${share}`],
      failed: ["failed", "Failed"],
    }[phase];
    assign(
      state,
      isHeldUp
        ? { className: "state waiting", textContent: `Waiting at ${share}` }
        : { className: `state ${className}`, textContent },
    );
    write(
      about,
      dotted(
        sportName(record.settings.sport),
        size(bytesOf(record)),
        record.captions.length && `with ${namesOf(record.captions)}`,
      ),
    );
    write(problem, phase === "failed" ? refusal : adviceOn(upload));
    assign(progress, { hidden: phase === "failed", value: 100 * record.share });
    choose.hidden = phase !== "interrupted";
    retry.hidden = phase !== "failed";
  }
  return { root, update };
}

const namesOf = (files) =>
  files.length < 4 ? files.map(({ name }) => name).join(" + ") : `${files[0].name} + ${files.length - 1} more`;

function adviceOn({ record, phase, failures }) {
  const files = record.files.length + record.captions.length > 1 ? "files" : "file";
  if (phase === "interrupted") return `Choose the same ${files} again, and it goes on from there.`;
  if (phase !== "sending" || !failures) return "";
  // The service has just answered for storage, so the fault lies between this browser and storage.
  const hint = " If this lasts, ask whoever runs the service whether storage takes uploads from this site.";
  return `Storage is not taking the file. Trying again.${failures >= SUSPICIOUS_FAILURES ? hint : ""}`;
}
