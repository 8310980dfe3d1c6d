// Light colouring of code and diffs. One grammar serves shell, Python, JavaScript and their kin.

const LONGEST_COLOURED = 200_000;
const KEYWORDS =
  "async await break case catch class const continue def del do done elif else esac except export false " +
  "False fi finally fn for from func function if import in lambda let new None not null pass raise return " +
  "self then throw true True try var while with yield SELECT FROM WHERE JOIN INSERT UPDATE DELETE";
const GRAMMARS = {
  code: new RegExp(
    [
      String.raw`(?<comment>(?<!\S)(?:#(?![\w-])|//).*)`,
      String.raw`(?<string>"""[^]{0,4000}?"""|"(?:[^"\\\n]|\\.){0,400}"|(?<!\w)'(?:[^'\\\n]|\\.){0,400}')`,
      String.raw`(?<![\w./-])(?:(?<keyword>${KEYWORDS.replaceAll(" ", "|")})|(?<number>\d+(?:\.\d+)?))(?![\w/-])`,
    ].join("|"),
    "g",
  ),
  // Markdown keeps its signs, and only gets weight.
  prose: /(?<strong>^#{1,6} .*|\*\*[^*\n]{1,200}\*\*)|(?<literal>`[^`\n]{1,200}`)/gm,
  diff: /^(?:(?<hunk>(?:@@|diff --git |--- |\+\+\+ |\*\*\* ).*)|(?<added>\+.*)|(?<removed>-.*))/gm,
};
const LOOKS_LIKE_DIFF = /^(?:diff --git |@@ -\d|\*\*\* (?:Update|Add) File|--- .*\n\+\+\+ )/m;
const LOOKS_LIKE_CODE =
  /^[ \t\d:→]{0,40}(?:(?:def|class|function|func) \w+ ?[(:{]|import \w|from [\w.]+ import |const \w+ =)/m;
const NUMBERED_LINES = /^ {0,8}\d+[\t→].*\n {0,8}\d+[\t→]/m;
const FENCED = /^ {0,8}(`{3,8})[^`\n]*\n[^]*?(?:^ {0,8}\1|(?![^]))/gm;

function grammarOf(text, kind) {
  if (LOOKS_LIKE_DIFF.test(text) || text.startsWith("```diff")) return "diff";
  if (kind === "output") return LOOKS_LIKE_CODE.test(text) || NUMBERED_LINES.test(text) ? "code" : null;
  return kind;
}

/** The coloured ranges of a text, in order. `kind` is "prose", "code", or "output" if it may be anything. */
export function tokensOf(text, kind) {
  const grammar = text.length <= LONGEST_COLOURED && grammarOf(text, kind);
  if (!grammar) return [];
  return Array.from(text.matchAll(GRAMMARS[grammar]), (match) => ({
    start: match.index,
    end: match.index + match[0].length,
    name: Object.keys(match.groups).find((name) => match.groups[name]),
  }));
}

/** Split prose into its plain parts and its fenced code, as ranges that cover all of it. */
export function blocksOf(text) {
  const blocks = [];
  let position = 0;
  for (const match of text.includes("```") ? text.matchAll(FENCED) : []) {
    blocks.push({ start: position, end: match.index, kind: "prose" });
    position = match.index + match[0].length;
    blocks.push({ start: match.index, end: position, kind: "code" });
  }
  return [...blocks, { start: position, end: text.length, kind: "prose" }];
}
