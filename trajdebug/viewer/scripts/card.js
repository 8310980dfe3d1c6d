// One step of the transcript: who acted, what they thought and said, each call with its result, and its errors.

import { chooseButton, dismissButton } from "./corrections.js";
import { button, count, figure, h, placeOf, stepName, withCode } from "./dom.js";
import { isJson, renderJson } from "./json.js";
import { marksFor } from "./marks.js";
import { showSources } from "./origin.js";
import { CRITICAL_SIGN, RUNNER_UP_SIGN, STATES, originOf, stateSign } from "./states.js";
import { paint, renderText } from "./text.js";

const DEEPEST_INDENT = 5;
const ERRORS_IN_HEADING = 2;

function renderField(viewer, step, field, text, kind) {
  const marks = marksFor(viewer, step.step, field, text);
  const fold = { key: `${step.step}:${field}`, unfolded: viewer.unfolded };
  const isExcerpt = viewer.detailOf(step.step) !== "high";
  if (isExcerpt) return h(`.text.excerpt.${kind}`, paint(text, 0, text.length, marks));
  if (isJson(text)) return renderJson(text, { marks, fold, open: kind !== "output" });
  return renderText(text, { marks, kind, fold });
}

const row = (label, content, kind = "") => h(`.row.${kind}`, h(".label", label), h(".value", content));

function renderCall(viewer, step, call, index) {
  const field = (part, kind) => renderField(viewer, step, `calls.${index}.${part}`, call[part], kind);
  const name = paint(call.name, 0, call.name.length, marksFor(viewer, step.step, `calls.${index}.name`, call.name));
  const noResult = h("span.quiet", call.result === undefined ? "No result came back." : "Empty.");
  return h(
    ".call",
    row("Call", [h(".tool", name), call.arguments && field("arguments", "code")], "request"),
    row(
      call.error ? "✕ Failed" : "Result",
      call.result ? field("result", "output") : noResult,
      call.error ? "failed" : "result",
    ),
  );
}

function renderBody(viewer, step) {
  const part = (label, field, text, kind, style) =>
    text && row(label, renderField(viewer, step, field, text, kind), style);
  const rows = [
    part("Task", "task", step.task, "prose"),
    part("Instructions", "instructions", step.instructions, "prose"),
    part("How it failed", "failure", step.failure, "output", "failed"),
    part("Sees", "observation", step.observation, "output"),
    part("Thinks", "thought", step.thought, "prose", "thought"),
    part("Says", "text", step.text, step.role === "environment" ? "output" : "prose"),
    part("State", "state.text", step.state?.text, "code"),
    part("✕ Rejected", "state.rejected", step.state?.rejected, "output", "failed"),
    ...(step.calls ?? []).map((call, index) => renderCall(viewer, step, call, index)),
    part("✕ Error", "error", step.error, "output", "failed"),
  ].filter(Boolean);
  return rows.length ? rows : row("", h("span.quiet", step.step ? "This step is empty." : "The log states no task."));
}

function renderFindings(viewer, number) {
  const link = (label, quote) => button(label, () => viewer.goToQuote(quote), { kind: "link" });
  const errors = (viewer.triggersAt.get(number) ?? []).map(({ instance, trigger }) =>
    h(
      `.finding.${instance.state}`,
      h("b", stateSign(instance.state), `${instance.id} ${instance.state}`),
      h("span.quiet", ` (${STATES[instance.state].gloss}) `),
      withCode(trigger.explanation || instance.object),
      trigger.reference.step !== number &&
        link(`Conflicts with ${placeOf(trigger.reference)}`, trigger.reference),
      instance.resolution && link(`Fixed at ${stepName(instance.resolution.step)}`, instance.resolution),
      originOf(instance) === number
        ? dismissButton(viewer, number, instance.id)
        : link(`Began at step ${originOf(instance)}`, instance.triggers[0].commitment),
    ),
  );
  const repairs = (viewer.repairsAt.get(number) ?? []).map((instance) =>
    h(
      ".finding.repaired",
      h("b", stateSign("repaired"), `Fixes ${instance.id}`),
      link(`Began at step ${originOf(instance)}`, instance.triggers[0].commitment),
    ),
  );
  return [errors, repairs];
}

