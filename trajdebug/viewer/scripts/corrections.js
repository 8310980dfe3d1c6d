// The user's last word: the real critical step, errors that are none, and notes.
// Each click sends one edit, and the page changes only when the store has it.

import { button, h } from "./dom.js";
import { originOf } from "./states.js";

async function save(viewer, edit) {
  viewer.emit("message", "Saving…", true);
  try {
    await viewer.host.ask("correct", edit);
  } catch (error) {
    viewer.emit("message", `Not saved: ${error.message}.`, true);
    return false;
  }
  viewer.emit("message", "Saved.");
  return true;
}

const choose = (viewer, step) => save(viewer, { choose: step, seen: viewer.correction.critical });
const saveNote = (viewer, step, note) => save(viewer, { note, step, seen: viewer.diagnosis.notes[step] ?? "" });
const noteTitle = (step) => (step ? `Note on step ${step}` : "Note on the run");

export function chooseButton(viewer, step, label = "This is the real critical step") {
  return viewer.host.live && viewer.correction.critical !== step && button(label, () => choose(viewer, step));
}

/** Dismisses one error; or, where a step is ranked with no error, the step. */
export function dismissButton(viewer, step, id) {
  const error = viewer.diagnosis.instances.find((instance) => instance.id === id);
  const dismiss = error ? { step: originOf(error), object: error.object } : step;
  const title = error ? `${id} is no error` : `Step ${step} did nothing wrong`;
  return viewer.host.live && button("Not an error", () => save(viewer, { dismiss }), { title });
}

/** What is typed stays in this browser until it is saved, so leaving the page loses nothing. */
export function renderNoteEditor(viewer) {
  if (!viewer.host.live) return null;
  const key = `trajdebug-note-${viewer.run.id}`;
  const typed = JSON.parse(localStorage.getItem(key));
  const draft = typed && typed.text.trim() !== (viewer.diagnosis.notes[typed.step] ?? "") ? typed : null;
  const step = draft?.step ?? viewer.correction.critical ?? 0;
  const stored = viewer.diagnosis.notes[step] ?? "";
  const input = h("textarea", { "aria-label": "Note", rows: 3, placeholder: "What really went wrong?" });
  input.value = draft?.text ?? stored;
  const summary = h("summary", { onclick: () => setTimeout(() => input.focus()) });
  const keep = () => {
    const isUnsaved = input.value.trim() !== stored;
    if (isUnsaved) localStorage.setItem(key, JSON.stringify({ step, text: input.value }));
    else localStorage.removeItem(key);
    summary.textContent = isUnsaved ? `${noteTitle(step)}, not saved yet` : stored ? "Edit the note" : "Add a note";
    return isUnsaved;
  };
  input.addEventListener("input", keep);
  const submit = button("Save note", () => saveNote(viewer, step, input.value.trim()), { kind: "primary" });
  return h("details.note-editor", { open: keep() }, summary, input, submit);
}

/** What the user has said of this run, each part with a way to take it back. */
export function renderCorrection(viewer) {
  const { critical, dismissed, dismissed_errors: errors } = viewer.correction;
  const said = (text, undo) => h(".said", h("span", text), viewer.host.live && button("Undo", undo, { kind: "link" }));
  const restoring = (restore) => () => save(viewer, { restore });
  const notes = Object.entries(viewer.diagnosis.notes).map(([step, text]) => [Number(step), text]);
  return h(
    ".correction",
    critical && said(`Step ${critical} is marked as the critical step.`, () => choose(viewer, null)),
    dismissed.map((step) => said(`Step ${step} is marked as not an error.`, restoring(step))),
    errors.map((error) => said(`Marked as not an error at step ${error.step}: ${error.object}`, restoring(error))),
    notes.map(([step, text]) => step !== critical && said(`${noteTitle(step)}: ${text}`, () => saveNote(viewer, step, ""))),
  );
}
