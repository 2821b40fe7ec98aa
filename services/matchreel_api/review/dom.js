// Elements are built here and nowhere else. Strings always become text nodes, never HTML.

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter(Boolean));
  return node;
}

/** Shows a template as the whole view, and returns its parts by their data-ref. */
export function show(templateId, title = "") {
  const content = document.getElementById(templateId).content.cloneNode(true);
  const parts = Object.fromEntries(
    [...content.querySelectorAll("[data-ref]")].map((node) => [node.dataset.ref, node]),
  );
  document.getElementById("view").replaceChildren(content);
  document.getElementById("crumb").textContent = title;
  document.title = title ? `${title} · matchreel` : "matchreel";
  return parts;
}

const drawn = new WeakMap();

/** Redraws only the rows whose `look` changed, so that focus and a playing video survive a poll. */
export function drawList(list, items, look, draw) {
  const before = drawn.get(list) ?? new Map();
  const now = new Map();
  for (const item of items) {
    const key = JSON.stringify(look(item));
    now.set(key, before.get(key) ?? draw(item));
  }
  for (const [key, row] of before) if (!now.has(key)) row.remove();
  [...now.values()].forEach(
    (row, place) => list.children[place] === row || list.insertBefore(row, list.children[place] ?? null),
  );
  drawn.set(list, now);
}

let toastTimer;

export function toast(message) {
  const box = Object.assign(document.getElementById("toast"), { textContent: message, hidden: false });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (box.hidden = true), 7000);
}
