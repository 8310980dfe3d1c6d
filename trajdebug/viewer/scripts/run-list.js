// One page of the stored runs. Unlike Streamlit's grid it has real links, wraps its text, and needs no pandas.

import { figure, fill, h, withCode } from "./dom.js";
import { CRITICAL_SIGN } from "./states.js";

const OUTCOME_WORDS = { failed: "✕ failed", passed: "✓ passed", unknown: "outcome unknown" };

function answerOf({ critical, grounds, basis, summary, outcome, failure }) {
  if (outcome === "passed" && !critical) return h("span.quiet", "None: the run passed");
  if (failure === "infrastructure" && !critical) return h("span.quiet", "None: this says nothing about the agent");
  if (!critical) return h("span.quiet", "No step to blame was found");
  if (grounds === "position") return h("span.quiet", `None was found; start reading at step ${critical}`);
  const standing = grounds === "correction" ? "corrected" : basis === "suspect" && "unproven";
  return h(
    "span.clamp",
    h("b.blamed", `${CRITICAL_SIGN} Step ${critical}`),
    standing && h("span.tag", standing),
    withCode(` · ${summary}`.replace(new RegExp(`^ · Step ${critical}(?=[ ,])`), "")),
  );
}

function endingOf({ outcome, failure, failure_title: title, failure_summary: summary }) {
  if (!failure) return h(`span.outcome-${outcome}`, OUTCOME_WORDS[outcome]);
  const heading = failure === "infrastructure" ? h("b.outcome-unknown", `! ${title}`) : h("b.outcome-failed", `✕ ${title}`);
  return h("span.clamp", { title: summary }, heading, " · ", summary);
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
        { title: `${run.file}, added ${stored}` },
        `${run.task_id?.replace(/^\d+$/, "Task $&") ?? run.file} · ${run.format}`,
        run.tags.map((tag) => h("span.tag", tag)),
      ),
    ),
    h("td", endingOf(run)),
    h("td", answerOf(run)),
    h("td.figure", figure(run.steps)),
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
    ["Task", "Outcome", "Critical step"].map((title) => h("th", title)),
    h("th.figure", "Steps"),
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
