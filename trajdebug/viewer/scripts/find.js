// Find in the run. It searches the records, not the page, so folded and undrawn text counts.

import { button, debounce, figure, h } from "./dom.js";
import { fieldsOf } from "./session.js";

const MOST_HITS = 20_000;

/** Regex source for some words, as typed or as JSON would escape them: logs often hold 中 as \u4e2d. */
export function sourceFor(words) {
  const either = (unit) => {
    const hex = unit.charCodeAt(0).toString(16).padStart(4, "0");
    if (unit > "\x7f") return `(?:\\u${hex}|\\\\u${hex})`;
    return `${'"\\/'.includes(unit) ? "\\\\?" : ""}\\u${hex}`;
  };
  return words.split("").map(either).join("");
}

/** Yield each match in some steps, shaped like a quote. */
export function* matchesIn(steps, pattern) {
  for (const step of steps) {
    for (const [field, text] of fieldsOf(step)) {
      for (const match of text.matchAll(pattern)) yield { step: step.step, field, start: match.index, text: match[0] };
    }
  }
}

export class Finder {
  input = h("input", { type: "search", placeholder: "Find in the run  ( / )", "aria-label": "Find in the run" });
  #status = h("span.find-status", { role: "status" });
  #hits = [];
  #index = 0;
  #searched = "";

  constructor(viewer) {
    this.viewer = viewer;
    this.element = h(
      ".finder",
      this.input,
      this.#status,
      button("↑", () => this.move(-1), { "aria-label": "Previous match", title: "Previous match (Shift+Enter)" }),
      button("↓", () => this.move(1), { "aria-label": "Next match", title: "Next match (Enter)" }),
    );
    this.input.addEventListener(
      "input",
      debounce(() => this.#isStale() && this.search(), 120),
    );
    this.input.addEventListener("keydown", (event) => {
      // Enter also ends the composition of a Chinese word, which is no request to move on.
      if (event.key === "Enter" && !event.isComposing) this.move(event.shiftKey ? -1 : 1);
    });
  }

  #isStale() {
    return this.input.value !== this.#searched;
  }

  search() {
    const { viewer } = this;
    this.#searched = this.input.value;
    viewer.pattern = this.#searched ? new RegExp(sourceFor(this.#searched), "gi") : null;
    viewer.target = null;
    this.#hits = [];
    const steps = viewer.pattern ? viewer.steps.filter((step) => viewer.passesFilters(step)) : [];
    for (const hit of matchesIn(steps, viewer.pattern)) if (this.#hits.push(hit) === MOST_HITS) break;
    this.#index = 0;
    viewer.emit("cards");
    this.#show();
  }

  move(direction) {
    if (this.#isStale()) return this.search();
    this.#index = (this.#index + direction + this.#hits.length) % (this.#hits.length || 1);
    this.#show();
  }

  #show() {
    const total = `${figure(this.#hits.length)}${this.#hits.length === MOST_HITS ? "+" : ""}`;
    const position = this.#hits.length ? `${figure(this.#index + 1)} of ${total}` : "No match";
    this.#status.textContent = this.#searched && position;
    if (this.#hits.length) this.viewer.goToQuote(this.#hits[this.#index]);
  }
}
