import { api, randomId, watch } from "./api.js";
import { edits } from "./edits.js";
import { clamp, clock, words } from "./format.js";

export const SHORTEST_S = 1;
const LONGEST_S = 600;
const ADDED_LEAD_S = 10;
const ADDED_TAIL_S = 5;
const MOST_UNDONE = 200;
const FIELDS = { verdict: "verdict", start_s: "start", end_s: "end", event: "event", title: "title" };

const eventKey = (event) => (event ?? "").toLowerCase().replace(/[\s_-]+/g, "_");
const isSame = (field, a, b) => (field === "event" ? words(a ?? "") === words(b ?? "") : a === b);
const picked = (clip, fields) => Object.fromEntries(fields.map((field) => [field, clip[field]]));
const differing = (clip, fields) =>
  Object.keys(fields).filter((name) => !isSame(name, clip[name], fields[name]));
const asDetected = ({ start_s, end_s, event }) => ({ start_s, end_s, event, title: null, verdict: null });

/**
 * A match's highlights: as detected, under the stored feedback, under the edits that wait. It sends "change".
 *
 * A clip's `key` is its number, or for an added one its feedback's id. An edit that cannot be made throws
 * the reason.
 */
export class Review extends EventTarget {
  /** In time order. */
  clips = [];
  #feedback;
  /** The selected key, and the edits that can be undone. They outlast a reload. */
  #session;

