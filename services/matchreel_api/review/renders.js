import { freshLink, isUnfinished } from "./api.js";
import { ask, assign, download, element, fromTemplate, onPress, write } from "./dom.js";
import { clock, counted, dotted, sentence, size, when, words } from "./format.js";
import { Playback } from "./playback.js";

export const FORMATS = {
  xml: "XML for Premiere, Resolve",
  edl: "CMX 3600 EDL",
  otio: "OpenTimelineIO",
  youtube: "YouTube chapters",
  vtt: "WebVTT chapters",
  csv: "CSV",
};
const FILE_KINDS = { mp4: "Video", m4a: "Sound", jpg: "Picture", vtt: "Captions", srt: "Captions" };
const CAPTIONS = { file: "captions in a file", burn: "captions burned in" };

export const downloadFile = async (render, file) =>
  download(await freshLink(render, file.name), file.download_name);

/** The row of a reel, a set of clips or an export. */
export function renderRow(first, actions, signal) {
  const parts = fromTemplate("render");
  const { root, remove, progress } = parts;
  const gone = new AbortController();
  let render = first;
  let isFilled = false;

  onPress(remove, async () => {
    const question = { title: `Delete “${nameOf(render)}”?`, text: "Its files go with it.", yes: "Delete" };
    if (render.state === "succeeded" && !(await ask(question))) return;
    await actions.remove(render);
    gone.abort();
  });
  signal.addEventListener("abort", () => gone.abort());

  function update(now) {
    render = now;
    write(parts.name, nameOf(render));
    write(parts.about, aboutOf(render, actions.find));
    write(parts.problem, render.error && sentence(render.error.message));
    write(remove, isUnfinished(render) ? "Cancel" : render.error ? "Dismiss" : "Delete");
    assign(progress, { hidden: !isUnfinished(render), value: render.percent ?? 0 });
    parts.outdated.hidden = !render.outdated;
    if (render.state !== "succeeded" || isFilled) return;
    isFilled = true;
    if (render.kind === "reel") fillReel(parts, render, actions, gone.signal);
    else if (render.kind === "clips") parts.files.append(...clipLines(render));
    else
      parts.files.append(
        line(render.files[0].download_name, fileButton(render, render.files[0], "Download")),
      );
  }
  return { root, update };
}

// The end of its id is in its files' names too.
function nameOf({ id, kind, unsent, job_ids, options }) {
  const name = kind === "reel" && (job_ids?.length || options.matches) ? "Round-up" : words(kind);
  return unsent ? name : `${name} ${id.slice(-4)}`;
}

function aboutOf({ kind, state, percent, cuts, options, unsent, created_at }, find) {
  const length = (cuts ?? []).reduce((sum, cut) => sum + cut.end_s - cut.start_s, 0);
  const made =
    cuts?.length && dotted(clock(Math.round(length)), counted(cuts.length, kind === "reel" ? "cut" : "clip"));
  const reel = find(options.reel_id);
  return dotted(
    state === "queued" && (unsent ? "Ordering…" : "Queued"),
    state === "processing" && `${percent}%`,
    kind === "export"
      ? FORMATS[options.format]
      : made || (options.seconds && `up to ${clock(options.seconds)}`),
    options.reel_id && `of ${reel ? nameOf(reel) : "a deleted reel"}`,
    options.order === "best" && "best first",
    options.shape !== "source" && options.shape,
    CAPTIONS[options.captions],
    options.brand_id && "branded",
    ...["events", "players", "teams"].map((filter) => options[filter]?.join(", ")),
    created_at && when(created_at),
  );
}

function fillReel({ files, video, notice, reelExport, format, exportReel }, reel, actions, signal) {
  const [film, ...others] = reel.files;
  const main = Object.assign(fileButton(reel, film, "Download"), { className: "primary" });
  files.append(line(film.download_name, main, ...others.map((file) => fileButton(reel, file))));
  format.append(...Object.entries(FORMATS).map(([value, name]) => element("option", { value }, name)));
  exportReel.onclick = () => actions.exportReel(reel, format.value);
  video.hidden = reelExport.hidden = false;
  const playback = new Playback(video);
  playback.addEventListener("state", () => write(notice, playback.notice));
  playback.open(film.url, () => freshLink(reel, film.name, signal), signal);
}

/** A clip's files share their name but for its ending, and come in the order of the cuts. */
function clipLines(render) {
  const groups = Map.groupBy(render.files, ({ name }) => name.replace(/\.\w+$/, ""));
  return [...groups.values()].map((files, place) => {
    const { start_s, title, event } = render.cuts[place];
    const name = `${clock(start_s)} ${title ?? words(event ?? "highlight")}`;
    return line(name, ...files.map((file) => fileButton(render, file)));
  });
}

const line = (name, ...buttons) =>
  element(
    "li",
    {},
    element("span", { className: "small" }, name),
    element("div", { className: "row" }, ...buttons),
  );

function fileButton(render, file, label = FILE_KINDS[file.name.split(".").at(-1)] ?? "Download") {
  const button = element("button", { title: file.download_name }, dotted(label, size(file.size_bytes)));
  onPress(button, () => downloadFile(render, file));
  return button;
}
