import { api, randomId } from "./api.js";
import { isDownloading } from "./dom.js";
import { isTranscript } from "./format.js";
import { Kept } from "./kept.js";
import { findUpload, sendParts, shareStored, startUpload } from "./transfer.js";

const described = ({ name, size, lastModified }) => ({ name, size, lastModified });
const findSame = (files, { name, size, lastModified }) =>
  files.find((file) => file.name === name && file.size === size && file.lastModified === lastModified);
const idsOf = (entries) => entries.map(({ uploadId }) => uploadId);
export const bytesOf = ({ files }) => files.reduce((sum, { size }) => sum + size, 0);

/**
 * Matches on their way to becoming jobs. They go on in any view, and a reload only interrupts them.
 *
 * Each has a `record`, which is kept, and a `phase`: "sending", "starting" (its job), "interrupted" (it needs its
 * files again), "elsewhere" (another tab is sending it) or "failed". It sends "change", and "done" for a new job.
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

  /** The same files go on where they stopped, with the settings that they had. */
  add({ files, captions }, settings) {
    const empty = [...files, ...captions].find(({ size }) => size === 0);
    if (empty) throw new Error(`${empty.name} is empty.`);
    const earlier = this.all.find(({ record }) => files.every((file) => findSame(record.files, file)));
    const atHand = (earlier?.running && earlier.chosen) || [];
    if (files.every((file) => findSame(atHand, file)))
      throw new Error(`${files[0].name} is being uploaded already.`);
    const record = earlier?.record ?? {
      id: `${Date.now()}-${randomId()}`,
      files: files.map(described),
      captions: [],
      share: 0,
      settings,
    };
    if (captions.length && files.length === record.files.length) record.captions = captions.map(described);
    const chosen = [...files, ...captions, ...(earlier?.chosen ?? [])];
    return this.#run(this.#set(record, { record, chosen, phase: "sending" }));
  }

  retry(upload, settings) {
    Object.assign(upload.record, { settings });
    return this.#run(this.#set(upload.record, { phase: "sending" }));
  }

  /** The service's sweep removes the parts, should this page close first. */
  async cancel({ record }) {
    this.#kept.delete(record);
    this.#forget(record.id);
    const ids = idsOf([...record.files, ...record.captions]).filter(Boolean);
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
      const { sport, outputs = [], ...facts } = record.settings;
      const body = {
        upload_ids: idsOf(record.files),
        captions_ids: record.captions.length ? idsOf(record.captions) : null,
        options: { sport },
        outputs: outputs.filter(({ kind }) => kind === "export" || !isTranscript(record.files[0].name)),
        ...facts,
      };
      await api("POST", "jobs", { body, signal, id: `job-of-${body.upload_ids[0]}` });
      this.#kept.delete(record);
      this.#forget(record.id);
      this.dispatchEvent(new Event("done"));
    } catch (error) {
      if (!signal.aborted) this.#set(record, { phase: "failed", problem: error.message, running: null });
    }
  }

  /** False if it lacks parts, and the file to take them from. */
  async #send({ record, chosen = [] }, signal) {
    const keep = (fields) => this.#kept.put(Object.assign(record, fields, { isLeft: false }));
    const entries = [...record.captions, ...record.files];
    const shares = new Map();
    const shareSent = () =>
      record.files.reduce((sum, entry) => sum + entry.size * shares.get(entry), 0) / bytesOf(record);
    if (chosen.length) keep({});

    const stored = new Map();
    for (const entry of entries) {
      const found = entry.uploadId && (await findUpload(entry.uploadId, signal));
      stored.set(entry, found);
      shares.set(entry, found ? shareStored(found) : 0);
    }
    record.share = shareSent();
    let isWhole = true;
    for (const entry of entries) {
      const file = findSame(chosen, entry);
      if (!file) {
        isWhole &&= stored.get(entry)?.missing_parts === 0;
        continue;
      }
      const upload = stored.get(entry) || (await startUpload(file, signal));
      entry.uploadId = upload.id;
      keep({});
      await sendParts(file, upload, signal, (share, failures) => {
        if (signal.aborted) return;
        shares.set(entry, share);
        if (Math.abs(shareSent() - record.share) >= 0.01) keep({ share: shareSent() });
        this.#set(record, { failures });
      });
    }
    return isWhole;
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
