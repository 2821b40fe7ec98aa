import { api, connection, isUnfinished, watch } from "./api.js";
import { searchAddress } from "./archive.js";
import { keyedList, show, write } from "./dom.js";
import { mountFollow } from "./live.js";
import { jobRow, uploadRow } from "./match-rows.js";
import { mountOutputs } from "./outputs.js";
import { pairUp } from "./pairing.js";
import { FACTS, givenFacts, mountFacts, offerSports, readText } from "./settings.js";
import { mountTaste } from "./taste.js";
import { uploads } from "./uploads.js";
import { mountUsage } from "./usage.js";

const PAGE = 20;
const SPORT = "matchreel-sport";

export function showMatches(signal) {
  const parts = show("matches");
  parts.ask.onsubmit = (event) => {
    event.preventDefault();
    location.hash = searchAddress(parts.ask);
  };
  mountDrop(parts, signal);
  mountJobs(parts, signal);
  mountTaste(parts, signal);
  mountUsage(parts, signal);
}

function mountDrop(parts, signal) {
  const { drop, sport, oneMatch, choose, files, facts, problem, sending } = parts;
  const fields = mountFacts(facts);
  offerSports(sport, localStorage.getItem(SPORT) ?? "general");
  sport.onchange = () => localStorage.setItem(SPORT, sport.value);
  const outputs = mountOutputs(parts, signal);
  const chosenSettings = () => ({ sport: sport.value, outputs: outputs(), ...givenFacts(fields) });
  mountFollow(parts, chosenSettings);

  async function send(chosen) {
    const problems = [];
    try {
      for (const match of pairUp(chosen, oneMatch.checked)) {
        const settings = chosenSettings();
        for (const kind of FACTS) if (match[kind]) settings[kind] = await readText(match[kind]);
        try {
          uploads.add(match, settings);
        } catch (error) {
          problems.push(error.message);
        }
      }
    } catch (error) {
      problems.push(error.message);
    }
    write(problem, problems.join(" "));
    // The next match has other players.
    if (problems.length) return;
    for (const kind of FACTS) fields[kind].value = "";
    oneMatch.checked = false;
  }
  choose.onclick = () => files.click();
  files.onchange = () => {
    send([...files.files]);
    files.value = "";
  };
  drop.ondragover = () => drop.classList.add("over");
  drop.ondragleave = () => drop.classList.remove("over");
  drop.ondrop = (event) => {
    drop.ondragleave();
    send([...event.dataTransfer.files]);
  };

  const drawRows = keyedList(
    sending,
    ({ record }) => record.id,
    (upload) => uploadRow(upload, choose.onclick),
  );
  const draw = () => drawRows(uploads.all);
  uploads.addEventListener("change", draw, { signal });
  connection.addEventListener("trouble", draw, { signal });
  draw();
}

function mountJobs({ search, jobs, none, more }, signal) {
  let pages = 1;
  let shown = [];

  async function load() {
    const words = search.value.trim();
    const found = [];
    let cursor;
    for (let page = 0; page < pages && cursor !== null; page += 1) {
      const query = new URLSearchParams({
        limit: PAGE,
        ...(words && { search: words }),
        ...(cursor && { cursor }),
      });
      const listed = await api("GET", `jobs?${query}`, { signal });
      found.push(...listed.data);
      cursor = listed.next_cursor;
    }
    return { found, words, hasMore: cursor !== null };
  }

  const drawRows = keyedList(
    jobs,
    (job) => job.id,
    (job) => jobRow(job, refresh),
  );
  const refresh = watch(signal, load, ({ found, words, hasMore }) => {
    drawRows((shown = found));
    write(none, !found.length && (words ? `No match has “${words}” in its name.` : "No matches yet."));
    more.hidden = !hasMore;
    return found.some(isUnfinished);
  });
  search.oninput = () => {
    pages = 1;
    refresh();
  };
  more.onclick = () => {
    pages += 1;
    refresh();
  };
  uploads.addEventListener("done", refresh, { signal });
  connection.addEventListener("trouble", () => drawRows(shown), { signal });
}
