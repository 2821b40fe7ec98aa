// Elements are built here and nowhere else. Strings always become text nodes, never HTML.

const TOAST_MS = 7000;
const NAME_HALVES = /^(.*?)([\s_].{8,20}|.{0,12})$/su;

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter(Boolean));
  return node;
}

/** Sets only what differs, which leaves alone what the editor has selected or is pressing. */
export function assign(node, properties) {
  for (const [name, value] of Object.entries(properties)) if (node[name] !== value) node[name] = value;
}

/** An element with no text is hidden. */
export const write = (node, text) => assign(node, { textContent: text || "", hidden: !text });

/** An element as `root`, and those within it by their data-ref. */
export function partsOf(root) {
  const named = [...root.querySelectorAll("[data-ref]")].map((node) => [node.dataset.ref, node]);
  return { root, ...Object.fromEntries(named) };
}

export const fromTemplate = (id) => partsOf(byId(id).content.firstElementChild.cloneNode(true));

/** Shows a template as the whole view, and returns its parts. */
export function show(templateId, title = "") {
  const parts = fromTemplate(templateId);
  byId("view").replaceChildren(parts.root);
  // A long name loses its middle, since its end tells the halves of a match apart.
  const halves = title ? title.match(NAME_HALVES).slice(1) : [];
  byId("crumb").replaceChildren(...halves.map((half) => element("span", { title }, half)));
  document.title = title ? `${title} · matchreel` : "matchreel";
  return parts;
}

/**
 * Returns the function that draws a list. An item keeps its row, and so its focus, for as long as it is there.
 * `create` makes a row: its `root` element, and `update`, which is given each new state of the item.
 */
export function keyedList(list, keyOf, create) {
  const rows = new Map();
  return (items) => {
    const focused = document.activeElement;
    const keys = new Set(items.map(keyOf));
    for (const [key, row] of rows) if (!keys.has(key) && rows.delete(key)) row.root.remove();
    items.forEach((item, place) => {
      if (!rows.has(keyOf(item))) rows.set(keyOf(item), create(item));
      const { root, update } = rows.get(keyOf(item));
      update?.(item);
      if (list.children[place] !== root) list.insertBefore(root, list.children[place] ?? null);
    });
    if (focused !== document.activeElement && focused.isConnected) focused.focus({ preventScroll: true });
    return rows;
  };
}

/** A button that shows that its work is under way, and takes no other press until then. */
export function onPress(button, work) {
  button.onclick = async () => {
    if (button.ariaBusy) return;
    button.ariaBusy = "true";
    try {
      await work();
    } finally {
      button.ariaBusy = null;
    }
  };
}

/** Settles when the dialog closes: true if it was by its button of value "yes". */
export function answered(dialog) {
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === "yes")));
}

export function ask({ title, text, yes, no = "Keep it" }) {
  const parts = partsOf(byId("question"));
  for (const [name, words] of Object.entries({ title, text, yes, no })) write(parts[name], words);
  return answered(parts.root);
}

export function toast(message) {
  const note = element("p", { className: "toast" }, message);
  byId("toasts").replaceChildren(note);
  setTimeout(() => note.remove(), TOAST_MS);
}

/** The link stays in the page for a moment, which tells a download from leaving the page. */
export function download(url, name) {
  const link = element("a", { href: url, download: name, hidden: true });
  document.body.append(link);
  link.click();
  setTimeout(() => link.remove(), 1000);
}

export const isDownloading = () => Boolean(document.querySelector("a[download]"));

/** Rules for the whole page on what a pointer may do. */
export function tamePointer() {
  const onClick = (event) => {
    const pressed = event.detail && event.target.closest("button, a, summary");
    if (!pressed) return;
    // What a pointer pressed must not keep the keyboard, or Space would press it again.
    pressed.blur();
    // The second click of a double click lands on whatever the first one put there.
    if (event.detail > 1 && !pressed.matches("[data-repeats]")) {
      event.preventDefault();
      event.stopPropagation();
    }
  };
  addEventListener("click", onClick, true);

  let byPointer = false;
  addEventListener("pointerdown", () => (byPointer = true), true);
  addEventListener("keydown", () => (byPointer = false), true);
  addEventListener("change", ({ target }) => byPointer && target.matches("select") && target.blur());
  // A file dropped beside the drop zone must not replace the page.
  for (const name of ["dragover", "drop"]) addEventListener(name, (event) => event.preventDefault());
}
