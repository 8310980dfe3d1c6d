// One field as text: clipped when long, coloured when code, with evidence and hits marked in place.
//
// A mark is { start, end, role, reveal }. One with `reveal` is shown even where the text is clipped or folded.

import { button, count, h } from "./dom.js";
import { blocksOf, tokensOf } from "./syntax.js";

const HEAD = { prose: { lines: 14, characters: 1400 }, other: { lines: 9, characters: 800 } };
const TAIL = { lines: 3, characters: 240 };
const AROUND_MARK = { lines: 2, characters: 200 };
const SMALLEST_GAP = 160;

export const overlapping = (ranges, start, end) => ranges.filter((range) => range.start < end && range.end > start);

function coloured(text, start, end, tokens) {
  const parts = [];
  let position = start;
  for (const token of overlapping(tokens, start, end)) {
    const from = Math.max(token.start, start);
    parts.push(text.slice(position, from));
    position = Math.min(token.end, end);
    parts.push(h(`span.${token.name}`, text.slice(from, position)));
  }
  return [...parts, text.slice(position, end)];
}

/** The nodes for `text.slice(start, end)`. */
export function paint(text, start, end, marks, tokens = []) {
  const inside = overlapping(marks, start, end);
  const edges = inside.flatMap((mark) => [mark.start, mark.end]).filter((edge) => edge > start && edge < end);
  const cuts = [...new Set([start, ...edges, end])].sort((a, b) => a - b);
  return cuts.slice(1).map((to, index) => {
    const roles = new Set(overlapping(inside, cuts[index], to).map((mark) => mark.role));
    const content = coloured(text, cuts[index], to, tokens);
    return roles.size ? h(`mark.${[...roles].join(".")}`, content) : content;
  });
}

/** Where a stretch of so many lines or characters ends, going forward (+1) or back (-1). */
function reach(text, from, { lines, characters }, direction) {
  const limit = Math.max(0, Math.min(text.length, from + direction * characters));
  const stretch = text.slice(Math.min(from, limit), Math.max(from, limit)).split("\n");
  const kept = direction > 0 ? stretch.slice(0, lines) : stretch.slice(-lines);
  const words = kept.join("\n");
  const endsInWord = kept.length === stretch.length && limit > 0 && limit < text.length;
  const whole = endsInWord ? words.replace(direction > 0 ? /\s\S{0,30}$/ : /^\S{0,30}\s/, "") : words;
  return from + direction * whole.length;
}

/** The ranges of a long text that stay visible: its start, its end, and around what must be revealed. */
function visibleRanges(text, marks, kind) {
  const around = ({ start, end }) => [reach(text, start, AROUND_MARK, -1), reach(text, end, AROUND_MARK, 1)];
  const wanted = [
    [0, reach(text, 0, HEAD[kind] ?? HEAD.other, 1)],
    ...marks.filter((mark) => mark.reveal).map(around),
    [reach(text, text.length, TAIL, -1), text.length],
  ].sort((a, b) => a[0] - b[0]);
  const ranges = [wanted[0]];
  for (const [start, end] of wanted) {
    const previous = ranges.at(-1);
    if (start - previous[1] < SMALLEST_GAP) previous[1] = Math.max(previous[1], end);
    else ranges.push([start, end]);
  }
  return ranges;
}

function renderRange(text, [start, end], marks, kind) {
  const blocks = kind === "prose" ? blocksOf(text) : [{ start: 0, end: text.length, kind }];
  return overlapping(blocks, start, end).map((block) => {
    const own = text.slice(block.start, block.end);
    const shift = (range) => ({ ...range, start: range.start - block.start, end: range.end - block.start });
    let [from, to] = [Math.max(start - block.start, 0), Math.min(end - block.start, own.length)];
    while (from < to && "\r\n".includes(own[from])) from++;
    while (from < to && !own[to - 1].trim()) to--;
    const tokens = tokensOf(own, block.kind);
    return from < to && h(`.text.${block.kind}`, paint(own, from, to, marks.map(shift), tokens));
  });
}

/** Shows `render(isOpen, toggle)`, and renders again on toggle. `fold` is { key, unfolded }. */
export function foldable({ key, unfolded }, render) {
  const toggle = () => {
    if (!unfolded.delete(key)) unfolded.add(key);
    const former = element;
    const hadFocus = former.matches(":focus-within");
    former.replaceWith((element = render(unfolded.has(key), toggle)));
    if (hadFocus) element.querySelector("button")?.focus({ preventScroll: true });
    if (!unfolded.has(key)) element.scrollIntoView({ block: "nearest" });
  };
  let element = render(unfolded.has(key), toggle);
  return element;
}

/** `kind` is "prose", "code" or "output". */
export function renderText(text, { marks, kind, fold }) {
  const ranges = visibleRanges(text, marks, kind);
  if (ranges.length === 1) return h("", renderRange(text, ranges[0], marks, kind));
  return foldable(fold, (isOpen, toggle) => {
    if (isOpen) {
      return h("", renderRange(text, [0, text.length], marks, kind), button("Show less", toggle, { kind: "gap" }));
    }
    const parts = ranges.map((range, index) => {
      const hidden = index ? text.slice(ranges[index - 1][1], range[0]) : "";
      const lines = hidden.trim().split("\n").length;
      const size = lines > 2 ? count(lines, "more line") : count(hidden.length, "more character");
      return [hidden && button(`Show all · ${size}`, toggle, { kind: "gap" }), renderRange(text, range, marks, kind)];
    });
    return h("", parts);
  });
}
