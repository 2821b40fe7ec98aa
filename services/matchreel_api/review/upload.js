import { api, pause } from "./api.js";

const PARTS_AT_ONCE = 3;
const MOST_FAILURES = 6;

export const isTranscript = (name) => /\.(json|srt|vtt)$/i.test(name);

/** One recording with one transcript is a match with its captions. Otherwise each file is a match. */
export function pairUp(files) {
  const transcripts = files.filter((file) => isTranscript(file.name));
  const paired = files.length === 2 && transcripts.length === 1;
  return paired
    ? [{ file: files.find((file) => file !== transcripts[0]), captions: transcripts[0] }]
    : files.map((file) => ({ file }));
}

export async function submitMatch({ file, captions }, sport, onProgress) {
  const captions_id = captions && (await upload(captions, () => {}));
  const upload_id = await upload(file, onProgress);
  return api("POST", "jobs", { upload_id, captions_id, options: { sport } });
}

/** Sends the parts that storage lacks until it lacks none, which also resumes after a broken connection. */
async function upload(file, onProgress) {
  if (!file.size) throw new Error(`${file.name} is empty.`);
  let state = await api("POST", "uploads", { filename: file.name, size_bytes: file.size, multipart: true });
  const sent = new Map();
  const count = (part, bytes) =>
    onProgress([...sent.set(part.number, bytes).values()].reduce((a, b) => a + b) / file.size);
  for (let failures = 0; state.missing_parts;) {
    const waiting = [...state.parts];
    const sendSome = async () => {
      for (let part; (part = waiting.shift());) await put(file, part, (bytes) => count(part, bytes));
    };
    await Promise.allSettled(Array.from({ length: PARTS_AT_ONCE }, sendSome));
    const before = state.missing_parts;
    state = await api("GET", `uploads/${state.id}`).catch((error) =>
      error.passing ? state : Promise.reject(error),
    );
    failures = state.missing_parts < before ? 0 : failures + 1;
    if (failures >= MOST_FAILURES)
      throw new Error(
        "Storage does not take the file. It may be down, or its CORS rules may not allow this site.",
      );
    if (failures) await pause(500 * 2 ** failures);
  }
  return state.id;
}

// fetch() reports no progress of what it sends.
function put(file, part, onSent) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.upload.onprogress = (event) => onSent(event.loaded);
    request.onloadend = () => (request.status === 200 ? resolve() : reject());
    request.open("PUT", part.url);
    request.send(file.slice(part.offset, part.offset + part.size_bytes));
  });
}
