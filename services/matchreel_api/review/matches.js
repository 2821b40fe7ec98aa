import { api, isUnfinished, poll } from "./api.js";
import { drawList, element, show } from "./dom.js";
import { clock, counted, percent, size, words } from "./format.js";
import { mountTaste } from "./taste.js";
import { pairUp, submitMatch } from "./upload.js";

const PAGE = 20;
const WHEN = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const STAGES = {
  fetch: "Copying",
  prepare: "Reading",
  speech: "Finding speech",
  whisper: "Transcribing",
  fuse: "Choosing",
};

// It outlives the view, so that uploads go on, and still show, after a visit to a match.
const uploads = element("ul", { className: "jobs" });
addEventListener("beforeunload", (event) => uploads.querySelector("progress") && event.preventDefault());

export function showMatches(signal) {
  const parts = show("matches");
  const { drop, sport, choose, files, jobs, none, more } = parts;
  parts.uploads.replaceWith(uploads);
  mountTaste(parts, signal);

  let pages = 1;
  async function refresh() {
    const found = [];
    let cursor = "";
    for (let page = 0; page < pages && cursor !== null; page += 1) {
      const listed = await api("GET", `jobs?limit=${PAGE}${cursor && `&cursor=${cursor}`}`);
      found.push(...listed.data);
      cursor = listed.next_cursor;
    }
    drawList(
      jobs,
      found,
      ({ id, state, stage, percent }) => [id, state, stage, percent],
      (job) => jobRow(job, refresh),
    );
    none.hidden = found.length > 0;
    more.hidden = cursor === null;
  }
  more.onclick = () => {
    pages += 1;
    refresh();
  };

  const send = (chosen) =>
    pairUp([...chosen]).forEach((match) => sendMatch(match, sport.value).then(refresh));
  choose.onclick = () => files.click();
  files.onchange = () => {
    send(files.files);
    files.value = "";
  };
  drop.ondragover = () => drop.classList.add("over");
  drop.ondragleave = () => drop.classList.remove("over");
  drop.ondrop = (event) => {
    drop.ondragleave();
    send(event.dataTransfer.files);
  };
  return poll(signal, refresh);
}

async function sendMatch(match, sport) {
  const bar = element("progress", { value: 0 });
  const state = element("span", { className: "state processing" }, "Uploading");
  const detail = element("span", { className: "muted small" }, size(match.file.size));
  const row = element(
    "li",
    { className: "job" },
    element("span", { className: "name" }, match.file.name),
    detail,
    element("div", { className: "row" }, state),
    bar,
  );
  uploads.prepend(row);
  try {
    await submitMatch(match, sport, (share) => {
      bar.value = share;
      state.textContent = `Uploading ${percent(share)}`;
    });
    row.remove();
  } catch (error) {
    bar.remove();
    Object.assign(detail, { className: "problem small", textContent: error.message });
    state.replaceWith(element("button", { onclick: () => row.remove() }, "Dismiss"));
  }
}

function jobRow(job, refresh) {
  const ready = job.state === "succeeded";
  const action = isUnfinished(job) ? "cancel" : (job.state === "canceled" || job.error?.retryable) && "retry";
  const details = [
    words(job.options.sport.name ?? job.options.sport),
    ready && clock(job.duration_s),
    WHEN.format(new Date(job.created_at)),
  ];
  return element(
    "li",
    { className: "job" },
    element(
      ready ? "a" : "span",
      { className: "name", ...(ready && { href: `#/jobs/${job.id}` }) },
      job.filename,
    ),
    job.error
      ? element("span", { className: "problem small" }, job.error.message)
      : element("span", { className: "muted small" }, details.filter(Boolean).join(" · ")),
    element(
      "div",
      { className: "row" },
      element("span", { className: `state ${job.state}` }, stateOf(job)),
      action &&
        element(
          "button",
          { className: "quiet", onclick: () => api("POST", `jobs/${job.id}/${action}`).then(refresh) },
          words(action),
        ),
    ),
    job.state === "processing" && element("progress", { max: 100, value: job.percent }),
  );
}

function stateOf(job) {
  if (job.state === "succeeded") return counted(job.highlight_count, "highlight");
  return job.state === "processing"
    ? `${STAGES[job.stage] ?? "Analysing"} ${job.percent}%`
    : words(job.state);
}
