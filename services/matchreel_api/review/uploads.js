import { api, randomId } from "./api.js";
import { isDownloading } from "./dom.js";
import { Kept } from "./kept.js";
import { findUpload, sendParts, shareStored, startUpload } from "./transfer.js";

/**
 * Matches on their way to becoming jobs. They go on in any view, and a reload only interrupts them.
 *
 * Each has a `record`, which is kept, and a `phase`: "sending", "starting" (its job), "interrupted" (it needs its
 * file again), "elsewhere" (another tab is sending it) or "failed". It sends "change", and "done" for a new job.
 */
class Uploads extends EventTarget {
  #kept = new Kept("upload");
  #all = new Map();

  constructor() {
    super();
    this.#kept.onOtherTab((id, record) => {
      if (!record) this.#forget(id);
      else if (!this.#all.get(id)?.running)
        this.#set({ id }, { record, phase: record.isLeft ? "interrupted" : "elsewhere" });
    });
    addEventListener(
      "beforeunload",
      (event) => this.running.length && !isDownloading() && event.preventDefault(),
    );
    addEventListener("pagehide", () =>
      this.running.forEach(({ record }) => this.#kept.put({ ...record, isLeft: true })),
    );
  }

  /** The newest first. */
  get all() {
    return [...this.#all.values()].reverse();
  }

  get running() {
    return this.all.filter((upload) => upload.running);
  }

  /** Shows what an earlier page left, and starts the jobs of those that lack nothing. */
  resume() {
    for (const record of this.#kept.all()) this.#run(this.#set(record, { record, phase: "interrupted" }));
  }

  /** The same file goes on where it stopped, with the settings that it had. */
  add({ file, captions }, settings) {
    const empty = [file, captions].find((each) => each?.size === 0);
    if (empty) throw new Error(`${empty.name} is empty.`);
    const { name, size, lastModified } = file;
    const earlier = this.all.find(
      ({ record }) => record.name === name && record.size === size && record.lastModified === lastModified,
    );
    if (earlier?.running && earlier.file) throw new Error(`${name} is being uploaded already.`);
    const record = earlier?.record ?? {
      id: `${Date.now()}-${randomId()}`,
      name,
      size,
      lastModified,
      settings,
    };
    record.share ??= 0;
    if (captions) Object.assign(record, { captionsName: captions.name, captionsId: null });
    return this.#run(this.#set(record, { record, file, captions, phase: "sending" }));
  }

  retry(upload, settings) {
    Object.assign(upload.record, { settings });
    return this.#run(this.#set(upload.record, { phase: "sending" }));
  }

  /** The service's sweep removes the parts, should this page close first. */
  async cancel({ record }) {
    this.#kept.delete(record);
    this.#forget(record.id);
    const ids = [record.uploadId, record.captionsId].filter(Boolean);
    await Promise.allSettled(ids.map((id) => api("DELETE", `uploads/${id}`)));
  }

  async #run(upload) {
    upload.running?.abort();
    const { signal } = (upload.running = new AbortController());
    const { record } = upload;
    try {
      if (!(await this.#send(upload, signal)))
        return this.#set(record, { phase: "interrupted", running: null });
      this.#set(record, { phase: "starting" });
      const { sport, ...facts } = record.settings;
      const body = {
        upload_id: record.uploadId,
        captions_id: record.captionsId,
        options: { sport },
        ...facts,
      };
      await api("POST", "jobs", { body, signal, id: `job-of-${record.uploadId}` });
      this.#kept.delete(record);
      this.#forget(record.id);
      this.dispatchEvent(new Event("done"));
    } catch (error) {
      if (!signal.aborted) this.#set(record, { phase: "failed", problem: error.message, running: null });
    }
  }

  /** False if it lacks parts, and the file to take them from. */
  async #send({ record, file, captions }, signal) {
    const keep = (fields) => this.#kept.put(Object.assign(record, fields, { isLeft: false }));
    const onProgress = (share, failures) => {
      if (signal.aborted) return;
      if (Math.abs(share - record.share) >= 0.01) keep({ share });
      this.#set(record, { failures });
    };
    if (file) keep({});
    if (captions && !record.captionsId) {
      const sent = await startUpload(captions, signal);
      await sendParts(captions, sent, signal, (_, failures) => onProgress(record.share, failures));
      keep({ captionsId: sent.id });
    }
    let stored = record.uploadId && (await findUpload(record.uploadId, signal));
    record.share = stored ? shareStored(stored) : 0;
    if (!file) return stored && !stored.missing_parts;
    stored ||= await startUpload(file, signal);
    keep({ uploadId: stored.id });
    await sendParts(file, stored, signal, onProgress);
    return true;
  }

  #set({ id }, fields) {
    const upload = Object.assign(this.#all.get(id) ?? {}, fields);
    this.#all.set(id, upload);
    this.dispatchEvent(new Event("change"));
    return upload;
  }

  #forget(id) {
    this.#all.get(id)?.running?.abort();
    this.#all.delete(id);
    this.dispatchEvent(new Event("change"));
  }
}

export const uploads = new Uploads();
