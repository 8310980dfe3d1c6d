// The scrolling list of steps. Only the chunks near the window hold cards; the rest are blanks of their height.

import { renderCard } from "./card.js";
import { fill, h } from "./dom.js";

const STEPS_A_CHUNK = 8;
const GUESSED_HEIGHT = { high: 190, medium: 130, low: 60 };
const TOP_MARGIN = 6;

export class Transcript {
  element = h(".transcript", { tabindex: 0, role: "region", "aria-label": "Transcript" });
  #chunks = [];
  #chunkOf = new Map();
  #drawn = new Set();
  /** Where our own last scroll ended. Any other position is the user's doing. */
  #restingAt = 0;

  constructor(viewer) {
    this.viewer = viewer;
    viewer.on("steps diagnosis", () => this.#keepingPlace(() => this.#layOut()));
    viewer.on("cards", () => this.#keepingPlace(() => this.#drawn.forEach((chunk) => this.#draw(chunk))));
    viewer.on("jump", (former) => this.#jump(former));
    viewer.on("escape", () => this.element.querySelectorAll(".row.source").forEach((source) => source.remove()));
    this.element.addEventListener("scroll", () => this.#scrolled());
    this.element.addEventListener("click", (event) => this.#clicked(event));
    new ResizeObserver(() => this.#chunks.length && this.#settle()).observe(this.element);
  }

  /** List the steps that pass the filters, and one more that the user asked for by name. */
  #layOut(extra) {
    const steps = this.viewer.listed();
    if (extra !== undefined && !steps.includes(extra))
      steps.splice(steps.findLastIndex((n) => n < extra) + 1, 0, extra);
    this.#chunks = [];
    this.#chunkOf.clear();
    this.#drawn.clear();
    for (let start = 0; start < steps.length; start += STEPS_A_CHUNK) {
      const own = steps.slice(start, start + STEPS_A_CHUNK);
      const element = h(".chunk", { style: `height: ${own.length * GUESSED_HEIGHT[this.viewer.detail]}px` });
      const chunk = { steps: own, element };
      this.#chunks.push(chunk);
      for (const step of own) this.#chunkOf.set(step, chunk);
    }
    const ending = steps.length
      ? steps.at(-1) === this.viewer.last
        ? "End of the run"
        : ""
      : "No step passes these filters.";
    fill(
      this.element,
      this.#chunks.map((chunk) => chunk.element),
      h(".ending", ending),
    );
  }

  #draw(chunk) {
    fill(
      chunk.element,
      chunk.steps.map((step) => renderCard(this.viewer, step)),
    );
    chunk.element.style.height = "";
    this.#drawn.add(chunk);
  }

  #card(step) {
    const chunk = this.#chunkOf.get(step);
    if (chunk && !this.#drawn.has(chunk)) this.#draw(chunk);
    return chunk?.element.children[chunk.steps.indexOf(step)];
  }

  #topOf(element) {
    return element.getBoundingClientRect().top - this.element.getBoundingClientRect().top;
  }

  #visibleCards() {
    const cards = [...this.#drawn].flatMap((chunk) => [...chunk.element.children]);
    const isVisible = (card) =>
      this.#topOf(card) < this.element.clientHeight && this.#topOf(card) + card.offsetHeight > 3 * TOP_MARGIN;
    return cards.filter(isVisible).sort((a, b) => a.dataset.step - b.dataset.step);
  }

  /** Make a change without moving what the user is reading. */
  #keepingPlace(change) {
    const visible = this.#visibleCards();
    const anchor = visible.find((card) => Number(card.dataset.step) === this.viewer.step) ?? visible[0];
    const [step, top] = anchor ? [Number(anchor.dataset.step), this.#topOf(anchor)] : [this.viewer.step, 0];
    change();
    const listed = [...this.#chunkOf.keys()];
    const card = this.#card(listed.find((other) => other >= step) ?? listed.at(-1));
    if (!card) return;
    const staysVisible = Number(card.dataset.step) === step && top + card.offsetHeight > 3 * TOP_MARGIN;
    if (!this.#chunkOf.has(this.viewer.step)) this.viewer.step = Number(card.dataset.step);
    this.#scrollTo(card, staysVisible ? top : TOP_MARGIN);
  }

  #jump(former) {
    const { step, target } = this.viewer;
    if (!this.#chunkOf.has(step)) {
      for (const parent of this.viewer.ancestorsOf(step)) this.viewer.collapsed.delete(parent);
      this.#layOut(step);
    }
    for (const aim of [former, target]) {
      if (aim && this.#chunkOf.has(aim.step)) this.#card(aim.step).replaceWith(renderCard(this.viewer, aim.step));
    }
    const card = this.#card(step);
    const mark = card.querySelector("mark.target");
    const isFarDown = mark && this.#topOf(mark) - this.#topOf(card) > this.element.clientHeight * 0.7;
    this.#scrollTo(isFarDown ? mark : card, isFarDown ? this.element.clientHeight / 3 : TOP_MARGIN);
  }

  #scrollTo(element, top) {
    // Twice: the first time, the blanks below may be too short to scroll that far.
    for (let round = 0; round < 2; round++) {
      this.element.scrollTop += this.#topOf(element) - top;
      this.#drawNearby(element);
    }
    this.#restingAt = this.element.scrollTop;
    this.#report();
  }

  /** Draw the chunks within a window's height of the window, and blank those far away. */
  #drawNearby(anchor) {
    const height = this.element.clientHeight;
    const before = this.#topOf(anchor);
    const isWithin = ({ element }, margin) =>
      this.#topOf(element) < height + margin && this.#topOf(element) + element.offsetHeight > -margin;
    for (let next; height && (next = this.#nearbyChunks(height).find((chunk) => !this.#drawn.has(chunk)));) {
      this.#draw(next);
      const shift = this.#topOf(anchor) - before;
      if (shift) this.element.scrollTop += shift;
    }
    for (const chunk of this.#drawn) {
      if (isWithin(chunk, 4 * height) || chunk.element.contains(anchor)) continue;
      chunk.element.style.height = `${chunk.element.getBoundingClientRect().height}px`;
      chunk.element.replaceChildren();
      this.#drawn.delete(chunk);
    }
  }

  /** Index of the chunk that lies this far below the window's top, by bisection. */
  #chunkAt(offset) {
    let [low, high] = [0, this.#chunks.length - 1];
    while (low < high) {
      const middle = Math.ceil((low + high) / 2);
      if (this.#topOf(this.#chunks[middle].element) <= offset) low = middle;
      else high = middle - 1;
    }
    return low;
  }

  #nearbyChunks(height) {
    return this.#chunks.slice(this.#chunkAt(-height), this.#chunkAt(2 * height) + 1);
  }

  #settle() {
    this.#drawNearby(this.#visibleCards()[0] ?? this.#chunks[this.#chunkAt(0)].element);
    this.#restingAt = this.element.scrollTop;
    this.#report();
  }

  #scrolled() {
    if (!this.#chunks.length || Math.abs(this.element.scrollTop - this.#restingAt) < 1) return;
    this.#settle();
    const [first] = this.#visibleCards();
    if (first) this.viewer.step = Number(first.dataset.step);
    this.#report();
  }

  #clicked(event) {
    const card = event.target.closest("article");
    if (!card || event.target.closest("button")) return;
    this.viewer.step = Number(card.dataset.step);
    this.#report();
  }

  #report() {
    const steps = this.#visibleCards().map((card) => Number(card.dataset.step));
    for (const card of this.element.querySelectorAll("[aria-current]")) card.removeAttribute("aria-current");
    this.element.querySelector(`article[data-step="${this.viewer.step}"]`)?.setAttribute("aria-current", "step");
    if (steps.length) this.viewer.emit("position", steps[0], steps.at(-1));
  }
}
