import { api, isUnfinished, may, watch } from "./api.js";
import { assign, element, keyedList, onPress, write } from "./dom.js";
import { counted, dotted, percent, sentence, sportName, when } from "./format.js";

const BUILT_IN = { id: "built-in" };
const MEASURES = {
  precision: "Of its picks, those you wanted",
  recall: "Of those you wanted, its picks",
  f1: "Both in one figure",
};

/** What the editors' verdicts add up to, the model in use, and training a new one. */
export function mountTaste(parts, signal) {
  const { train, progress, trainingProblem, report } = parts;
  const paths = ["feedback-summary", "models?limit=200", "trainings?limit=1"];
  const load = () => Promise.all(paths.map((path) => api("GET", path, { signal })));
  const drawModels = mountModels(parts, () => refresh());
  const drawReport = keyedList(report, (training) => training.id, reportOf);
  let refusal;
  parts.modelChoice.disabled = !may("admin");

  const refresh = watch(signal, load, ([summary, models, trainings]) => {
    write(parts.reviewed, String(summary.reviewed_jobs));
    write(parts.liked, String(summary.accepted + summary.added));
    write(parts.rejected, String(summary.rejected));
    write(parts.rejectedTime, percent(summary.bad_coverage));
    drawModels(models.data);
    const [latest] = trainings.data;
    const isTraining = Boolean(latest) && isUnfinished(latest);
    train.disabled = isTraining;
    assign(progress, { hidden: !isTraining, value: latest?.percent ?? 0 });
    write(trainingProblem, refusal ?? (latest?.error && sentence(latest.error.message)));
    drawReport(latest?.report ? [latest] : []);
    return isTraining;
  });
  onPress(train, async () => {
    refusal = await api("POST", "trainings", { body: {} }).then(
      () => undefined,
      (error) => error.message,
    );
    refresh();
  });
}

function mountModels({ models }, refresh) {
  let inUse = BUILT_IN;
  let isSwitching = false;

  function choice(model) {
    const radio = element("input", { type: "radio", name: "model" });
    radio.onchange = async () => {
      const [{ id }, is_default] = model === BUILT_IN ? [inUse, false] : [model, true];
      inUse = model;
      isSwitching = true;
      try {
        await api("PATCH", `models/${id}`, { body: { is_default } });
      } finally {
        isSwitching = false;
        refresh();
      }
    };
    const sport = model.card?.settings.sport;
    const name = model.card
      ? dotted(model.card.name, sport && sportName(sport), when(model.created_at))
      : "Built-in";
    const root = element("label", { className: "choice" }, radio, name);
    return { root, update: () => (radio.checked = model.id === inUse.id) };
  }
  const draw = keyedList(models, (model) => model.id, choice);
  return (own) => {
    if (!isSwitching) inUse = own.find((model) => model.is_default) ?? BUILT_IN;
    draw([BUILT_IN, ...own]);
  };
}

function reportOf({ report: { reason, held_out, skipped, current, new: trained } }) {
  const note = (text) => element("p", { className: "muted small" }, text);
  const row = (name, ...cells) =>
    element("tr", {}, element("th", {}, name), ...cells.map((cell) => element("td", {}, cell)));
  const rows = Object.entries(MEASURES).map(([key, name]) =>
    row(name, percent(current[key]), percent(trained[key])),
  );
  if (trained.goals)
    rows.push(
      row("Your goals found", ...[current, trained].map((each) => `${each.goals_found} of ${each.goals}`)),
    );
  const compared = held_out.length && [
    element("table", {}, row("", "Before", "New"), ...rows),
    note(
      `Compared on ${counted(held_out.length, "recording")}, each judged by a model that had not learned from it.`,
    ),
  ];
  const leftOut = [...new Set(Object.values(skipped ?? {}))].map((why) => note(`Left out: ${why}`));
  return {
    root: element(
      "div",
      {},
      element("p", { className: "small" }, sentence(reason)),
      ...(compared || []),
      ...leftOut,
    ),
  };
}
