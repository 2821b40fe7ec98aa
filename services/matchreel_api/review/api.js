// Every request goes through here, and is tried again for as long as its failure may pass.

import { sentence } from "./format.js";

const KEY = "matchreel-key";
const LACKS = "matchreel-lacks";
const ANSWER_MS = 30_000;
const FIRST_RETRY_MS = 500;
const LONGEST_RETRY_MS = 4000;
const BUSY_POLL_MS = 1000;
const IDLE_POLL_MS = 3000;
const HIDDEN_POLL_MS = 15_000;

export const savedKey = () => sessionStorage.getItem(KEY);
/** The scopes that the key does not have, with spaces between. */
export const lackedScopes = () => sessionStorage.getItem(LACKS) ?? "";
export const may = (scope) => !lackedScopes().includes(scope);
export const isUnfinished = ({ state }) => state === "queued" || state === "processing";
// crypto.randomUUID is missing from a page on plain HTTP.
export const randomId = () =>
  Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, "0")).join(
    "",
  );

export class Problem extends Error {
  /** With no status, nothing answered. */
  constructor(message, status = 0, code = "") {
    super(message);
    this.status = status;
    this.code = code;
  }

  get mayPass() {
    return (
      [0, 408, 429].includes(this.status) || this.status >= 500 || this.code === "idempotency_key_in_use"
    );
  }
}

/** Sends "trouble" when `trouble` changes, "revoked" when the key fails, and "wake" when it is worth asking. */
class Connection extends EventTarget {
  #failing = new Map();

  /** Why requests are being tried again, if any are. */
  get trouble() {
    return [...this.#failing.values()].at(-1);
  }

  report(call, message) {
    const recovered = !message && this.#failing.delete(call);
    if (message) this.#failing.set(call, message);
    if (message || recovered) this.dispatchEvent(new Event("trouble"));
  }

  wake() {
    this.dispatchEvent(new Event("wake"));
  }

  signIn(key, scopes) {
    sessionStorage.setItem(LACKS, ["submit", "review", "admin"].filter((it) => !scopes.includes(it)).join(" "));
    sessionStorage.setItem(KEY, key);
    this.wake();
  }

  revoke(key) {
    if (key !== savedKey()) return;
    sessionStorage.removeItem(KEY);
    this.dispatchEvent(new Event("revoked"));
  }
}

export const connection = new Connection();
for (const name of ["online", "focus", "visibilitychange"]) addEventListener(name, () => connection.wake());

/** Ends early when the connection wakes, or the signal is aborted. */
export function pause(milliseconds, signal) {
  return new Promise((resolve) => {
    const done = new AbortController();
    const timer = setTimeout(() => done.abort(), milliseconds);
    connection.addEventListener("wake", () => done.abort(), { signal: done.signal });
    signal?.addEventListener("abort", () => done.abort(), { signal: done.signal });
    done.signal.onabort = () => resolve(clearTimeout(timer));
  });
}

export const retryPause = (failures, signal) =>
  pause(Math.min(FIRST_RETRY_MS * 2 ** (failures - 1), LONGEST_RETRY_MS), signal);

/** One attempt. */
export async function request(key, method, path, body, headers = {}) {
  let response, answer;
  try {
    response = await fetch(`../v1/${path}`, {
      method,
      headers: { Authorization: `Bearer ${key}`, "Content-Type": "application/json", ...headers },
      body: body && JSON.stringify(body),
      signal: AbortSignal.timeout(ANSWER_MS),
    });
    if (response.ok) return response.status === 204 ? null : await response.json();
    answer = await response.json().catch(() => ({}));
  } catch {
    throw new Problem("The service does not answer.");
  }
  if (response.status === 404)
    answer.detail = "it is no longer there, and may have been deleted in another tab";
  const message = sentence(answer.detail ?? `the service answered ${response.status}`);
  throw new Problem(message, response.status, answer.code);
}

/** Outlasts an outage or a new sign-in. However often it is sent, one `id` changes things once. */
export async function api(method, path, { body, signal, id = randomId() } = {}) {
  const headers = method === "GET" ? {} : { "Idempotency-Key": id };
  try {
    for (let failures = 1; ; failures += 1) {
      signal?.throwIfAborted();
      const key = savedKey();
      try {
        if (key) {
          const answer = await request(key, method, path, body, headers);
          signal?.throwIfAborted();
          return answer;
        }
      } catch (error) {
        if (error.status === 404 && method === "DELETE") return null;
        if (error.status === 401) connection.revoke(key);
        else if (!error.mayPass) throw error;
        else if (error.status !== 409) connection.report(id, error.message);
      }
      await retryPause(failures, signal);
    }
  } finally {
    connection.report(id, null);
  }
}

/**
 * Keeps something up to date until the signal is aborted. `show` returns true while work is under way.
 * The function that this returns asks again at once, and drops any answer that was already on its way.
 */
export function watch(signal, load, show) {
  let round = new AbortController();
  (async () => {
    while (!signal.aborted) {
      round = new AbortController();
      const answer = await load();
      if (round.signal.aborted) continue;
      const wait = show(answer) ? BUSY_POLL_MS : IDLE_POLL_MS;
      await pause(document.hidden ? HIDDEN_POLL_MS : wait, round.signal);
    }
  })();
  return () => round.abort();
}

/** Follows a render to its end, and tells `onChange` each state. */
export async function finished(render, signal, onChange = () => {}) {
  for (onChange(render); isUnfinished(render); onChange(render)) {
    await pause(BUSY_POLL_MS, signal);
    render = await api("GET", `renders/${render.id}`, { signal });
  }
  return render;
}

/** Links expire, so each use asks for a fresh one. */
export async function freshLink(render, name, signal) {
  const { files } = await api("GET", `renders/${render.id}`, { signal });
  return files.find((file) => file.name === name).url;
}
