// The row above the transcript: find, moving between errors, filters and the level of detail.

import { button, clip, count, figure, fill, h, switcher } from "./dom.js";
import { showKeys } from "./keys.js";
import { STATES } from "./states.js";

const DETAILS = [
  ["high", "High", "Everything (1)"],
  ["medium", "Medium", "Intent, action, result and state change (2)"],
  ["low", "Low", "Progress, key entities and open commitments (3)"],
];

function tally(names) {
  const counts = new Map();
  for (const name of names) counts.set(name, (counts.get(name) ?? 0) + 1);
  return [...counts].sort((a, b) => b[1] - a[1]).map(([name, n]) => [name, `${clip(name, 50)} (${figure(n)})`]);
}

function filterMenu(viewer, name, label, choices, changed) {
  const options = [["", `Any ${name}`], ...choices].map(([value, text]) => h("option", { value }, text));
  const onchange = (event) => {
    viewer.filters[name] = event.target.value;
    changed();
  };
  return h("select", { "aria-label": label, onchange }, options);
}

function renderFilters(viewer, finder) {
  const steps = viewer.steps.slice(1);
  const status = h("span.quiet", { role: "status" });
  const changed = () => {
    const isFiltered = Object.values(viewer.filters).some(Boolean);
    const passing = steps.filter((step) => viewer.passesFilters(step)).length;
    fill(status, isFiltered && `${figure(passing)} of ${count(viewer.last, "step")}`);
    viewer.emit("steps");
    if (viewer.pattern) finder.search();
  };
  const tools = steps.flatMap((step) => [...new Set(step.calls?.map((call) => call.name))]);
  const states = Object.entries(STATES).map(([state, { sign, gloss }]) => [state, `${sign} ${state}: ${gloss}`]);
  const menus = [
    filterMenu(viewer, "actor", "Actor", tally(steps.map((step) => step.actor)), changed),
    filterMenu(viewer, "tool", "Tool", tally(tools), changed),
    filterMenu(viewer, "state", "State", [["any", "Every step with an error"], ...states], changed),
  ];
  const element = h(".filters", { hidden: true }, menus, status);
  // Closing the row clears it, so that no step is ever hidden by a filter that is out of sight.
  const toggle = () => {
    element.hidden = !element.hidden;
    opener.setAttribute("aria-pressed", String(!element.hidden));
    for (const menu of menus) menu.value = "";
    viewer.filters = { actor: "", tool: "", state: "" };
    if (element.hidden) changed();
  };
  const opener = button("Filter", toggle, { "aria-pressed": "false" });
  viewer.on("escape", () => element.hidden || toggle());
  return [opener, element];
}

function stepBox(viewer) {
  const go = () => {
    viewer.goTo(/^\s*\d+\s*$/.test(input.value) ? Number(input.value) : viewer.step);
    input.blur();
  };
  const input = h("input", { inputmode: "numeric", "aria-label": "Step", onchange: go, onfocus: () => input.select() });
  viewer.on("position", () => (input.value = viewer.step));
  return h("label.step-box", "Step", input, `of ${figure(viewer.last)}`);
}

export function renderToolbar(viewer, finder) {
  const [filterOpener, filters] = renderFilters(viewer, finder);
  const detail = h("");
  const drawDetail = () =>
    fill(
      detail,
      switcher("Detail", DETAILS, viewer.detail, (to) => viewer.setDetail(to)),
    );
  viewer.on("steps", drawDetail);
  const errors = h(
    ".switcher",
    button("‹", () => viewer.goToError(-1), { "aria-label": "Previous error", title: "Previous error (p)" }),
    button("Next error ›", () => viewer.goToError(1), { "aria-label": "Next error", title: "Next error (n)" }),
  );
  const keys = button("?", () => showKeys(viewer), { "aria-label": "Keys", title: "Keys (?)" });
  return [h(".toolbar", finder.element, stepBox(viewer), errors, filterOpener, drawDetail(), keys), filters];
}
