import { assign, element, keyedList } from "./dom.js";
import { clamp, clock, words } from "./format.js";
import { SHORTEST_S } from "./review.js";

const MARGIN_S = 15;

/** Two handles on a close-up of the selected highlight, and the fields for its event and title. */
export function mountTrim(parts, review, player, signal) {
  const { trim, rename, event, events, title } = parts;
  const drawHandles = mountHandles(parts, review, player);
  const fields = [
    mountField(event, "event", (clip) => words(clip.event ?? ""), review, signal),
    mountField(title, "title", (clip) => clip.name, review, signal),
  ];
  const drawEvents = keyedList(events, String, (value) => ({ root: element("option", { value }) }));
  rename.onclick = () => (rename.ariaExpanded = String(trim.classList.toggle("naming")));

  review.addEventListener("change", () => {
    trim.hidden = !review.selected;
    if (!review.selected) return;
    for (const draw of [drawHandles, ...fields]) draw();
    drawEvents([...new Set(review.clips.filter((clip) => clip.event).map((clip) => words(clip.event)))]);
  });
}

function mountHandles({ handles, start, end, startShown, endShown }, review, player) {
  /** The key of the clip whose handle is on the move, and whether a held arrow key moves it. */
  let movedKey, isKeyDown;

  function paint() {
    const span = start.max - start.min;
    handles.style.setProperty("--from", (start.value - start.min) / span);
    handles.style.setProperty("--length", (end.value - start.value) / span);
    startShown.value = start.ariaValueText = clock(start.valueAsNumber, 1);
    endShown.value = end.ariaValueText = clock(end.valueAsNumber, 1);
  }

  function draw() {
    if (movedKey) return;
    const { start_s, end_s } = review.selected;
    const min = Math.max(Math.floor(start_s - MARGIN_S), 0);
    const max = Math.min(Math.ceil(end_s + MARGIN_S), player.duration);
    Object.assign(start, { min, max, value: start_s });
    Object.assign(end, { min, max, value: end_s });
    paint();
  }

  for (const [edge, handle] of Object.entries({ start_s: start, end_s: end })) {
    const letGo = () => {
      const key = movedKey;
      movedKey = isKeyDown = undefined;
      try {
        if (key) review.trim(key, edge, handle.valueAsNumber);
      } finally {
        if (review.selected) draw();
      }
    };
    handle.oninput = () => {
      const clip = review.clip((movedKey ??= review.selectedKey));
      const least = handle === end ? Math.ceil(10 * (clip.start_s + SHORTEST_S)) / 10 : 0;
      const most = handle === start ? Math.floor(10 * (clip.end_s - SHORTEST_S)) / 10 : Infinity;
      handle.value = clamp(handle.valueAsNumber, least, most);
      paint();
      player.seek(handle.valueAsNumber);
    };
    handle.onkeydown = ({ key }) => {
      isKeyDown ||= key.startsWith("Arrow");
    };
    handle.onchange = () => {
      if (!isKeyDown) letGo();
    };
    handle.onkeyup = handle.onblur = letGo;
    // After a drag, the arrow keys are the player's again.
    handle.onpointerup = () => setTimeout(() => handle.blur());
  }
  return draw;
}

/** What is typed belongs to the clip that was selected at the first key. Leaving saves it; Escape does not. */
function mountField(input, field, textOf, review, signal) {
  let typedKey;
  const draw = () => {
    if (typedKey && typedKey !== review.selectedKey) input.blur();
    if (!typedKey && review.selected) assign(input, { value: textOf(review.selected) });
  };
  const save = () => {
    const clip = review.clip(typedKey);
    const text = input.value.replace(/\s+/g, " ").trim();
    typedKey = undefined;
    const isUsual = field === "title" && text === clip?.usualName;
    if (clip) review.change(clip.key, { [field]: isUsual ? null : text || null });
    draw();
  };
  input.oninput = () => (typedKey ??= review.selectedKey);
  input.onblur = save;
  input.onkeydown = ({ key, isComposing }) => {
    if (isComposing || (key !== "Enter" && key !== "Escape")) return;
    if (key === "Escape") typedKey = undefined;
    input.blur();
  };
  addEventListener("pagehide", save, { signal });
  signal.addEventListener("abort", save);
  return draw;
}