  constructor(jobId, result, feedback, signal) {
    super();
    Object.assign(this, { jobId, result });
    this.#feedback = feedback.data;
    this.#session = JSON.parse(sessionStorage.getItem(`matchreel-${jobId}`)) ?? { history: [] };
    this.#redraw();

    const load = () => api("GET", `jobs/${jobId}/feedback`, { signal });
    const refresh = watch(signal, load, ({ data }) => {
      if (JSON.stringify(data) === JSON.stringify(this.#feedback)) return;
      this.#feedback = data;
      this.#redraw();
    });
    const onSaved = ({ detail: { edit, answer } }) => {
      if (edit.jobId !== jobId) return;
      const others = this.#feedback.filter((row) => (row.highlight ?? row.id) !== edit.key);
      this.#feedback = answer ? [...others, answer] : others;
      refresh();
    };
    edits.addEventListener("saved", onSaved, { signal });
    edits.addEventListener("change", () => this.#redraw(), { signal });
  }

  get selectedKey() {
    return this.#session.selectedKey;
  }

  get selected() {
    return this.clip(this.selectedKey);
  }

  get canUndo() {
    return this.#session.history.length > 0;
  }

  clip(key) {
    return this.clips.find((clip) => clip.key === key);
  }

  select(key) {
    this.#session.selectedKey = key;
    sessionStorage.setItem(`matchreel-${this.jobId}`, JSON.stringify(this.#session));
    this.dispatchEvent(new Event("change"));
  }

  step(by) {
    const place = this.clips.indexOf(this.selected);
    this.select(this.clips[clamp(place + by, 0, this.clips.length - 1)]?.key);
  }

  /** An added highlight has no verdict to change: rejecting it removes it. */
  judge(key, verdict) {
    if (this.clip(key)?.detected) this.change(key, { verdict });
    else if (verdict === "rejected") this.reset(key);
  }

  change(key, wanted) {
    const clip = this.clip(key);
    const names = clip ? differing(clip, wanted) : [];
    if (!names.length) return;
    const edit = { key, action: "change", fields: picked(wanted, names) };
    this.#do(edit, { ...edit, fields: picked(clip, names) });
  }

  /** Moves one edge, "start_s" or "end_s". */
  trim(key, edge, time) {
    const clip = this.clip(key);
    if (!clip) return;
    const fields = { [edge]: Math.min(Math.round(time * 100) / 100, this.result.duration_s) };
    const { start_s, end_s } = { ...clip, ...fields };
    const span = `“${clip.name}” runs from ${clock(clip.start_s)} to ${clock(clip.end_s)}`;
    if (end_s - start_s < SHORTEST_S - 0.01) {
      const [moved, other] = edge === "start_s" ? ["start", "end"] : ["end", "start"];
      throw new Error(`${span}, so it cannot ${moved} at ${clock(time)}. Move its ${other} first.`);
    }
    if (end_s - start_s > LONGEST_S)
      throw new Error(`${span}, and may last ${LONGEST_S / 60} minutes at most.`);
    this.change(key, fields);
  }

  /** Puts a highlight back as it was detected, or removes one that was added. */
  reset(key) {
    const clip = this.clip(key);
    if (clip?.detected) this.change(key, asDetected(clip.detected));
    else if (clip)
      this.#do({ key, action: "remove" }, { key, action: "add", fields: picked(clip, Object.keys(FIELDS)) });
  }

  add(time) {
    const key = `fbk_${randomId()}`;
    const fields = {
      start_s: Math.max(Math.round(time) - ADDED_LEAD_S, 0),
      end_s: Math.min(Math.round(time) + ADDED_TAIL_S, this.result.duration_s),
    };
    this.#do({ key, action: "add", fields }, { key, action: "remove" });
    this.select(key);
  }

  /** Takes back this tab's latest edit, unless somebody has changed the same thing since. */
  undo() {
    const { edit, inverse } = this.#session.history.pop() ?? {};
    if (!edit) throw new Error("There is nothing to undo.");
    const clip = this.clip(edit.key);
    const stands = edit.action === "remove" ? !clip : clip && !differing(clip, edit.fields).length;
    if (stands) this.#queue(inverse);
    this.select(this.clip(edit.key) ? edit.key : this.selectedKey);
    if (!stands) throw new Error("That edit was not saved or has been changed since, so it was not undone.");
  }

  #do(edit, inverse) {
    this.#session.history = [...this.#session.history, { edit, inverse }].slice(-MOST_UNDONE);
    this.#queue(edit);
  }

  #queue(edit) {
    const { name, start_s } = this.clip(edit.key) ?? { name: "Highlight", ...edit.fields };
    const fields = Object.keys(edit.fields ?? {}).map((field) => FIELDS[field]);
    const what = { change: `the ${fields.join(" and ")} of`, add: "adding", remove: "removing" }[edit.action];
    edits.push({ ...edit, jobId: this.jobId, about: `${what} “${name}” at ${clock(start_s)}` });
  }

  #redraw() {
    const clips = new Map(
      this.result.highlights.map((detected, place) => [place + 1, { detected, ...asDetected(detected) }]),
    );
    for (const row of this.#feedback) {
      const key = row.highlight ?? row.id;
      const stored = { ...picked(row, Object.keys(FIELDS)), event: row.event_name ?? row.event };
      clips.set(key, { ...clips.get(key), ...stored });
    }
    for (const { key, action, fields } of edits.waiting.filter(({ jobId }) => jobId === this.jobId)) {
      if (action === "add") clips.set(key, { verdict: "accepted", event: null, title: null, ...fields });
      else if (action === "remove") clips.delete(key);
      else if (clips.has(key)) Object.assign(clips.get(key), fields);
    }
    const place = Math.max(this.clips.indexOf(this.selected), 0);
    this.clips = Array.from(clips, described).sort((a, b) => a.start_s - b.start_s);
    this.select((this.selected ?? this.clips[place] ?? this.clips.at(-1))?.key);
  }
}

/** Adds `name`, which is shown, `usualName`, for want of the editor's title, and whether it `isEdited`. */
function described([key, clip]) {
  const { detected, event, title } = clip;
  const keepsEvent = detected && eventKey(event) === eventKey(detected.event);
  const usualName = (keepsEvent && detected.title) || words(event ?? "highlight");
  const isTrimmed = clip.start_s !== detected?.start_s || clip.end_s !== detected?.end_s;
  return { ...clip, key, usualName, name: title ?? usualName, isEdited: isTrimmed || !keepsEvent || !!title };
}
