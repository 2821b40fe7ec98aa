// What the service makes of a new match by itself, as soon as it is analysed.

import { offerBrands } from "./brands.js";
import { element } from "./dom.js";

const KEPT = "matchreel-outputs";
const OFFERED = {
  "Clips of the goals": { kind: "clips", events: ["goal"] },
  "A 60 s vertical reel": { kind: "reel", seconds: 60, shape: "9:16" },
  "A 3-minute reel": { kind: "reel", seconds: 180 },
  "YouTube chapters": { kind: "export", format: "youtube" },
};

/** Returns the function that gives those that are ticked, as a job's `outputs`. The ticks are remembered. */
export function mountOutputs({ wanted, outputs, outputBrand }, signal) {
  const kept = JSON.parse(localStorage.getItem(KEPT)) ?? [];
  const boxes = Object.keys(OFFERED).map((value) =>
    element("input", { type: "checkbox", value, checked: kept.includes(value) }),
  );
  const ticked = () => boxes.filter((box) => box.checked).map((box) => box.value);
  outputs.append(...boxes.map((box) => element("label", { className: "choice small" }, box, box.value)));
  outputs.onchange = () => localStorage.setItem(KEPT, JSON.stringify(ticked()));
  wanted.addEventListener("toggle", () => offerBrands(outputBrand, signal), { once: true });
  wanted.open = kept.length > 0;
  return () =>
    ticked()
      .map((name) => OFFERED[name])
      .map((output) => (output.format ? output : { ...output, brand_id: outputBrand.value || null }));
}
