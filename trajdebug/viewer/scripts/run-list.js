// One page of the stored runs. Unlike Streamlit's grid it has real links, wraps its text, and needs no pandas.

import { figure, fill, h } from "./dom.js";
import { CRITICAL_SIGN } from "./states.js";

const OUTCOME_WORDS = { failed: "✕ failed", passed: "✓ passed", unknown: "unknown" };

function answerOf({ critical, basis, summary, outcome, corrected }) {
  if (!critical) return h("span.quiet", outcome === "passed" ? "None: the run passed" : "No step to blame was found");
  const standing = corrected ? "corrected" : basis === "suspect" && "unproven";
  return h(
    "span.clamp",
    h("b.blamed", `${CRITICAL_SIGN} Step ${critical}`),
    standing && h("span.tag", standing),
    " ",
    summary,
  );
}

function renderRun(run, tick, open) {
  const onclick = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey || event.target.closest(".tick-cell")) return;
    event.preventDefault();
    open(run.run);
  };
  const link = h("a.clamp", { href: `timeline?run=${encodeURIComponent(run.run)}` }, run.task || "No task");
  const stored = new Date(run.stored_at).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
  return h(
    "tr",
    { onclick },
    h("td.tick-cell", tick),
    h(
      "td",
      link,
      h(
        ".origin",
        `${run.file} · ${run.format}`,
        run.tags.map((tag) => h("span.tag", tag)),
      ),
    ),
    h("td", answerOf(run)),
    h(`td.outcome-${run.outcome}`, OUTCOME_WORDS[run.outcome]),
    h("td.figure", figure(run.steps)),
    h("td.quiet", stored),
  );
}

export default function showRuns({ parentElement, data: runs, setStateValue, setTriggerValue }) {
  const table = parentElement.querySelector("table") ?? parentElement.appendChild(h("table.run-list"));
  const tickedIds = () => Array.from(table.querySelectorAll("tbody :checked"), (box) => box.value);
  const before = tickedIds();
  const report = () => setStateValue("ticked", tickedIds());
  const boxes = runs.map(({ run, file }) =>
    h("input", {
      type: "checkbox",
      value: run,
      checked: before.includes(run),
      "aria-label": `Tick ${file}`,
      onchange: report,
    }),
  );
  const tickAll = (event) => {
    for (const box of boxes) box.checked = event.target.checked;
    report();
  };
  const all = h("input", {
    type: "checkbox",
    checked: before.length === runs.length,
    "aria-label": "Tick all",
    onchange: tickAll,
  });
  const titles = [
    h("th", all),
    ["Task", "Critical step", "Outcome"].map((title) => h("th", title)),
    h("th.figure", "Steps"),
    h("th", "Added"),
  ];
  const open = (id) => setTriggerValue("opened", id);
  fill(
    table,
    h("thead", h("tr", titles)),
    h(
      "tbody",
      runs.map((run, index) => renderRun(run, boxes[index], open)),
    ),
  );
}
