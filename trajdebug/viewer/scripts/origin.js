// "Where did this come from?": a value's first appearance, then the dependency graph back from there.

import { button, clip, h, someOf, stepName } from "./dom.js";
import { matchesIn, sourceFor } from "./find.js";
import { unescapeJson } from "./json.js";
import { fieldsOf } from "./session.js";

const LONGEST_VALUE = 200;
const LONGEST_TRAIL = 12;
const CONTEXT = 60;
const SOURCE_WORDS = { value: "First seen in", resource: "Changed at", delegation: "Delegated at" };
const LINK_WORDS = { value: "uses", resource: "touches", delegation: "was handed to" };

/** Matches a value as a whole word. A number may be grouped or padded: 1250.5 is also 1,250.50. */
function valuePattern(value) {
  const [, whole, fraction = ""] = /^(\d[\d,]*)(?:\.(\d+))?$/.exec(value) ?? [];
  const decimals = fraction.replace(/0+$/, "");
  const number = whole && [...whole.replaceAll(",", "")].join(",?") + (decimals ? `\\.${decimals}0*` : "(?:\\.0+)?");
  const before = /^\w/.test(value) ? String.raw`(?:(?<=\\[nt])|(?<![A-Za-z\d]|\d\.))` : "";
  const after = /\w$/.test(value) ? String.raw`(?![A-Za-z\d]|\.\d)` : "";
  return new RegExp(before + (number || sourceFor(value)) + after, "g");
}

function firstMention(steps, value) {
  // The agent never saw the failure, so nothing came from there.
  const seen = steps.map((step) => (step.failure ? { ...step, failure: "" } : step));
  const first = (pattern) => matchesIn(seen, pattern).next().value;
  return first(valuePattern(value)) ?? first(new RegExp(sourceFor(value), "gi"));
}

function whoGave(step, field) {
  if (!step.step) return `given in the ${field}`;
  if (field.endsWith("result")) return `returned by ${step.calls[field.split(".")[1]].name}`;
  if (/observation|rejected|error/.test(field)) return `shown to ${step.actor}`;
  return step.role ? `given by ${step.actor}` : `first written by ${step.actor}`;
}

function renderMention(viewer, mention) {
  const step = viewer.steps[mention.step];
  const text = new Map(fieldsOf(step)).get(mention.field);
  const end = mention.start + mention.text.length;
  const piece = (from, to) => unescapeJson(text.slice(Math.max(0, from), to)).replace(/\s+/g, " ");
  const excerpt = [
    mention.start > CONTEXT && "…",
    piece(mention.start - CONTEXT, mention.start),
    h("mark.hit", piece(mention.start, end)),
    piece(end, end + CONTEXT),
    end + CONTEXT < text.length && "…",
  ];
  const caption = h("span.caption", h("b", stepName(mention.step)), ` · ${whoGave(step, mention.field)}`);
  return button([caption, h("span.words", excerpt)], () => viewer.goToQuote(mention), { kind: "quote" });
}

function renderLink(viewer, target, [source, kind, via], showsUser) {
  const mention = kind === "value" && firstMention([viewer.steps[source]], via);
  return h(
    "li",
    h("p", showsUser ? `Step ${target} ${LINK_WORDS[kind]} ` : `It ${LINK_WORDS[kind]} `, h("code", clip(via, 80))),
    mention
      ? renderMention(viewer, mention)
      : button(`${SOURCE_WORDS[kind]} ${stepName(source)}`, () => viewer.goTo(source), {
          kind: "link",
        }),
  );
}

async function dependenciesOf(viewer) {
  viewer.dependencies ??= await viewer.ask("dependencies");
  return viewer.dependencies ?? {};
}

export async function showOrigin(viewer, value) {
  const mention = firstMention(viewer.steps, value);
  if (!mention) return viewer.emit("message", "Those words are not in one field of the log.");
  const trail = h("ol.trail", h("li", h("p", "First seen in"), renderMention(viewer, mention)));
  viewer.emit("panel", ["Where ", h("code", clip(value, 60)), " came from"], trail);
  const dependencies = await dependenciesOf(viewer);
  // Of what a step rests on, the latest is what led to it most directly.
  for (let step = mention.step; dependencies[step] && trail.children.length < LONGEST_TRAIL;) {
    const [latest] = dependencies[step];
    trail.append(renderLink(viewer, step, latest, true));
    [step] = latest;
  }
}

export async function showSources(viewer, step) {
  const links = (await dependenciesOf(viewer))[step] ?? [];
  viewer.emit("panel", `What step ${step} rests on`, [
    h(
      "ol.trail",
      someOf(links, 20, (link) => renderLink(viewer, step, link, false)),
    ),
    !links.length && h("p", "It uses no value from an earlier step."),
    h("p.quiet", "Select any value in the transcript to follow it back."),
  ]);
}

/** A button that appears beside words selected in the transcript. */
export function originButton(viewer, transcript) {
  let value = "";
  const element = button("Where did this come from?", () => showOrigin(viewer, value), {
    kind: "ask-origin",
    hidden: true,
  });
  const offer = (event) => {
    const selection = transcript.getRootNode().getSelection?.() ?? document.getSelection();
    value = selection
      .toString()
      .trim()
      .replace(/^["'`(]+|["'`),.;:]+$/g, "");
    element.hidden = !value || value.length > LONGEST_VALUE;
    element.style.left = `${Math.min(event.clientX, innerWidth - 220)}px`;
    element.style.top = `${event.clientY - 46}px`;
  };
  transcript.addEventListener("mouseup", (event) => setTimeout(offer, 0, event));
  element.addEventListener("click", () => (element.hidden = true));
  viewer.on("escape", () => (element.hidden = true));
  transcript.addEventListener("scroll", () => (element.hidden = true));
  return element;
}
