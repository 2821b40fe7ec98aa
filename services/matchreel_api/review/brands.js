import { api } from "./api.js";
import { answered, byId, element, onPress, partsOf, write } from "./dom.js";
import { sendParts, startUpload } from "./transfer.js";

const CHOSEN = "matchreel-brand";
const FILES = ["logo", "font", "opening", "closing"];

/** Fills `select` with the tenant's brands, and remembers the choice. */
export async function offerBrands(select, signal) {
  select.append(element("option", { value: "" }, "None"));
  select.onchange = () => localStorage.setItem(CHOSEN, select.value);
  const { data } = await api("GET", "brands?limit=200", { signal });
  select.append(...data.map(({ id, name }) => element("option", { value: id }, name)));
  if (data.some(({ id }) => id === localStorage.getItem(CHOSEN))) select.value = localStorage.getItem(CHOSEN);
}

/** `add` is the button that makes one. */
export function mountBrands(select, add, signal) {
  onPress(add, async () => {
    const brand = await askBrand(signal);
    if (!brand) return;
    if (![...select.options].some(({ value }) => value === brand.id))
      select.append(element("option", { value: brand.id }, brand.name));
    select.value = brand.id;
    select.onchange();
  });
  offerBrands(select, signal);
}

/** Asks until the service takes it, or the editor gives up. */
async function askBrand(signal) {
  const { root, form, problem } = partsOf(byId("new-brand"));
  form.reset();
  write(problem, "");
  while (await answered(root)) {
    const body = Object.fromEntries([...new FormData(form)].filter(([name]) => !FILES.includes(name)));
    try {
      for (const kind of FILES) {
        const [file] = form.elements[kind].files;
        if (!file) continue;
        if (!file.size) throw new Error(`${file.name} is empty.`);
        const upload = await startUpload(file, signal);
        body[`${kind}_id`] = upload.id;
        await sendParts(file, upload, signal, () => {});
      }
      return await api("POST", "brands", { body, signal });
    } catch (error) {
      const sent = FILES.map((kind) => body[`${kind}_id`]).filter(Boolean);
      for (const id of sent) api("DELETE", `uploads/${id}`).catch(() => {});
      if (signal.aborted) return;
      write(problem, error.message);
    }
  }
}
