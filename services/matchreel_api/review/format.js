import vocabulary from "./vocabulary.js";

const WHEN = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

export function clock(seconds, decimals = 0) {
  const whole = Math.floor(seconds + 1e-6);
  const two = (number) => String(Math.floor(number) % 60).padStart(2, "0");
  const minutes = whole >= 3600 ? `${Math.floor(whole / 3600)}:${two(whole / 60)}` : Math.floor(whole / 60);
  return `${minutes}:${two(whole)}${decimals ? `.${Math.floor((seconds + 1e-6 - whole) * 10)}` : ""}`;
}

export function size(bytes) {
  if (bytes < 1e6) return `${Math.ceil(bytes / 1e3)} kB`;
  return bytes < 1e9 ? `${(bytes / 1e6).toFixed(1)} MB` : `${(bytes / 1e9).toFixed(1)} GB`;
}

export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const words = (name) => capital(name.replaceAll("_", " "));

/** One of the service's messages. A file's name at its start keeps its case. */
export const sentence = (text) => (/^\S+\.\w/.test(text) ? text : capital(text)).replace(/[^.?!]$/, "$&.");

export const percent = (share) => (share == null ? "–" : `${Math.round(share * 100)}%`);
export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
export const when = (instant) => WHEN.format(new Date(instant));
export const dotted = (...parts) => parts.filter(Boolean).join(" · ");
export const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

export const signalName = (name) => vocabulary.signals[name]?.label ?? words(name);
export const signalReason = (name) => vocabulary.signals[name]?.reason;
export const stageName = (name) =>
  ({ fetch: "Copying", download: "Downloading", fuse: "Choosing", ...vocabulary.stages })[name] ?? "Analysing";
export const sportName = (name) => ({ general: "Any sport", esports: "eSports" })[name] ?? words(name);
export const isTranscript = (name) =>
  vocabulary.transcript_suffixes.some((suffix) => name.toLowerCase().endsWith(suffix));
