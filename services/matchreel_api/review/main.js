import { api, saveKey, savedKey, signOut } from "./api.js";
import { show, toast } from "./dom.js";
import { showMatch } from "./match.js";
import { showMatches } from "./matches.js";

let view = new AbortController();

async function route() {
  view.abort();
  view = new AbortController();
  document.getElementById("sign-out").hidden = !savedKey();
  const jobId = location.hash.match(/^#\/jobs\/(\w+)$/)?.[1];
  if (!savedKey()) return showSignIn();
  if (!jobId) return showMatches(view.signal);
  try {
    await showMatch(jobId, view.signal);
  } catch (error) {
    location.replace("#/");
    throw error;
  }
}

function showSignIn() {
  const { form, key, problem } = show("sign-in");
  key.focus();
  form.onsubmit = async (event) => {
    event.preventDefault();
    try {
      await api("GET", "jobs?limit=1", undefined, encodeURIComponent(key.value.trim()));
    } catch (error) {
      Object.assign(problem, {
        hidden: false,
        textContent: error.passing ? error.message : "That key is wrong or revoked.",
      });
      return;
    }
    saveKey(key.value.trim());
    route();
  };
}

addEventListener("hashchange", route);
addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  toast(event.reason.message);
});
// A file dropped beside the drop zone must not replace the page.
for (const name of ["dragover", "drop"]) addEventListener(name, (event) => event.preventDefault());
document.getElementById("sign-out").onclick = signOut;
route();
