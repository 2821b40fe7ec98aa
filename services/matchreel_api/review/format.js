export function clock(seconds, decimals = 0) {
  const whole = Math.floor(seconds + 1e-6);
  const two = (number) => String(Math.floor(number) % 60).padStart(2, "0");
  const minutes = whole >= 3600 ? `${Math.floor(whole / 3600)}:${two(whole / 60)}` : Math.floor(whole / 60);
  return `${minutes}:${two(whole)}${decimals ? `.${Math.floor((seconds + 1e-6 - whole) * 10)}` : ""}`;
}

export function words(name) {
  const text = name.replaceAll("_", " ");
  return text.charAt(0).toUpperCase() + text.slice(1);
}

export const percent = (share) => (share == null ? "–" : `${Math.round(share * 100)}%`);
export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
export const size = (bytes) =>
  bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
export const clamp = (value, least, most) => Math.min(Math.max(value, least), most);
