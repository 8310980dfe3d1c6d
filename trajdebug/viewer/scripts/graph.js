// The lifecycle graph. Python has placed every node, so nothing moves; `vis` is the library that pyvis ships.

import { button, count, figure, fill, h, switcher, withCode } from "./dom.js";
import { NODE, evidenceLegend, paletteOf, styledEdge, styledNode } from "./graph-style.js";
import { showOrigin } from "./origin.js";
import { STATES, stateLegend } from "./states.js";

const LEGIBLE_SCALE = 0.6;
const READING_SCALE = 0.8;
const LARGEST_SCALE = 1.15;
const MARGIN = 10;
/** More instances than this take several rows, and the graph takes more of the window. */
const CROWD = 3;
/** With no more errors than this, the graph opens on the whole run. */
const HANDFUL = 12;
const OPTIONS = {
  physics: false,
  layout: { improvedLayout: false },
  edges: { smooth: false },
  interaction: { dragNodes: false, hover: true, tooltipDelay: 250, zoomSpeed: 0.5, selectConnectedEdges: false },
};

export class LifecycleGraph {
  #canvas = h(".graph-canvas", {
    role: "img",
    "aria-label": "Lifecycle graph. The n and p keys go through its errors.",
  });
  #scopes = h("");
  #caption = h(".graph-caption");
  #scope = "chain";
  /** The instance whose evidence is shown. */
  #owner;

  constructor(viewer, drawings) {
    this.viewer = viewer;
    this.drawings = drawings;
    if (drawings.all.instances <= HANDFUL) this.#scope = "all";
    this.#owner = viewer.critical?.instance ?? viewer.instances[0]?.id;
    this.element = h(
      "section.graph",
      this.#caption,
      this.#renderBar(),
      this.#canvas,
      h(".legend", evidenceLegend(), stateLegend(viewer)),
    );
    viewer.on("diagnosis", async () => {
      if (viewer.host.live) this.drawings = (await viewer.ask("graph")) ?? this.drawings;
      this.#draw();
    });
    viewer.on("jump", () => this.#follow());
    viewer.on("unmount", () => this.network?.destroy());
    // The graph is drawn once it has a size, and again when the theme changes its colour.
    new ResizeObserver(() => this.network || this.#draw()).observe(this.#canvas);
    this.#canvas.addEventListener("transitionend", (event) => event.target === this.#canvas && this.#draw());
  }

  get network() {
    return this.#canvas.network;
  }

  #renderBar() {
    const zoom = (factor) => this.network.moveTo({ scale: this.network.getScale() * factor });
    const value = h("input", {
      type: "search",
      placeholder: "Where did this value come from?",
      "aria-label": "Value to follow back",
    });
    value.addEventListener("keydown", (event) => {
      if (event.key === "Enter" && !event.isComposing && value.value.trim())
        showOrigin(this.viewer, value.value.trim());
    });
    return h(
      ".toolbar",
      this.#scopes,
      h(
        "span.quiet.hint",
        "Time runs left to right. Click a node for its step, an error for its evidence. Drag to pan.",
      ),
      value,
      h(
        ".switcher",
        button("−", () => zoom(0.8), { "aria-label": "Zoom out" }),
        button("+", () => zoom(1.25), { "aria-label": "Zoom in" }),
        button("Fit", () => this.#frame()),
      ),
    );
  }

  #drawCaption() {
    const { critical, diagnosis } = this.viewer;
    const line = (title, text = "") => h("p", { title: text }, h("b", title), " ", withCode(text));
    fill(
      this.#caption,
      diagnosis.failure && line(`${diagnosis.failure.title}:`, diagnosis.failure.summary),
      critical ? line("Why:", critical.summary) : line(diagnosis.no_finding),
    );
  }

  #drawScopes() {
    const [shown, total] = [this.drawings.all.instances, this.viewer.diagnosis.instances.length];
    const all =
      shown < total ? `The ${shown} gravest of ${figure(total)} errors` : `Whole run: ${count(total, "error")}`;
    const choose = (scope) => {
      this.#scope = scope;
      this.#draw();
    };
    fill(
      this.#scopes,
      switcher(
        "Scope",
        [
          ["chain", "Critical chain"],
          ["all", all],
        ],
        this.#scope,
        choose,
      ),
    );
  }

  #draw() {
    this.#scopes.hidden = !this.viewer.critical || this.drawings.chain.instances === this.drawings.all.instances;
    if (this.#scopes.hidden) this.#scope = "all";
    this.#drawCaption();
    this.#drawScopes();
    this.element.classList.toggle("tall", this.drawings[this.#scope].instances > CROWD);
    if (!this.#canvas.clientWidth) return;
    const { nodes, edges } = this.drawings[this.#scope];
    const palette = paletteOf(this.element);
    if (!nodes.some(({ id }) => id === this.#owner)) this.#owner = this.viewer.critical?.instance;
    this.nodes = new vis.DataSet(nodes.filter((node) => !node.owner).map((node) => styledNode(node, palette)));
    this.edges = new vis.DataSet(edges.filter((edge) => !edge.owner).map((edge) => styledEdge(edge, palette)));
    this.network?.destroy();
    this.#canvas.network = new vis.Network(this.#canvas, { nodes: this.nodes, edges: this.edges }, OPTIONS);
    this.network.on("click", ({ pointer }) => this.#open(this.#nodeAt(pointer.canvas)));
    this.network.on("hoverNode", () => this.#canvas.classList.add("on-node"));
    this.network.on("blurNode", () => this.#canvas.classList.remove("on-node"));
    this.#showEvidence(this.#owner);
    this.#frame();
  }

  #nodeAt({ x, y }) {
    const holds = (node) => Math.abs(node.x - x) <= NODE.width / 2 && Math.abs(node.y - y) <= NODE.height / 2;
    return this.nodes.get().find(holds);
  }

  #showEvidence(owner) {
    const { nodes, edges } = this.drawings[this.#scope];
    const palette = paletteOf(this.element);
    const isOwned = (item) => item.owner && item.owner === owner;
    this.#owner = owner;
    for (const items of [this.edges, this.nodes]) items.remove(items.getIds({ filter: (item) => item.owner }));
    this.nodes.add(nodes.filter(isOwned).map((node) => styledNode(node, palette)));
    this.edges.add(edges.filter(isOwned).map((edge) => styledEdge(edge, palette)));
    if (this.nodes.get(owner ?? "")) this.network.selectNodes([owner]);
  }

  /** Show all of the graph, with room for the evidence that a click may bring. */
  #frame() {
    const { nodes } = this.drawings[this.#scope];
    const extent = (axis, size) => {
      const values = nodes.map((node) => node[axis]);
      return [Math.min(...values) - size / 2 - MARGIN, Math.max(...values) + size / 2 + MARGIN];
    };
    const [[left, right], [top, bottom]] = [extent("x", NODE.width), extent("y", NODE.height)];
    const { clientWidth, clientHeight } = this.#canvas;
    const scale = Math.min(LARGEST_SCALE, clientHeight / (bottom - top), clientWidth / (right - left));
    this.network.moveTo({ position: { x: (left + right) / 2, y: (top + bottom) / 2 }, scale });
  }

  /** Make a node readable, if it is too small or out of view. */
  #approach({ x, y }) {
    const place = this.network.canvasToDOM({ x, y });
    const { clientWidth, clientHeight } = this.#canvas;
    const isInView = place.x > 0 && place.x < clientWidth && place.y > 0 && place.y < clientHeight;
    if (this.network.getScale() < LEGIBLE_SCALE) this.network.moveTo({ position: { x, y }, scale: READING_SCALE });
    else if (!isInView) this.network.moveTo({ position: { x, y } });
  }

  #open(node) {
    if (!node) return;
    if (node.kind in STATES) this.#showEvidence(node.id);
    this.network.selectNodes([node.id]);
    this.#approach(node);
    this.isOpening = true;
    this.viewer.goTo(node.quote?.step ?? node.step, node.quote);
    this.isOpening = false;
  }

  /** When the transcript jumps to an error, select it here and bring it into view. */
  #follow() {
    const id = this.viewer.triggersAt.get(this.viewer.step)?.[0].instance.id;
    const node = this.network && !this.isOpening && id && this.nodes.get(id);
    if (!node) return;
    this.#showEvidence(id);
    this.#approach(node);
  }
}
