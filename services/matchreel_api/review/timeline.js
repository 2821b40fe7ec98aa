import { drawList, element } from "./dom.js";
import { clock, words } from "./format.js";

const COLUMNS = 700;
const TICKS_S = [5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14400];
const SIGNAL_NAMES = { yamnet: "Crowd", audio_cnn: "Sound", video_cnn: "Picture", zero_shot: "Words" };

export function mountTimeline({ labels, lanes, marks, curves, ruler, playhead }, timeline, review, player) {
  const share = (time) => `${(100 * time) / player.duration}%`;
  const placed = (node, from, length = 0) => {
    node.style.setProperty("--from", share(from));
    node.style.setProperty("--length", share(length));
    return node;
  };

  const signals = Object.entries(timeline.signals);
  const names = ["Highlights", "Score", ...signals.map(([name]) => SIGNAL_NAMES[name] ?? words(name))];
  labels.append(...names.map((name) => element("div", {}, name)));
  curves.append(curve(timeline.score, timeline.threshold), ...signals.map(([, values]) => curve(values)));
  const tick = TICKS_S.find((step) => player.duration / step <= 10) ?? TICKS_S.at(-1);
  for (let time = 0; time < 0.97 * player.duration; time += tick)
    ruler.append(placed(element("span", {}, clock(time)), time));

  const seekTo = (event) => {
    const box = lanes.getBoundingClientRect();
    player.seek(((event.clientX - box.left) / box.width) * player.duration);
  };
  lanes.onpointerdown = (event) => {
    if (event.target.closest("button")) return;
    lanes.setPointerCapture(event.pointerId);
    seekTo(event);
  };
  lanes.onpointermove = (event) => lanes.hasPointerCapture(event.pointerId) && seekTo(event);
  player.addEventListener("time", () => placed(playhead, player.time));

  const classOf = (clip) => `${clip.verdict ?? ""} ${clip.key === review.selectedKey ? "selected" : ""}`;
  const mark = (clip) => {
    const title = `${words(clip.event ?? "highlight")} at ${clock(clip.start_s)}`;
    const onclick = () => {
      review.select(clip.key);
      player.play(clip.start_s, clip.end_s);
    };
    // The cards are the way for a keyboard.
    return placed(
      element("button", { className: classOf(clip), title, onclick, tabIndex: -1 }),
      clip.start_s,
      clip.end_s - clip.start_s,
    );
  };
  review.addEventListener("change", () =>
    drawList(marks, review.clips, (clip) => [clip, classOf(clip)], mark),
  );
}

/** Each column shows its highest second, so that no peak of a long match is lost. */
function curve(values, threshold) {
  const count = Math.min(values.length, COLUMNS);
  const peaks = Array.from({ length: count }, (_, column) =>
    Math.max(
      0,
      ...values.slice(
        Math.floor((column * values.length) / count),
        Math.floor(((column + 1) * values.length) / count),
      ),
    ),
  );
  const height = (value) => (1 - 0.92 * Math.min(value, 1)).toFixed(3);
  const points = peaks.map((peak, column) => `${column + 0.5},${height(peak)}`);
  const picture = shape("svg", {
    viewBox: `0 0 ${count || 1} 1`,
    preserveAspectRatio: "none",
    "aria-hidden": "true",
  });
  picture.append(shape("polygon", { points: ["0,1", ...points, `${count},1`].join(" ") }));
  if (threshold)
    picture.append(shape("line", { x1: 0, x2: count, y1: height(threshold), y2: height(threshold) }));
  return picture;
}

function shape(tag, attributes) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}
