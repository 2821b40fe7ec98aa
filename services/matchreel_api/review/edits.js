import { api, randomId } from "./api.js";
import { Kept } from "./kept.js";

/**
 * The one queue of edits that the service has not stored yet. They are sent in order, and outlast the page.
 *
 * An edit has `jobId`, the highlight's `key`, an `action` ("change", "add" or "remove"), the `fields` that it
 * sets, and `about` for a person. One that the service refused waits with its `refusal`, and holds up no other.
 * It sends "change", and before that "saved" with an edit and the service's answer.
 */
class EditQueue extends EventTarget {
  #kept = new Kept("edit");
  #edits = [];
  #sending = false;
  #lastTime = 0;
  hasSaved = false;

  get waiting() {
    return this.#edits.filter((edit) => !edit.refusal);
  }

  get refused() {
    return this.#edits.filter((edit) => edit.refusal);
  }

  /** Takes on what other pages left, too. Should one still be sending it, its id makes it count once. */
  resume() {
    const left = this.#kept.all().filter(({ id }) => !this.#edits.some((edit) => edit.id === id));
    this.#edits = [...this.#edits, ...left].sort((a, b) => (a.id < b.id ? -1 : 1));
    this.#changed();
    this.#send();
  }

  push(edit) {
    this.#lastTime = Math.max(Date.now(), this.#lastTime + 1);
    this.#kept.put({ ...edit, id: `${this.#lastTime}-${randomId()}` });
    this.resume();
  }

  retryRefused() {
    for (const edit of this.refused) this.#kept.put(Object.assign(edit, { refusal: null }));
    this.resume();
  }

  discard(edits) {
    for (const edit of edits) this.#kept.delete(edit);
    this.#edits = this.#edits.filter((edit) => !edits.includes(edit));
    this.#changed();
  }

  /** Settles once no edit of that job is waiting. */
  async settled(jobId) {
    while (this.waiting.some((edit) => edit.jobId === jobId))
      await new Promise((resolve) => this.addEventListener("change", resolve, { once: true }));
  }

  async #send() {
    if (this.#sending) return;
    this.#sending = true;
    for (let edit; (edit = this.waiting[0]);) {
      try {
        const answer = await store(edit);
        this.hasSaved = true;
        this.dispatchEvent(new CustomEvent("saved", { detail: { edit, answer } }));
        this.discard([edit]);
      } catch (error) {
        edit.refusal = error.message;
        this.#kept.put(edit);
        this.#changed();
      }
    }
    this.#sending = false;
  }

  #changed() {
    this.dispatchEvent(new Event("change"));
  }
}

function store({ id, jobId, key, action, fields }) {
  if (action === "add") return api("POST", `jobs/${jobId}/feedback`, { id, body: { id: key, ...fields } });
  if (action === "remove") return api("DELETE", `feedback/${key}`, { id });
  const path = typeof key === "number" ? `jobs/${jobId}/highlights/${key}` : `feedback/${key}`;
  return api("PATCH", path, { id, body: fields });
}

export const edits = new EditQueue();
