import { connection, lackedScopes, request, savedKey } from "./api.js";
import { showArchive } from "./archive.js";
import { ask, byId, onPress, show, tamePointer, toast, write } from "./dom.js";
import { edits } from "./edits.js";
import { counted } from "./format.js";
import { showLive } from "./live.js";
import { showMatch } from "./match.js";
import { showMatches } from "./matches.js";
import { mountStatus } from "./status.js";
import { uploads } from "./uploads.js";

const REVOKED =
  "Your key no longer works: it may have been revoked. Sign in with another, and your work goes on.";

let view = new AbortController();

function route(signInProblem) {
  view.abort();
  view = new AbortController();
  for (const dialog of document.querySelectorAll("dialog[open]")) dialog.close();
  byId("sign-out").hidden = !savedKey();
  document.body.dataset.lacks = lackedScopes();
  const [, place, query] = location.hash.match(/^([^?]*)(.*)$/);
  const asked = new URLSearchParams(query);
  const jobId = place.match(/^#\/jobs\/(\w+)$/)?.[1];
  if (!savedKey()) showSignIn(signInProblem);
  else if (jobId) showMatch(jobId, parseFloat(asked.get("at")), view.signal);
  else if (/^#\/live\/\w+$/.test(place)) showLive(place.split("/")[2], view.signal);
  else if (place === "#/search") showArchive(asked, view.signal);
  else showMatches(view.signal);
}

function showSignIn(firstProblem) {
  const { key, problem, submit } = show("sign-in");
  write(problem, firstProblem);
  key.focus();
  // Enter in the field presses the button too.
  submit.addEventListener("click", (event) => event.preventDefault());
  onPress(submit, async () => {
    const typed = encodeURIComponent(key.value.trim());
    let scopes;
    try {
      ({ scopes } = await request(typed, "GET", "key"));
    } catch (error) {
      return write(problem, error.mayPass ? error.message : "That key is wrong or revoked.");
    }
    if (!scopes.includes("read")) return write(problem, "That key can only submit: this page needs one that reads.");
    connection.signIn(typed, scopes);
    route();
  });
}

/** It leaves nothing of this tenant's in the browser. */
async function signOut() {
  const unsaved = [...edits.waiting, ...edits.refused];
  const lost = [
    unsaved.length && counted(unsaved.length, "unsaved edit"),
    uploads.all.length && counted(uploads.all.length, "unfinished upload"),
  ].filter(Boolean);
  const question = {
    title: "Sign out?",
    text: `You would lose ${lost.join(" and ")}.`,
    yes: "Sign out",
    no: "Stay",
  };
  if (lost.length && !(await ask(question))) return;
  edits.discard(unsaved);
  for (const upload of uploads.all) uploads.cancel(upload);
  sessionStorage.clear();
  location.reload();
}

/** An action throws what the editor should be told. Any other kind of error is a fault, for the console too. */
function report(event, error) {
  const isViewLeft = error?.name === "AbortError";
  if (isViewLeft || error?.name === "Error") event.preventDefault();
  if (error && !isViewLeft) toast(error.message);
}

addEventListener("unhandledrejection", (event) => report(event, event.reason));
addEventListener("error", (event) => report(event, event.error));
addEventListener("hashchange", () => route());
connection.addEventListener("revoked", () => route(REVOKED));
byId("sign-out").onclick = signOut;
tamePointer();
mountStatus();
route();
edits.resume();
uploads.resume();
