// What a match is analysed with: its sport, line-up and feed.

import { api } from "./api.js";
import { answered, byId, element, fromTemplate, partsOf, write } from "./dom.js";
import { sportName } from "./format.js";

export const FACTS = ["players", "feed"];

let listed;
/** The service's sports, each with its `name` and `events`. */
export const sports = () => (listed ??= api("GET", "sports").then(({ data }) => data));

/** `chosen` is there at once, and the others when the service has named them. */
export async function offerSports(select, chosen) {
  const option = (value) => element("option", { value }, sportName(value));
  select.replaceChildren(option(chosen));
  const names = new Set(["general", ...(await sports()).map(({ name }) => name), select.value]);
  const { value } = select;
  select.replaceChildren(...Array.from(names, option));
  select.value = value;
}

/** Fills `place` with a field for each of FACTS, which takes pasted text or a file's. Returns the fields. */
export function mountFacts(place) {
  const parts = fromTemplate("facts");
  for (const kind of FACTS) {
    const picker = parts[`${kind}File`];
    parts[`${kind}Load`].onclick = () => picker.click();
    picker.onchange = async () => {
      parts[kind].value = await readText(picker.files[0]);
      picker.value = "";
    };
  }
  place.replaceChildren(parts.root);
  return parts;
}

/** Spreadsheets also save UTF-16 and Windows-1252, and a browser detects neither. */
export async function readText(file) {
  const bytes = new Uint8Array(await file.arrayBuffer());
  const text = new TextDecoder({ 0xff: "utf-16le", 0xfe: "utf-16be" }[bytes[0]] ?? "utf-8").decode(bytes);
  return text.includes("\uFFFD") ? new TextDecoder("windows-1252").decode(bytes) : text;
}

/**
 * Asks for a match's settings until `submit` takes them without throwing, or the editor gives up.
 * `kept` has a label for each thing that the match has already; `submit` also gets the names of those unticked.
 */
export async function askSettings({ name, text, settings, kept = {} }, submit) {
  const parts = partsOf(byId("settings"));
  const fields = mountFacts(parts.facts);
  write(parts.name, name);
  write(parts.text, text);
  write(parts.problem, "");
  offerSports(parts.sport, settings.sport);
  for (const kind of FACTS) fields[kind].value = settings[kind] ?? "";
  const boxes = Object.keys(kept).map((value) =>
    element("input", { type: "checkbox", checked: true, value }),
  );
  parts.kept.replaceChildren(
    ...boxes.map((box) => element("label", { className: "choice" }, box, kept[box.value])),
  );

  while (await answered(parts.root)) {
    const dropped = boxes.filter((box) => !box.checked).map((box) => box.value);
    try {
      return await submit({ sport: parts.sport.value, ...givenFacts(fields) }, dropped);
    } catch (error) {
      write(parts.problem, error.message);
    }
  }
}

export const givenFacts = (fields) =>
  Object.fromEntries(
    FACTS.filter((kind) => fields[kind].value.trim()).map((kind) => [kind, fields[kind].value]),
  );
