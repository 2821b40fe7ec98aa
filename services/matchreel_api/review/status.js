import { connection } from "./api.js";
import { assign, byId, element, keyedList, partsOf, write } from "./dom.js";
import { edits } from "./edits.js";
import { counted } from "./format.js";

/** What every view shows: whether the service answers, and whether the edits are saved. */
export function mountStatus() {
  const { root, list, retry, discard } = partsOf(byId("refused"));
  retry.onclick = () => edits.retryRefused();
  discard.onclick = () => edits.discard(edits.refused);
  const drawRefused = keyedList(
    list,
    (edit) => edit.id + edit.refusal,
    ({ about, refusal }) => ({ root: element("li", {}, `Not saved: ${about}. ${refusal}`) }),
  );

  function draw() {
    const [className, textContent] = saving();
    assign(byId("saving"), { className: `state ${className}`, textContent, hidden: !textContent });
    const kept = edits.waiting.length ? " Your edits are kept in this browser." : "";
    write(byId("trouble"), connection.trouble && `${connection.trouble} Trying again.${kept}`);
    drawRefused(edits.refused);
    root.hidden = !edits.refused.length;
  }
  edits.addEventListener("change", draw);
  connection.addEventListener("trouble", draw);
}

function saving() {
  const { waiting, refused, hasSaved } = edits;
  if (waiting.length && !connection.trouble) return ["processing", "Saving…"];
  if (waiting.length) return ["waiting", `${counted(waiting.length, "edit")} waiting`];
  if (refused.length) return ["failed", "Not saved"];
  return ["succeeded", hasSaved ? "Saved" : ""];
}
