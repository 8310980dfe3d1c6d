// The viewer in the offline report, where every answer is already in the file.

import { renderAnswer } from "./answer.js";
import { button, fill, h, switcher } from "./dom.js";
import { LifecycleGraph } from "./graph.js";
import { renderStrip } from "./strip.js";
import { mountViewer } from "./viewer.js";

const PAGES = [
  ["timeline", "Timeline"],
  ["graph", "Lifecycle graph"],
];
const packed = JSON.parse(document.getElementById("data").textContent);
const reportBar = document.querySelector(".report-bar");
const stepInHash = () => Number(/^#step=(\d+)$/.exec(location.hash)?.[1]);
const fileHost = {
  live: false,
  ask: async (name, argument) => (name === "view" ? packed.views[argument] : packed[name]),
  link: (step) => new URL(`#step=${step}`, location.href).href,
  moved: (step) => history.replaceState(null, "", `#step=${step}`),
};

function bothPages(viewer) {
  const parts = {
    timeline: [renderAnswer(viewer), renderStrip(viewer)],
    graph: [new LifecycleGraph(viewer, packed.graph).element],
  };
  const menu = reportBar.appendChild(h("nav"));
  const show = (chosen) => {
    for (const [page] of PAGES) for (const part of parts[page]) part.hidden = page !== chosen;
    fill(menu, switcher("Page", PAGES, chosen, show));
  };
  show("timeline");
  return Object.values(parts);
}

function flipTheme() {
  const { style } = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
}

const [reportViewer] = mountViewer(document.querySelector("main"), packed, fileHost, stepInHash(), bothPages);
reportBar.append(button("◐ Theme", flipTheme));
addEventListener("hashchange", () => Number.isInteger(stepInHash()) && reportViewer.goTo(stepInHash()));
