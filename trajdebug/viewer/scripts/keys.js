// The keyboard.

import { h } from "./dom.js";

const KEYS = [
  ["n", "Next error", (viewer) => viewer.goToError(1)],
  ["p", "Previous error", (viewer) => viewer.goToError(-1)],
  ["j", "Next step", (viewer) => viewer.goToNearest(viewer.listed(), 1)],
  ["k", "Previous step", (viewer) => viewer.goToNearest(viewer.listed(), -1)],
  ["c", "The critical step", (viewer) => viewer.critical && viewer.goTo(viewer.critical.step)],
  ["t", "The task", (viewer) => viewer.goTo(0)],
  ["e", "The end of the run", (viewer) => viewer.goTo(viewer.last)],
  ["/", "Find in the run", (_, finder) => finder.input.select()],
  ["1", "High detail", (viewer) => viewer.setDetail("high")],
  ["2", "Medium detail", (viewer) => viewer.setDetail("medium")],
  ["3", "Low detail", (viewer) => viewer.setDetail("low")],
  ["Escape", "Close what is open", (viewer) => viewer.emit("escape")],
  ["?", "This list", (viewer) => showKeys(viewer)],
];

export function showKeys(viewer) {
  viewer.emit("panel", "Keys", [
    h(
      "dl.keys",
      KEYS.map(([key, purpose]) => [h("dt", h("kbd", key)), h("dd", purpose)]),
    ),
    h("p.quiet", "Select any value in the transcript to ask where it came from."),
  ]);
}

export function listenToKeys(viewer, root, finder, signal) {
  const pressed = (event) => {
    if (document.querySelector("[role=dialog]")) return;
    const [origin] = event.composedPath();
    const isTyping = origin.matches?.("input:not([type=checkbox]), textarea, select, [contenteditable]");
    if (event.key === "Escape") {
      // In a box to type in, it only gives the keys back, and a filter stays in force.
      if (!origin.matches?.("input:not([type=checkbox])") && !event.isComposing) viewer.emit("escape");
      else viewer.emit("panel");
      if (root.contains(origin)) origin.blur();
      return;
    }
    // The browser's own find would see only the cards that are drawn.
    const isFind = event.key === "f" && (event.ctrlKey || event.metaKey) && origin !== finder.input;
    if (!isFind && (isTyping || event.ctrlKey || event.metaKey || event.altKey)) return;
    const action = KEYS.find(([key]) => key === (isFind ? "/" : event.key))?.[2];
    if (!action) return;
    event.preventDefault();
    event.stopPropagation();
    action(viewer, finder);
  };
  addEventListener("keydown", pressed, { capture: true, signal });
  // Streamlit cannot see that a field in here has the focus, and would take "r" for its own shortcut.
  root.addEventListener("keydown", (event) => event.stopPropagation());
}
