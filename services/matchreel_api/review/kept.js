/** Records that outlast the tab, by their `id`. Each is an item of its own, so no tab overwrites another's. */
export class Kept {
  #prefix;

  constructor(kind) {
    this.#prefix = `matchreel-${kind}:`;
  }

  /** In the order of their ids. */
  all() {
    const names = Object.keys(localStorage).filter((name) => name.startsWith(this.#prefix));
    return names
      .sort()
      .map((name) => JSON.parse(localStorage.getItem(name)))
      .filter(Boolean);
  }

  put(record) {
    localStorage.setItem(this.#prefix + record.id, JSON.stringify(record));
  }

  delete({ id }) {
    localStorage.removeItem(this.#prefix + id);
  }

  /** `listener` gets the id that another tab wrote, and the record, or null if it was deleted. */
  onOtherTab(listener) {
    addEventListener("storage", ({ key, newValue }) => {
      if (key?.startsWith(this.#prefix)) listener(key.slice(this.#prefix.length), JSON.parse(newValue));
    });
  }
}
