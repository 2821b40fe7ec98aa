// Search across all of a tenant's matches. What is asked lies in the address, so it can be kept and shared.

import { api } from "./api.js";
import { assign, element, fromTemplate, keyedList, onPress, show, write } from "./dom.js";
import { clock, dotted, sportName, when, words } from "./format.js";
import { mountPicks } from "./picks.js";
import { Preview } from "./player.js";
import { searchIn } from "./search.js";
import { sports } from "./settings.js";

const PAGE = 15;
const KINDS = { highlight: "Highlights", speech: "Commentary" };
const ONLY_OF_HIGHLIGHTS = ["player", "team", "event"];
// A sentence is cut from its play, so it is shown and clipped with this much around it.
const LEAD_S = 5;
const TAIL_S = 3;
const DAY_MS = 86_400_000;

export const searchAddress = (form) =>
  `#/search?${new URLSearchParams([...new FormData(form)].filter(([, value]) => value.trim()))}`;

export function showArchive(firstQuery, signal) {
  const parts = show("archive", "Search");
  const { form, filters, groups } = parts;
  const actions = { play: mountPlayer(parts, signal), offerPick: mountPicks(parts, signal) };
  let search = new AbortController();

  function run(asked) {
    search.abort();
    search = new AbortController();
    const query = apiQuery(asked);
    const hasSpeech = query.has("q") && !ONLY_OF_HIGHLIGHTS.some((name) => query.has(name));
    const kinds = hasSpeech ? Object.keys(KINDS) : ["highlight"];
    const until = AbortSignal.any([signal, search.signal]);
    groups.replaceChildren(...kinds.map((kind) => resultGroup(kind, query, actions, until)));
  }
  form.onsubmit = (event) => {
    event.preventDefault();
    // This sends no "hashchange", so what is playing goes on.
    history.pushState(null, "", searchAddress(form));
    run(new URLSearchParams(location.hash.split("?")[1]));
  };
  offerChoices(parts, firstQuery.get("sport"), signal);
  for (const [name, value] of firstQuery) if (form.elements[name]) form.elements[name].value = value;
  filters.open = [...firstQuery.keys()].some((name) => name !== "q");
  form.elements.q.focus();
  run(firstQuery);
}

async function offerChoices({ form, events }, chosen, signal) {
  const option = (value, text) => element("option", { value }, text);
  if (chosen) form.elements.sport.append(option(chosen, sportName(chosen)));
  const all = await sports();
  if (signal.aborted) return;
  const others = all.filter(({ name }) => name !== chosen);
  form.elements.sport.append(...others.map(({ name }) => option(name, name === "general" ? "Other" : sportName(name))));
  events.append(...Array.from(new Set(all.flatMap((sport) => sport.events)), (name) => option(words(name))));
}

/** The form's days are the editor's own, and include the last. */
function apiQuery(asked) {
  const query = new URLSearchParams([...asked].filter(([name]) => name !== "from" && name !== "to"));
  for (const [name, filter, later] of [
    ["from", "created_after", 0],
    ["to", "created_before", DAY_MS],
  ]) {
    const time = new Date(`${asked.get(name)}T00:00`).getTime();
    if (time) query.set(filter, new Date(time + later).toISOString());
  }
  return query;
}

function resultGroup(kind, query, actions, signal) {
  const { root, heading, list, note, more } = fromTemplate("results");
  const found = [];
  let cursor, spellings;
  const draw = keyedList(
    list,
    (result) => result,
    (result) => resultRow(result, spellings, actions, signal),
  );
  async function load() {
    const page = new URLSearchParams([...query, ...Object.entries({ kind, limit: PAGE, ...(cursor && { cursor }) })]);
    try {
      const answer = await api("GET", `search?${page}`, { signal });
      ({ next_cursor: cursor, spellings } = answer);
      found.push(...answer.data);
    } catch (error) {
      return assign(note, { className: "problem", textContent: error.message, hidden: false });
    }
    draw(found);
    write(note, !found.length && "Nothing found.");
    more.hidden = !cursor;
  }
  write(heading, KINDS[kind]);
  onPress(more, load);
  load();
  return root;
}

function resultRow(result, spellings, { play, offerPick }, signal) {
  const { root, pick, name, facts, said, open } = fromTemplate("result");
  const isSpeech = result.kind === "speech";
  const moment = {
    ...result,
    start_s: Math.max(0, result.start_s - (isSpeech ? LEAD_S : 0)),
    end_s: result.end_s + (isSpeech ? TAIL_S : 0),
    name: isSpeech ? result.text : (result.title ?? words(result.event ?? "highlight")),
  };
  const [title, text] = [moment.name, result.text].map((each) => marked(each, spellings));
  name.append(...title);
  said.append(...text);
  said.hidden = isSpeech || !result.text;
  const players = result.players.join(", ");
  const score = result.scoreline?.join("–");
  write(facts, dotted(result.clock, score, players, result.team, when(result.created_at)));
  write(open, `${result.filename} at ${clock(result.start_s)}`);
  open.href = `#/jobs/${result.job_id}?at=${moment.start_s}`;
  name.onclick = () => {
    document.querySelector(".result[aria-current]")?.removeAttribute("aria-current");
    root.ariaCurrent = "true";
    play(moment);
  };
  offerPick(pick, moment, signal);
  return { root };
}

/** The text, with each whole word that was sought in a <mark>. */
function marked(text, spellings) {
  const sought = Object.values(spellings).flat();
  return text.split(/([\p{L}\p{N}\p{M}]+)/u).map((word) => {
    const find = searchIn([word]);
    const isWhole = ([[from, until]]) => until - from === word.length;
    return sought.some((each) => find(each)?.values().some(isWhole)) ? element("mark", {}, word) : word;
  });
}

/** Returns the function that plays a moment. */
function mountPlayer(parts, signal) {
  let playing;
  return async ({ job_id, filename, start_s, end_s }) => {
    if (playing?.jobId !== job_id || playing.hasFailed) {
      playing?.left.abort();
      // Each match gets a video of its own, so that nothing of the last one can still move it.
      const screen = fromTemplate("screen");
      parts.screen.replaceChildren(screen.root);
      const [player, left] = [new Preview(screen), new AbortController()];
      const loaded = player.load(job_id, filename, AbortSignal.any([signal, left.signal]));
      playing = { jobId: job_id, player, left, loaded };
    }
    const own = playing;
    parts.screen.scrollIntoView({ block: "nearest" });
    await own.loaded.catch((error) => {
      own.hasFailed = true;
      own.player.say(error.message);
    });
    if (!own.left.signal.aborted) own.player.play(start_s, end_s);
  };
}
