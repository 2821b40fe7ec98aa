import { element } from "./dom.js";
import { clock, words } from "./format.js";

const MARGIN_S = 15;

/** Two handles on a close-up of the selected highlight, and its event's name. */
export function mountTrim(
  { trim, handles, start, end, startShown, endShown, event, events },
  review,
  player,
) {
  const paint = () => {
    const span = start.max - start.min;
    handles.style.setProperty("--from", (start.value - start.min) / span);
    handles.style.setProperty("--length", Math.max(end.value - start.value, 0) / span);
    startShown.value = start.ariaValueText = clock(start.valueAsNumber, 1);
    endShown.value = end.ariaValueText = clock(end.valueAsNumber, 1);
  };

  let waiting = 0;
  for (const [handle, edge] of [
    [start, "start_s"],
    [end, "end_s"],
  ]) {
    handle.oninput = () => {
      paint();
      player.seek(handle.valueAsNumber);
    };
    handle.onchange = () => {
      waiting += 1;
      review.trim(review.selectedKey, edge, handle.valueAsNumber).finally(() => {
        waiting -= 1;
        draw();
      });
    };
  }
  // Leaving the field by a click on another card must still name the clip that was being edited.
  let named;
  event.onfocus = () => (named = review.selectedKey);
  event.onchange = () => review.name(named, event.value.trim().toLowerCase().replaceAll(" ", "_"));
  event.onkeydown = ({ key }) => (key === "Enter" || key === "Escape") && event.blur();

  function draw() {
    const clip = review.selected;
    trim.hidden = !clip;
    // A held arrow key runs ahead of the service, whose older answers must not pull the handle back.
    if (!clip || waiting) return;
    const range = {
      min: Math.max(Math.floor(clip.start_s - MARGIN_S), 0),
      max: Math.min(Math.ceil(clip.end_s + MARGIN_S), player.duration),
    };
    Object.assign(start, range, { value: clip.start_s });
    Object.assign(end, range, { value: clip.end_s });
    if (document.activeElement !== event) event.value = words(clip.event ?? "");
    const known = new Set(review.clips.map((each) => each.event).filter(Boolean));
    events.replaceChildren(...[...known].map((name) => element("option", { value: words(name) })));
    paint();
  }
  review.addEventListener("change", draw);
}
