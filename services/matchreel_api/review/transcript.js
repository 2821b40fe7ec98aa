import { api } from "./api.js";
import { answered, byId, element, onPress, partsOf, write } from "./dom.js";
import { clock, counted } from "./format.js";
import { searchIn } from "./search.js";

const READING_MS = 5000;

/** Returns the function that scrolls to the line at the playhead. */
export function mountTranscript({ search, found, lines, correct }, { cues }, player, jobId) {
  const rows = cues.map((cue) => {
    const text = element("span", {}, cue.text);
    const time = element("span", { className: "time" }, clock(cue.start_s));
    const button = element("button", { onclick: () => player.play(cue.start_s) }, time, text);
    return { cue, text, button, item: element("li", {}, button) };
  });
  for (const row of rows) lines.append(row.item);

  let find = searchIn(cues.map((cue) => cue.text));
  function filter() {
    const matches = find(search.value);
    rows.forEach(({ cue, text, item }, line) => {
      item.hidden = Boolean(matches) && !matches.has(line);
      if (!item.hidden && (matches || text.children.length))
        text.replaceChildren(...marked(cue.text, matches?.get(line) ?? []));
    });
    const count = matches ? `${counted(matches.size, "line")} found` : counted(rows.length, "line");
    write(found, rows.length ? count : "This match has no transcript.");
    if (matches) lines.scrollTop = 0;
    else follow();
  }
  search.oninput = filter;
  search.onkeydown = ({ key }) => {
    if (key === "Enter") rows.find((row) => !row.item.hidden)?.button.click();
    if (key === "Enter" || key === "Escape") search.blur();
  };

  let spoken;
  let readUntil = 0;
  function follow() {
    if (!spoken || search.value || Date.now() < readUntil) return;
    lines.scrollTop = spoken.item.offsetTop - lines.clientHeight / 3;
  }
  // The lines keep still for somebody who is scrolling or pressing them.
  for (const name of ["wheel", "touchmove", "pointerdown"])
    lines.addEventListener(name, () => (readUntil = Date.now() + READING_MS), { passive: true });
  player.addEventListener("time", () => {
    const now = rows.findLast(({ cue }) => cue.start_s <= player.time + 0.01);
    if (now === spoken) return;
    spoken?.button.classList.remove("spoken");
    now?.button.classList.add("spoken");
    spoken = now;
    follow();
  });
  correct.hidden = !rows.length;
  onPress(correct, async () => {
    const row = spoken ?? rows[0];
    if (!(await askCorrection(row.cue, rows.indexOf(row) + 1, jobId))) return;
    row.text.replaceChildren(row.cue.text);
    find = searchIn(cues.map((cue) => cue.text));
    filter();
  });
  filter();
  return follow;
}

/** True once the cue is changed, here and in the service. */
async function askCorrection(cue, number, jobId) {
  const { root, heading, text, problem } = partsOf(byId("correction"));
  write(heading, `The line at ${clock(cue.start_s)}`);
  write(problem, "");
  text.value = cue.text;
  while (await answered(root)) {
    try {
      const body = { cues: [{ number, text: text.value }] };
      cue.text = (await api("PATCH", `jobs/${jobId}/transcript`, { body })).cues[number - 1].text;
      return true;
    } catch (error) {
      write(problem, error.message);
    }
  }
  return false;
}

function marked(text, stretches) {
  let done = 0;
  const pieces = stretches.flatMap(([from, until]) => {
    const pair = [text.slice(done, from), element("mark", {}, text.slice(Math.max(from, done), until))];
    done = until;
    return pair;
  });
  return [...pieces, text.slice(done)];
}