async function toggleSource(viewer, card, number) {
  const shown = card.querySelector(".source");
  if (shown) return shown.remove();
  const value = h(".text.output", "Reading the log…");
  card.querySelector("header").after(row("Source", value, "source"));
  const source = await viewer.ask("source", number);
  value.replaceWith(h(".text.output", source || "The original log of this run is not stored."));
}

async function copyLink(viewer, number) {
  const link = viewer.host.link(number);
  try {
    await navigator.clipboard.writeText(link);
    viewer.emit("message", `Copied the link to ${stepName(number)}.`);
  } catch {
    viewer.emit("message", link);
  }
}

/** A button that puts a key into one of the viewer's sets, or takes it out. */
function flipButton(viewer, label, set, key) {
  const flip = () => {
    if (!set.delete(key)) set.add(key);
    viewer.emit("steps");
  };
  return button(label, flip, { kind: "link" });
}

function renderHeader(viewer, step) {
  const number = step.step;
  const children = viewer.children.get(number);
  const errors = viewer.triggersAt.get(number)?.slice(0, ERRORS_IN_HEADING) ?? [];
  const lead = viewer.leads.find((candidate) => candidate.step === number);
  const tokens = step.usage?.prompt && `${figure(step.usage.prompt)} tokens in`;
  const foldLabel = `${viewer.collapsed.has(number) ? "▸ Show" : "▾ Hide"} ${count(children?.length ?? 0, "sub-agent step")}`;
  const sourceOf = (event) => toggleSource(viewer, event.target.closest("article"), number);
  return h(
    "header",
    h("span.step-number", number),
    h("b.actor", step.actor, step.recipient && ` → ${step.recipient}`),
    step.parent && button(`for step ${step.parent}`, () => viewer.goTo(step.parent), { kind: "link" }),
    viewer.critical?.step === number && h("span.badge", `${CRITICAL_SIGN} Critical step`),
    errors.map(({ instance: { id, state } }) => h(`span.tag.${state}`, stateSign(state), `${id} ${state}`)),
    lead && h("span.tag", { title: lead.summary }, `${RUNNER_UP_SIGN} ${viewer.leadName}`),
    viewer.correction.dismissed.includes(number) && h("span.tag", "marked as not an error"),
    children && flipButton(viewer, foldLabel, viewer.collapsed, number),
    h("span.facts", [step.time?.slice(11, 19), tokens].filter(Boolean).join(" · ")),
    number > 0 &&
      h(
        ".tools",
        chooseButton(viewer, number),
        viewer.detail !== "high" &&
          flipButton(viewer, viewer.unfolded.has(`${number}`) ? "Shorten" : "In full", viewer.unfolded, `${number}`),
        button("Rests on", () => showSources(viewer, number), { title: "Where this step's values came from" }),
        viewer.host.live && button("Source", sourceOf, { title: `As the log has it: ${step.place ?? "raw"}` }),
        button("Link", () => copyLink(viewer, number), { title: "Copy a link to this step" }),
      ),
  );
}

export function renderCard(viewer, number) {
  const step = viewer.viewOf(number);
  const depth = Math.min(DEEPEST_INDENT, viewer.ancestorsOf(number).length);
  const card = h(
    `article.card.by-${step.role ?? "agent"}`,
    { "data-step": number, "aria-label": stepName(number), style: depth > 0 && `--depth: ${depth}` },
    renderHeader(viewer, step),
    renderBody(viewer, step),
    renderFindings(viewer, number),
  );
  card.classList.toggle("nested", depth > 0);
  card.classList.toggle("critical", viewer.critical?.step === number);
  card.classList.toggle("brief", viewer.detailOf(number) === "low");
  return card;
}
