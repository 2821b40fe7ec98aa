const KEY = "matchreel-key";
const POLL_MS = 1000;
const LONGEST_POLL_MS = 10_000;

export const savedKey = () => sessionStorage.getItem(KEY);
export const saveKey = (key) => sessionStorage.setItem(KEY, key);
export const isUnfinished = ({ state }) => state === "queued" || state === "processing";

export function signOut() {
  sessionStorage.removeItem(KEY);
  location.reload();
}

export async function api(method, path, body, key = savedKey()) {
  const request = {
    method,
    headers: { Authorization: `Bearer ${key}`, ...(body && { "Content-Type": "application/json" }) },
    body: body && JSON.stringify(body),
  };
  const response = await fetch(`../v1/${path}`, request).catch(() => {
    throw Object.assign(new Error("The service does not answer."), { passing: true });
  });
  if (response.status === 401 && key === savedKey()) signOut();
  if (response.ok) return response.status === 204 ? null : response.json();
  const problem = await response.json().catch(() => ({}));
  const passing = response.status >= 500 || response.status === 429;
  throw Object.assign(new Error(problem.detail ?? `The service answered ${response.status}.`), { passing });
}

export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** Calls `check` until it returns true or the view is left. An outage only slows it down. */
export async function poll(signal, check) {
  let wait = POLL_MS;
  while (!signal.aborted) {
    try {
      if (await check()) return;
      wait = POLL_MS;
    } catch (error) {
      if (!error.passing) throw error;
      wait = Math.min(2 * wait, LONGEST_POLL_MS);
    }
    await pause(document.hidden ? LONGEST_POLL_MS : wait);
  }
}

/** Follows a render or a training to its end, and tells `onChange` each state. */
export async function follow(signal, collection, work, onChange = () => {}) {
  let first = true;
  await poll(signal, async () => {
    if (!first) work = await api("GET", `${collection}/${work.id}`);
    first = false;
    onChange(work);
    return !isUnfinished(work);
  });
  return work;
}
