import { assign, element, keyedList } from "./dom.js";
import { clamp, clock, signalName } from "./format.js";

const COLUMN_PX = 1.5;
const TICK_PX = 64;
const TICKS_S = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14400, 28800];
const CLOSEST_VIEW_S = 30;
const MOST_ZOOM = 256;
const WHEEL_PX_PER_DOUBLING = 200;

/** The highlights over the score and the signals. Returns the function that multiplies its zoom. */
export function mountTimeline(parts, timeline, review, player) {
  const { labels, lanes, marks, curves, ruler, playhead } = parts;
  const placed = (node, from, length = 0) => {
    node.style.setProperty("--from", `${(100 * from) / player.duration}%`);
    node.style.setProperty("--length", `${(100 * length) / player.duration}%`);
    return node;
  };

  const score = agreeingScore(timeline, review.result.highlights);
  const names = ["Highlights", "Score", ...Object.keys(timeline.signals).map(signalName)];
  labels.append(...names.map((name) => element("div", {}, name)));
  new ResizeObserver(() => {
    const width = lanes.clientWidth;
    const signals = Object.values(timeline.signals).map((values) => curve(values, width));
    curves.replaceChildren(curve(score, width, timeline.threshold), ...signals);
    const step = TICKS_S.find((tick) => (tick / player.duration) * width >= TICK_PX) ?? TICKS_S.at(-1);
    const count = Math.ceil((player.duration * (1 - TICK_PX / 2 / width)) / step);
    const times = Array.from({ length: count }, (_, place) => place * step);
    ruler.replaceChildren(...times.map((time) => placed(element("span", {}, clock(time)), time)));
  }).observe(lanes);

  const seekTo = (event) => {
    const box = lanes.getBoundingClientRect();
    if (event.target.closest("button")) return;
    player.seek(((event.clientX - box.left) / box.width) * player.duration);
  };
  // A mouse scrubs. A finger's drag pans, and its tap seeks.
  lanes.onpointerdown = (event) => {
    if (event.pointerType !== "mouse" || event.button || event.target.closest("button")) return;
    lanes.setPointerCapture(event.pointerId);
    seekTo(event);
  };
  lanes.onpointermove = (event) => {
    if (lanes.hasPointerCapture(event.pointerId) && event.pointerType === "mouse") seekTo(event);
  };
  lanes.onclick = seekTo;
  player.addEventListener("time", () => placed(playhead, player.time));

  function mark({ key }) {
    const onclick = () => {
      review.select(key);
      player.play(review.clip(key).start_s, review.clip(key).end_s);
    };
    // The cards are the way for a keyboard.
    const root = element("button", { onclick, tabIndex: -1 });
    const update = ({ name, verdict, start_s, end_s }) => {
      const className = `${verdict ?? ""} ${key === review.selectedKey ? "selected" : ""}`;
      assign(placed(root, start_s, end_s - start_s), { className, title: `${name} at ${clock(start_s)}` });
    };
    return { root, update };
  }
  const drawMarks = keyedList(marks, (clip) => clip.key, mark);
  review.addEventListener("change", () => drawMarks(review.clips));
  return mountZoom(parts, player);
}

function mountZoom({ scroller, lanes, zoomIn, zoomOut }, player) {
  const most = clamp(player.duration / CLOSEST_VIEW_S, 1, MOST_ZOOM);
  const playheadX = () => (player.time / player.duration) * lanes.clientWidth - scroller.scrollLeft;
  const isInView = (x) => x >= 0 && x <= scroller.clientWidth;
  let zoom = 1;

  /** What is at `x` in the view stays there. */
  function zoomBy(factor, x = isInView(playheadX()) ? playheadX() : scroller.clientWidth / 2) {
    const share = (scroller.scrollLeft + x) / lanes.clientWidth;
    zoom = clamp(zoom * factor, 1, most);
    lanes.style.setProperty("--zoom", zoom);
    scroller.scrollLeft = share * lanes.clientWidth - x;
    zoomIn.disabled = zoom === most;
    zoomOut.disabled = zoom === 1;
  }
  zoomIn.onclick = () => zoomBy(2);
  zoomOut.onclick = () => zoomBy(1 / 2);
  scroller.onwheel = (event) => {
    if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY)) return;
    event.preventDefault();
    zoomBy(
      2 ** (-event.deltaY / WHEEL_PX_PER_DOUBLING),
      event.clientX - scroller.getBoundingClientRect().left,
    );
  };
  zoomBy(1);

  // The view follows a jump, and a playhead that runs out of it, but not one that the editor panned away from.
  let lastTime = 0;
  player.addEventListener("time", () => {
    const moved = player.time - lastTime;
    lastTime = player.time;
    if (zoom === 1 || isInView(playheadX())) return;
    const wasInView = isInView(playheadX() - (moved / player.duration) * lanes.clientWidth);
    if (wasInView || Math.abs(moved) > 1) scroller.scrollLeft += playheadX() - scroller.clientWidth / 4;
  });
  return zoomBy;
}

/** A stored timeline may hold each second's own chance, and a card the whole clip's. The card's is drawn. */
function agreeingScore({ score, step_s }, highlights) {
  const agreeing = [...score];
  for (const highlight of highlights) {
    const [from, until] = [Math.floor(highlight.start_s / step_s), Math.ceil(highlight.end_s / step_s)];
    const within = score.slice(from, until);
    const highest = Math.max(...within);
    if (highest > 0 && highest < highlight.score)
      within.forEach((value, place) => (agreeing[from + place] = (value * highlight.score) / highest));
  }
  return agreeing;
}

/** Each column shows its highest second, so that no peak of a long match is lost. */
function curve(values, width, threshold) {
  const count = Math.min(values.length, Math.ceil(width / COLUMN_PX));
  const edge = (column) => Math.floor((column * values.length) / count);
  const height = (value) => (1 - 0.92 * Math.min(value, 1)).toFixed(3);
  const points = Array.from(
    { length: count },
    (_, column) => `${column + 0.5},${height(Math.max(0, ...values.slice(edge(column), edge(column + 1))))}`,
  );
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
