// How the lifecycle graph's nodes and edges look. They are drawn on a canvas, where text can only be text.

import { h } from "./dom.js";
import { CRITICAL_SIGN, RUNNER_UP_SIGN, STATES } from "./states.js";

export const NODE = { width: 190, height: 52 };
const PADDING = 8;
const FONT = '"Source Sans", system-ui, sans-serif';
const GROUPS = {
  reference: { tone: "accent", sign: "❝", gloss: "what was known or asked" },
  trigger: { tone: "active", sign: "!", gloss: "what conflicts with it" },
  repair: { tone: "repaired", sign: "✓" },
  critical: { tone: "active", sign: CRITICAL_SIGN, solid: true },
  lead: { tone: "ink", sign: RUNNER_UP_SIGN },
  chain: { tone: "ink", sign: "" },
  end: { tone: "ink", sign: "■" },
  ...Object.fromEntries(Object.entries(STATES).map(([state, { sign }]) => [state, { tone: state, sign, round: true }])),
};
const EDGES = {
  chain: { tone: "active", width: 2.5 },
  evidence: { tone: "quiet", width: 1 },
  repair: { tone: "repaired", width: 1.5 },
  downstream: { tone: "costly", width: 1.5, dashes: true },
  later: { tone: "quiet", width: 1.5, dashes: true },
  harm: { tone: "quiet", width: 1, dashes: true },
};

/** A canvas cannot read CSS variables, so each is looked up through an element. */
export function paletteOf(element) {
  const probe = element.appendChild(h("span"));
  const lookUp = (name) => {
    probe.style.color = `var(--${name})`;
    return [name, getComputedStyle(probe).color];
  };
  const palette = Object.fromEntries(["paper", "ink", "quiet", "accent", ...Object.keys(STATES)].map(lookUp));
  probe.remove();
  return palette;
}

/** Break words into lines that fit a node. Chinese and long ids have no spaces, so any character may end one. */
function linesOf(context, words, most) {
  const lines = [""];
  for (const character of words) {
    if (context.measureText(lines.at(-1) + character).width > NODE.width - 2 * PADDING) {
      if (lines.length === most) return [...lines.slice(0, -1), `${[...lines.at(-1)].slice(0, -2).join("")}…`];
      const [lastWord = ""] = /(?<= )\S{1,12}$/.exec(lines.at(-1)) ?? [];
      lines.push(lines.pop().slice(0, -lastWord.length || undefined), lastWord);
    }
    lines.push((lines.pop() + character).trimStart());
  }
  return lines;
}

export function styledNode(node, palette) {
  const { tone, sign, solid, round } = GROUPS[node.group];
  let heading, lines;
  const ctxRenderer = ({ ctx, x, y, state }) => ({
    nodeDimensions: NODE,
    drawNode() {
      const [left, top] = [x - NODE.width / 2, y - NODE.height / 2];
      ctx.save();
      ctx.beginPath();
      ctx.roundRect(left, top, NODE.width, NODE.height, round ? 12 : 3);
      ctx.fillStyle = solid ? palette[tone] : palette.paper;
      ctx.fill();
      Object.assign(ctx, { fillStyle: palette[tone], globalAlpha: round ? 0.12 : 0.03 });
      ctx.fill();
      Object.assign(ctx, { strokeStyle: palette[tone], globalAlpha: 1, lineWidth: state.selected ? 2.5 : 1 });
      ctx.setLineDash(node.group === "dormant" ? [4, 3] : []);
      ctx.stroke();
      Object.assign(ctx, {
        textAlign: "left",
        font: `600 13px ${FONT}`,
        fillStyle: solid ? palette.paper : palette[tone],
      });
      heading ??= linesOf(ctx, `${sign} ${node.label}`, 1)[0];
      ctx.fillText(heading, left + PADDING, top + 16);
      Object.assign(ctx, { font: `12.5px ${FONT}`, fillStyle: solid ? palette.paper : palette.ink });
      lines ??= linesOf(ctx, node.words, 2);
      lines.forEach((line, index) => ctx.fillText(line, left + PADDING, top + 31 + 14 * index));
      ctx.restore();
    },
  });
  return { ...node, group: undefined, kind: node.group, shape: "custom", ctxRenderer };
}

export function styledEdge(edge, palette) {
  const { tone, width, dashes = false } = EDGES[edge.kind];
  const font = { color: palette.quiet, size: 12, face: FONT, strokeWidth: 4, strokeColor: palette.paper };
  return {
    ...edge,
    width,
    dashes,
    font,
    color: palette[tone],
    chosen: false,
    arrows: { to: { enabled: true, scaleFactor: 0.55 } },
  };
}

export function evidenceLegend() {
  const item = (sign, tone, name, gloss) =>
    h("span.legend-item", h("span.sign", { style: `--tone: var(--${tone})` }, sign), h("b", name), " ", gloss);
  const kinds = ["reference", "trigger"].map((name) =>
    item(GROUPS[name].sign, GROUPS[name].tone, name, GROUPS[name].gloss),
  );
  return [kinds, item("→", "active", "chain", "to the end"), item("⇢", "costly", "leads to", "another error")];
}
