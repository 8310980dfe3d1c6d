// Puts the parts together: a diagnosis or a graph, and the transcript that both lead into.

import { button, debounce, fill, h } from "./dom.js";
import { Finder } from "./find.js";
import { listenToKeys } from "./keys.js";
import { originButton } from "./origin.js";
import { Session } from "./session.js";
import { renderToolbar } from "./toolbar.js";
import { Transcript } from "./transcript.js";

const MESSAGE_MILLISECONDS = 4000;

function renderPanel(viewer) {
  const element = h("aside.panel", { hidden: true });
  const close = button("✕", () => viewer.emit("panel"), { "aria-label": "Close", kind: "plain" });
  viewer.on("panel", (title, content) => {
    element.hidden = !title;
    fill(element, h("header", h("h3", title), close), content);
  });
  viewer.on("escape", () => viewer.emit("panel"));
  return element;
}

function renderMessages(viewer) {
  const element = h(".message", { role: "status", onclick: () => fill(element) });
  let timer;
  viewer.on("message escape", (text, stays) => {
    fill(element, text);
    clearTimeout(timer);
    if (!stays) timer = setTimeout(() => fill(element), MESSAGE_MILLISECONDS);
  });
  return element;
}

function renderConnection(viewer) {
  const element = h(".offline", { role: "alert" });
  const words = "The connection to trajdebug is gone. You can read on, but nothing is saved until it runs again.";
  viewer.on("connection", (isUp) => fill(element, !isUp && words));
  return element;
}

/**
 * Show a run inside `parent`, at `step` if the run has it. `overview(viewer, data)` gives the parts around the
 * transcript. Returns the session, and a function that takes it all down again.
 */
export function mountViewer(parent, data, host, step, overview) {
  const viewer = new Session(data, host);
  const transcript = new Transcript(viewer);
  const finder = new Finder(viewer);
  const reader = h(".reader", renderConnection(viewer), renderToolbar(viewer, finder), transcript.element);
  const floating = [renderPanel(viewer), renderMessages(viewer), originButton(viewer, transcript.element)];
  if (Number.isInteger(step) && step <= viewer.last) viewer.step = Math.max(0, step);
  const root = h(".viewer", overview(viewer, data), reader, floating);
  const mounted = new AbortController();
  parent.append(root);
  listenToKeys(viewer, root, finder, mounted.signal);
  viewer.goTo(viewer.step);
  transcript.element.focus({ preventScroll: true });
  // In a narrow window the transcript is below the answer, where a jump would go unseen.
  viewer.on("jump", () => {
    const isOpeningDetails = root.querySelector(".answer summary:is(:hover, :focus)");
    const isFromAnswer = root.querySelector(".answer:is(:hover, :focus-within)");
    if (isFromAnswer && !isOpeningDetails) reader.scrollIntoView({ block: "nearest" });
  });
  let stepInUrl = viewer.step;
  const updateUrl = () => {
    if (!mounted.signal.aborted && stepInUrl !== viewer.step) host.moved((stepInUrl = viewer.step));
  };
  viewer.on("position", debounce(updateUrl, 150));
  const unmount = () => {
    mounted.abort();
    viewer.emit("unmount");
    root.remove();
  };
  return [viewer, unmount];
}
