import { api, follow, isUnfinished } from "./api.js";
import { element } from "./dom.js";
import { percent } from "./format.js";

const MEASURES = { precision: "Precision", recall: "Recall", f1: "F1" };

export async function mountTaste({ figures, train, training }, signal) {
  const watch = (ordered) =>
    follow(signal, "trainings", ordered, (now) => {
      train.disabled = isUnfinished(now);
      training.replaceChildren(...outcome(now));
    });
  train.onclick = async () => watch(await api("POST", "trainings", {}));

  const [summary, latest] = await Promise.all([
    api("GET", "feedback-summary"),
    api("GET", "trainings?limit=1"),
  ]);
  const shown = {
    "Matches reviewed": summary.reviewed_jobs,
    "Bad coverage": percent(summary.bad_coverage),
    "Accepted or added": summary.accepted + summary.added,
    Rejected: summary.rejected,
  };
  for (const [name, value] of Object.entries(shown))
    figures.append(element("div", {}, element("dt", {}, name), element("dd", {}, String(value))));
  if (latest.data.length) await watch(latest.data[0]);
}

function outcome({ percent: done, error, report }) {
  if (error) return [element("p", { className: "problem small" }, error.message)];
  if (!report) return [element("progress", { max: 100, value: done })];
  const row = (name, ...cells) =>
    element("tr", {}, element("th", {}, name), ...cells.map((cell) => element("td", {}, cell)));
  const rows = Object.entries(MEASURES).map(([key, name]) =>
    row(name, percent(report.current[key]), percent(report.new[key])),
  );
  return [
    element("p", { className: "small" }, report.reason),
    element("table", {}, row(`${report.held_out.length} held out`, "Before", "New"), ...rows),
  ];
}
