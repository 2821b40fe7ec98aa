import { element } from "./dom.js";
import { clock, counted } from "./format.js";

// Accents and letter case do not count in a search. Each character stays one, so that places carry over.
const plain = (text) => text.replace(/./gs, (character) => character.normalize("NFD").toLowerCase()[0]);

export function mountTranscript({ search, found, lines }, { cues }, player) {
  const rows = cues.map((cue) => {
    const text = element("span", {}, cue.text);
    const button = element(
      "button",
      { onclick: () => player.play(cue.start_s) },
      element("span", { className: "time" }, clock(cue.start_s)),
      text,
    );
    return { cue, text, button, item: element("li", {}, button), searched: plain(cue.text) };
  });
  for (const row of rows) lines.append(row.item);

  function filter() {
    const wanted = plain(search.value.trim());
    for (const { cue, text, item, searched } of rows) {
      const at = searched.indexOf(wanted);
      const until = at + wanted.length;
      item.hidden = at < 0;
      if (at >= 0)
        text.replaceChildren(
          cue.text.slice(0, at),
          wanted && element("mark", {}, cue.text.slice(at, until)),
          cue.text.slice(until),
        );
    }
    const count = counted(rows.filter((row) => !row.item.hidden).length, "line");
    found.textContent = rows.length ? `${count}${wanted ? " found" : ""}` : "This match has no transcript.";
  }
  search.oninput = filter;
  search.onkeydown = ({ key }) => {
    if (key === "Enter") rows.find((row) => !row.item.hidden)?.button.click();
    if (key === "Enter" || key === "Escape") search.blur();
  };
  filter();

  let spoken;
  player.addEventListener("time", () => {
    spoken?.button.classList.remove("spoken");
    spoken = rows.find(({ cue }) => cue.start_s <= player.time && player.time < cue.end_s);
    spoken?.button.classList.add("spoken");
  });
}
