import { api } from "./api.js";
import { clamp } from "./format.js";

const SHORTEST_S = 1;
const ADDED_LEAD_S = 10;
const ADDED_TAIL_S = 5;

/** A match's highlights with the editor's verdicts on them. It sends "change" after every edit. */
export class Review extends EventTarget {
  #saving = Promise.resolve();

  constructor(jobId, result, feedback) {
    super();
    Object.assign(this, { jobId, result, feedback });
    this.selectedKey = this.clips[0]?.key;
  }

  /** In time order. A detected clip's key is its number, and an added one's is its feedback's id. */
  get clips() {
    const judged = ({ id, verdict, start_s, end_s, event }) => ({
      feedbackId: id,
      verdict,
      start_s,
      end_s,
      event,
    });
    const detected = this.result.highlights.map((highlight, place) => {
      const feedback = this.feedback.find((each) => each.highlight === place + 1);
      return { ...highlight, key: place + 1, number: place + 1, ...(feedback && judged(feedback)) };
    });
    const added = this.feedback
      .filter((each) => !each.highlight)
      .map((each) => ({ key: each.id, ...judged(each) }));
    return [...detected, ...added].sort((a, b) => a.start_s - b.start_s);
  }

  get selected() {
    return this.clips.find((clip) => clip.key === this.selectedKey);
  }

  /** Settles once every edit so far is stored. */
  get saved() {
    return this.#saving;
  }

  select(key) {
    this.selectedKey = key;
    this.dispatchEvent(new Event("change"));
  }

  step(by) {
    const clips = this.clips;
    const place = clips.findIndex((clip) => clip.key === this.selectedKey);
    if (clips.length) this.select(clips[clamp(place + by, 0, clips.length - 1)].key);
  }

  accept(key) {
    return this.#edit(key, (clip) => this.#store(clip, { verdict: "accepted" }));
  }

  reject(key) {
    return this.#edit(key, (clip) =>
      clip.number ? this.#store(clip, { verdict: "rejected" }) : this.#forget(clip),
    );
  }

  undo(key) {
    return this.#edit(key, (clip) => this.#forget(clip));
  }

  name(key, event) {
    return this.#edit(key, (clip) => this.#store(clip, { event: event.trim() || null }));
  }

  /** Moves one edge, "start_s" or "end_s". It stops short of the other. */
  trim(key, edge, time) {
    return this.#edit(key, (clip) => {
      const [least, most] =
        edge === "start_s"
          ? [0, clip.end_s - SHORTEST_S]
          : [clip.start_s + SHORTEST_S, this.result.duration_s];
      return this.#store(clip, { [edge]: clamp(Math.round(time * 100) / 100, least, most) });
    });
  }

  add(time) {
    const edges = {
      start_s: Math.max(Math.round(time) - ADDED_LEAD_S, 0),
      end_s: Math.min(Math.round(time) + ADDED_TAIL_S, this.result.duration_s),
    };
    return this.#inTurn(async () => {
      const added = await api("POST", `jobs/${this.jobId}/feedback`, edges);
      this.feedback.push(added);
      this.selectedKey = added.id;
    });
  }

  async #store(clip, fields) {
    const stored = clip.number
      ? await api("POST", `jobs/${this.jobId}/feedback`, { highlight: clip.number, ...fields })
      : await api("PATCH", `feedback/${clip.feedbackId}`, fields);
    this.feedback = [...this.feedback.filter((each) => each.id !== stored.id), stored];
  }

  async #forget(clip) {
    if (clip.feedbackId) await api("DELETE", `feedback/${clip.feedbackId}`);
    this.feedback = this.feedback.filter((each) => each.id !== clip.feedbackId);
  }

  #edit(key, change) {
    return this.#inTurn(() => {
      const clip = this.clips.find((each) => each.key === key);
      return clip && change(clip);
    });
  }

  // Keys can be pressed faster than the service answers, and their edits must land in order.
  #inTurn(work) {
    const done = this.#saving.then(work).finally(() => this.dispatchEvent(new Event("change")));
    this.#saving = done.catch(() => {});
    return done;
  }
}
