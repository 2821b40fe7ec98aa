import { element } from "./dom.js";

const KEY_NAMES = { " ": "Space", ArrowLeft: "←", ArrowRight: "→" };
// Plus shares its key with equals, and needs no Shift then.
const SAME_KEYS = { "=": "+" };

/** `actions` holds [key, what it does, the function]. The help dialog is made from the same list. */
export function mountShortcuts({ shortcuts, keys, help }, actions, signal) {
  help.onclick = () => shortcuts.showModal();
  const all = [...actions, ["?", "This list", help.onclick]];
  for (const [key, meaning] of all) {
    keys.append(
      element("dt", {}, element("kbd", {}, KEY_NAMES[key] ?? key.toUpperCase())),
      element("dd", {}, meaning),
    );
  }
  const onKey = (event) => {
    const pressed = SAME_KEYS[event.key] ?? (event.key.length === 1 ? event.key.toLowerCase() : event.key);
    const action = all.find(([key]) => key === pressed);
    const isUndo = pressed === "z" && !event.shiftKey;
    const isBrowsers = event.altKey || ((event.ctrlKey || event.metaKey) && !isUndo);
    if (!action || isBrowsers || document.querySelector("dialog[open]") || ownsKey(event.target, pressed))
      return;
    event.preventDefault();
    if (!event.repeat || pressed.startsWith("Arrow")) action[2]();
  };
  addEventListener("keydown", onKey, { signal });
}

/** A button or a handle has the focus only if the keyboard took it there. */
function ownsKey(target, key) {
  if (target.matches("input:not([type=range]), select")) return true;
  if (key === " ") return target.matches("button, summary, video[controls]");
  return key.startsWith("Arrow") && target.matches("input, video[controls]");
}
