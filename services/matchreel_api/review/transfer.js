import { api, retryPause } from "./api.js";

const PARTS_AT_ONCE = 3;
const STALLED_MS = 60_000;

export const startUpload = (file, signal) =>
  api("POST", "uploads", { body: { filename: file.name, size_bytes: file.size, multipart: true }, signal });

/** Null if the service has given it up. */
export function findUpload(id, signal) {
  return api("GET", `uploads/${id}`, { signal }).catch((error) => {
    if (error.status === 404 || error.code === "upload_incomplete") return null;
    throw error;
  });
}

export function shareStored({ size_bytes, missing_parts, parts }) {
  const listed = parts.reduce((sum, part) => sum + part.size_bytes, 0);
  const unlisted = (missing_parts - parts.length) * (parts[0]?.size_bytes ?? 0);
  return Math.max(1 - (listed + unlisted) / size_bytes, 0);
}

/**
 * Sends the parts that storage lacks until it lacks none, however long it is away.
 * `onProgress` gets the share that is sent, and how many rounds in a row have stored nothing.
 */
export async function sendParts(file, upload, signal, onProgress) {
  for (let failures = 0; upload.missing_parts;) {
    const waiting = [...upload.parts];
    const stored = shareStored(upload);
    let sent = 0;
    const sendSome = async () => {
      const count = (bytes) => onProgress(stored + (sent += bytes) / file.size, 0);
      for (let part; !signal.aborted && (part = waiting.shift());) await put(file, part, signal, count);
    };
    await Promise.allSettled(Array.from({ length: PARTS_AT_ONCE }, sendSome));

    const before = upload.missing_parts;
    upload = await api("GET", `uploads/${upload.id}`, { signal });
    failures = upload.missing_parts < before ? 0 : failures + 1;
    onProgress(shareStored(upload), failures);
    if (failures) {
      await checkReadable(file);
      await retryPause(failures, signal);
    }
  }
}

async function checkReadable(file) {
  try {
    await file.slice(0, 1).arrayBuffer();
  } catch {
    throw new Error(`${file.name} has been moved or changed, and cannot be read.`);
  }
}

// fetch() reports no progress of what it sends.
function put(file, part, signal, onSent) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    const abort = () => request.abort();
    let stalled = setTimeout(abort, STALLED_MS);
    let counted = 0;
    request.upload.onprogress = ({ loaded }) => {
      clearTimeout(stalled);
      stalled = setTimeout(abort, STALLED_MS);
      onSent(loaded - counted);
      counted = loaded;
    };
    request.onloadend = () => {
      clearTimeout(stalled);
      signal.removeEventListener("abort", abort);
      (request.status === 200 ? resolve : reject)();
    };
    signal.addEventListener("abort", abort);
    request.open("PUT", part.url);
    request.send(file.slice(part.offset, part.offset + part.size_bytes));
  });
}
