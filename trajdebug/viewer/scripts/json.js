// JSON as a tree that folds. It is read from the text itself, so marks keep their place and numbers their digits.

import { button, count, h, someOf } from "./dom.js";
import { foldable, overlapping, paint, renderText } from "./text.js";

const JSON_TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|[{}[\]]|[^\s,:{}[\]"]+/g;
const JSON_ESCAPE = /\\(?:u[\da-fA-F]{4}|["\\/bfnrt])/g;
const LONGEST_INLINE = 100;
const PREVIEW = 260;
const ROWS_AT_FIRST = 60;
const DEEPEST = 40;
const CODE_KEY = /^(?:command|cmd|code|script|patch|diff|sql|keystrokes|file_text|(?:old|new)_?str(?:ing)?)$/i;

export const unescapeJson = (text) => text.replace(JSON_ESCAPE, (escape) => JSON.parse(`"${escape}"`));

export function isJson(text) {
  if (!/^\s*[[{]/.test(text)) return false;
  try {
    return Object.keys(JSON.parse(text)).length > 0;
  } catch {
    return false;
  }
}

/** Nodes are { start, end, items }. An object's items are its keys and values in turn. */
function parseTree(text) {
  const open = [{ items: [] }];
  for (const { 0: token, index } of text.matchAll(JSON_TOKEN)) {
    if (token === "}" || token === "]") {
      open.pop().end = index + 1;
      continue;
    }
    const node = { start: index, end: index + token.length };
    open.at(-1).items.push(node);
    if (token === "{" || token === "[") open.push(Object.assign(node, { items: [] }));
  }
  return open[0].items[0];
}

/** A stretch of the text with its escapes read, and the marks moved to match. */
function readable(text, start, end, marks) {
  const moved = (offset) => unescapeJson(text.slice(start, Math.max(start, Math.min(end, offset)))).length;
  const inside = overlapping(marks, start, end);
  return [
    unescapeJson(text.slice(start, end)),
    inside.map((mark) => ({ ...mark, start: moved(mark.start), end: moved(mark.end) })),
  ];
}

function inline(text, start, end, marks) {
  const [shown, moved] = readable(text, start, end, marks);
  return paint(shown, 0, shown.length, moved);
}

function renderScalar(text, node, key, { marks, fold }) {
  if (text[node.start] !== '"') return h(".text.output.number", inline(text, node.start, node.end, marks));
  if (node.end - node.start === 2) return h(".text.output.quiet", '""');
  const [value, moved] = readable(text, node.start + 1, node.end - 1, marks);
  const isCode = CODE_KEY.test(key);
  const element = renderText(value, { marks: moved, kind: isCode ? "code" : "output", fold });
  if (isCode && /^(?:old|new)/i.test(key)) element.classList.add(/^old/i.test(key) ? "removed" : "added");
  return element;
}

function entriesOf(text, node) {
  if (text[node.start] === "[") return node.items.map((value, index) => ({ index, value, start: value.start }));
  const keys = node.items.filter((_, index) => index % 2 === 0);
  return keys.map((key, index) => ({ index, key, value: node.items[index * 2 + 1], start: key.start }));
}

function renderRows(text, node, options, depth) {
  const revealed = options.marks.filter((mark) => mark.reveal);
  const renderRow = ({ index, key, value }) => {
    const fold = { ...options.fold, key: `${options.fold.key}/${index}` };
    const name = key ? text.slice(key.start + 1, key.end - 1) : "";
    return h(
      ".json-row",
      h(".json-key", key ? inline(text, key.start + 1, key.end - 1, options.marks) : index),
      value.items
        ? renderBranch(text, value, { ...options, fold }, depth + 1)
        : renderScalar(text, value, name, { ...options, fold }),
    );
  };
  const entries = entriesOf(text, node);
  const lastRevealed = entries.findLastIndex(({ start, value }) => overlapping(revealed, start, value.end).length);
  return h(".json", someOf(entries, Math.max(ROWS_AT_FIRST, lastRevealed + 1), renderRow));
}

function renderBranch(text, node, options, depth) {
  const { marks, fold } = options;
  if (node.end - node.start <= LONGEST_INLINE || depth > DEEPEST) {
    return h(".text.output", inline(text, node.start, node.end, marks));
  }
  const startsOpen = overlapping(marks, node.start, node.end).some((mark) => mark.reveal);
  const size = text[node.start] === "[" ? count(node.items.length, "item") : count(node.items.length / 2, "key");
  // What is remembered is a departure from how the branch starts, so the two starts need a key each.
  return foldable({ ...fold, key: `${fold.key}:${startsOpen}` }, (toggled, toggle) => {
    const isOpen = toggled !== startsOpen;
    const handle = button(`${isOpen ? "▾" : "▸"} ${size}`, toggle, { kind: "fold", "aria-expanded": String(isOpen) });
    if (isOpen) return h(".json-open", handle, renderRows(text, node, options, depth));
    const preview = inline(text, node.start, Math.min(node.end, node.start + PREVIEW), marks);
    return h(".json-folded", handle, preview);
  });
}

/** With `open`, the first level is always shown, as suits a call's arguments. */
export function renderJson(text, { open, ...options }) {
  return (open ? renderRows : renderBranch)(text, parseTree(text), options, 0);
}
