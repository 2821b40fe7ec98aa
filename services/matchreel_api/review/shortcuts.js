import { element } from "./dom.js";

const KEY_NAMES = { " ": "Space", ArrowLeft: "←", ArrowRight: "→" };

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
    const pressed = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    const action = all.find(([key]) => key === pressed);
    if (
      !action ||
      shortcuts.open ||
      event.ctrlKey ||
      event.metaKey ||
      event.altKey ||
      ownsKey(event.target, pressed)
    )
      return;
    event.preventDefault();
    if (!event.repeat || pressed.startsWith("Arrow")) action[2]();
  };
  addEventListener("keydown", onKey, { signal });
}

function ownsKey(target, key) {
  if (target.matches("input:not([type=range]), select, video")) return true;
  if (key === " ") return target.matches("button:focus-visible");
  return key.startsWith("Arrow") && target.matches("input");
}
