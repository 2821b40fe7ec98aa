import { api, follow, isUnfinished } from "./api.js";
import { drawList, element, toast } from "./dom.js";
import { clock, counted, size, words } from "./format.js";

const SHOWN_KINDS = ["reel", "clips", "export"];

export function mountPublish({ reelForm, exportForm, clips, renders }, review, signal) {
  const known = new Map();
  const newestFirst = () => [...known.values()].sort((a, b) => (a.id < b.id ? 1 : -1));
  const draw = () => drawList(renders, newestFirst(), ({ id, state, percent }) => [id, state, percent], row);

  async function watch(render) {
    known.set(render.id, render);
    try {
      await follow(signal, "renders", render, (now) => known.has(now.id) && known.set(now.id, now) && draw());
    } catch (error) {
      if (known.has(render.id)) throw error;
    }
  }

  async function order(path, fields) {
    await review.saved;
    await watch(await api("POST", `jobs/${review.jobId}/${path}`, fields));
  }

  async function remove(render) {
    known.delete(render.id);
    draw();
    await api("DELETE", `renders/${render.id}`);
  }

  // Links expire, so each download asks for a fresh one.
  async function download(render, name) {
    const { files } = await api("GET", `renders/${render.id}`);
    element("a", { href: files.find((file) => file.name === name).url, download: name }).click();
  }

  function row(render) {
    const isReel = render.kind === "reel" && render.state === "succeeded";
    const downloads = render.files.map((file, place) =>
      element(
        "button",
        {
          className: isReel && !place ? "primary" : "",
          title: file.name,
          onclick: () => download(render, file.name),
        },
        `${isReel && !place ? "Download" : file.name} · ${size(file.size_bytes)}`,
      ),
    );
    return element(
      "li",
      { className: "render" },
      element(
        "header",
        {},
        element("strong", {}, words(render.kind)),
        element("span", { className: "muted small" }, about(render)),
        element(
          "button",
          { className: "quiet", onclick: () => remove(render) },
          isUnfinished(render) ? "Cancel" : "Delete",
        ),
      ),
      isUnfinished(render) && element("progress", { max: 100, value: render.percent }),
      render.error && element("p", { className: "problem small" }, render.error.message),
      downloads.length && element("div", { className: "row" }, ...downloads),
      isReel &&
        element("video", {
          src: render.files[0].url,
          controls: true,
          preload: "metadata",
          playsInline: true,
        }),
    );
  }

  const style = () => {
    const [shape, fit] = reelForm.elements.framing.value.split(" ");
    return { shape, fit, captions: reelForm.elements.captions.value };
  };
  reelForm.onsubmit = (event) => {
    event.preventDefault();
    order("reels", {
      seconds: reelForm.elements.seconds.valueAsNumber,
      order: reelForm.elements.order.value,
      ...style(),
    });
  };
  clips.onclick = () => order("clips", style());
  exportForm.onsubmit = (event) => {
    event.preventDefault();
    order("exports", { format: exportForm.elements.format.value });
  };
  api("GET", `jobs/${review.jobId}/renders?limit=100`).then(({ data }) =>
    data.filter(({ kind }) => SHOWN_KINDS.includes(kind)).forEach(watch),
  );

  return {
    build: () => reelForm.requestSubmit(),
    downloadLatest() {
      const reel = newestFirst().find(({ kind, state }) => kind === "reel" && state === "succeeded");
      return reel ? download(reel, reel.files[0].name) : toast("No reel is ready yet.");
    },
  };
}

function about({ kind, state, percent, cuts, options }) {
  if (state !== "succeeded") return state === "processing" ? `${percent}%` : words(state);
  if (kind === "export") return options.format.toUpperCase();
  const length = cuts.reduce((sum, cut) => sum + cut.end_s - cut.start_s, 0);
  return [
    clock(Math.round(length)),
    counted(cuts.length, kind === "reel" ? "cut" : "clip"),
    options.shape !== "source" && options.shape,
  ]
    .filter(Boolean)
    .join(" · ");
}
