// The user's last word: the real critical step, steps that are no error, and a note.

import { button, h } from "./dom.js";

function correct(viewer, changes) {
  // Kept at once, so that a second click builds on the first before its answer is back.
  viewer.correction = { ...viewer.correction, ...changes };
  return viewer.ask("correct", viewer.correction);
}

const without = (steps, step) => steps.filter((other) => other !== step);

export function chooseButton(viewer, step, label = "This is the real critical step") {
  const choose = () => correct(viewer, { critical: step, dismissed: without(viewer.correction.dismissed, step) });
  return viewer.host.live && viewer.correction.critical !== step && button(label, choose);
}

export function dismissButton(viewer, step) {
  const dismiss = () => {
    const { critical, dismissed } = viewer.correction;
    correct(viewer, { critical: critical === step ? null : critical, dismissed: [...without(dismissed, step), step] });
  };
  return viewer.host.live && button("Not an error", dismiss, { title: `Step ${step} did nothing wrong` });
}

export function renderNoteEditor(viewer) {
  if (!viewer.host.live) return null;
  const input = h("textarea", { "aria-label": "Note", rows: 3, placeholder: "What really went wrong?" });
  input.value = viewer.noteDraft ?? viewer.correction.note;
  input.addEventListener("input", () => (viewer.noteDraft = input.value));
  const save = () => {
    viewer.noteDraft = undefined;
    editor.open = false;
    correct(viewer, { note: input.value.trim() });
  };
  const editor = h(
    "details.note-editor",
    { open: viewer.noteDraft !== undefined },
    h(
      "summary",
      { onclick: () => setTimeout(() => input.focus()) },
      viewer.correction.note ? "Edit the note" : "Add a note",
    ),
    input,
    button("Save note", save, { kind: "primary" }),
  );
  return editor;
}

/** What the user has said of this run, each part with a way to take it back. */
export function renderCorrection(viewer) {
  const { critical, dismissed, note } = viewer.correction;
  const said = (text, changes) =>
    h(".said", h("span", text), viewer.host.live && button("Undo", () => correct(viewer, changes()), { kind: "link" }));
  return h(
    ".correction",
    critical && said(`Step ${critical} is marked as the critical step.`, () => ({ critical: null })),
    dismissed.map((step) =>
      said(`Step ${step} is marked as not an error.`, () => ({
        dismissed: without(viewer.correction.dismissed, step),
      })),
    ),
    note && note !== viewer.critical?.summary && h("p.user-note", h("b", "Note: "), note),
  );
}
