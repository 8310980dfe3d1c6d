// The side panel: the task, the critical step with its evidence, the runners-up, and every error by state.

import { chooseButton, dismissButton, renderCorrection, renderNoteEditor } from "./corrections.js";
import { button, count, figure, fill, h, someOf, stepName } from "./dom.js";
import { unescapeJson } from "./json.js";
import { CRITICAL_SIGN, RUNNER_UP_SIGN, STATES, originOf, stateSign } from "./states.js";

const OUTCOMES = { failed: "failed", passed: "passed", unknown: "outcome not in the log" };
const percent = (confidence) => (confidence < 0.005 ? "<1%" : `${Math.round(100 * confidence)}%`);

function renderTask(viewer) {
  const { task, format, outcome = "unknown", model } = viewer.run;
  const facts = [count(viewer.last, "step"), OUTCOMES[outcome], format, model].filter(Boolean).join(" · ");
  const words = task?.slice(0, 600) || "The log states no task.";
  return h(
    "section.task",
    h(".eyebrow", h("b", "Task"), h("span", { title: facts }, facts)),
    button(h("span.clamp", words), () => viewer.goTo(0), { kind: "plain", title: "Read the task in full (t)" }),
  );
}

function renderQuote(viewer, quote, label, role) {
  if (!quote) return null;
  const call = quote.field.startsWith("calls.") && viewer.steps[quote.step].calls[quote.field.split(".")[1]];
  const place = [stepName(quote.step), call && call.name].filter(Boolean).join(" · ");
  const isSpoken = ["task", "instructions", "thought", "text"].includes(quote.field);
  // Only what hides the words is read; the quote is otherwise letter for letter.
  const words = quote.text.replace(/(?:\\u[\da-f]{4})+/gi, unescapeJson);
  const content = [
    h("span.caption", h("b", label), ` · ${place}`),
    h(`span.clamp.${isSpoken ? "spoken" : "words"}`, words),
  ];
  return button(content, () => viewer.goToQuote(quote), { kind: `quote.${role}`, title: "Show in the transcript" });
}

function renderEvidence(viewer, { commitment, reference, basis }) {
  return [
    renderQuote(viewer, commitment, "What it did", "commitment"),
    renderQuote(viewer, reference, basis === "evidence" ? "What it conflicts with" : "Related", "reference"),
  ];
}

function renderSignals({ signals }) {
  const signal = ({ description, weight }) =>
    h("li", h("span.weight", `${weight < 0 ? "−" : "+"}${Math.abs(weight).toFixed(1)}`), description);
  return signals.length > 0 && h("details.signals", h("summary", "Why this rank"), h("ul", signals.map(signal)));
}

function basisTag({ basis }) {
  if (basis === "evidence")
    return h("span.tag", { title: "Both quotes were checked against the log" }, "quoted evidence");
  return h(
    "span.tag.unproven",
    { title: "No conflict could be quoted, but the outcome rests on it" },
    "suspect, unproven",
  );
}

function renderEngine(viewer) {
  const { engine, model } = viewer.diagnosis;
  return h(
    "p.engine",
    engine === "rules" ? `Found by rules, with no model. ${viewer.accuracy}` : `Judged by ${model}.`,
  );
}

function renderAlternatives(viewer) {
  const link = ({ step, confidence, summary }) =>
    button(`${RUNNER_UP_SIGN} step ${step} (${percent(confidence)})`, () => viewer.goTo(step), {
      kind: "link",
      title: summary,
    });
  return viewer.runnersUp.length > 0 && h("p.alternatives", "Also possible:", viewer.runnersUp.map(link));
}

function renderCritical(viewer) {
  const { critical } = viewer;
  const isChosen = viewer.correction.critical === critical.step;
  const title = [`${CRITICAL_SIGN} Step ${critical.step}`, h("span.actor", critical.actor)];
  return h(
    "section.verdict",
    { "aria-label": "Critical step" },
    h(
      ".eyebrow",
      h("b", "Critical step"),
      isChosen
        ? h("span.tag", "chosen by hand")
        : [h("span", `${percent(critical.confidence)} confidence`), basisTag(critical)],
    ),
    h(
      "h2",
      button(title, () => viewer.goTo(critical.step), { kind: "plain", title: "Show in the transcript (c)" }),
    ),
    h("p.why", { title: critical.summary }, critical.summary),
    renderEvidence(viewer, critical),
    !isChosen && [renderAlternatives(viewer), renderEngine(viewer)],
    h(".actions", chooseButton(viewer, critical.step, "Yes, this is it"), dismissButton(viewer, critical.step)),
    renderCorrection(viewer),
    critical.advice && h("p.advice", h("b", "Next time: "), critical.advice),
    h(".asides", renderSignals(critical), renderNoteEditor(viewer)),
  );
}

function renderNoVerdict(viewer) {
  const errors = viewer.diagnosis.instances.length;
  const [title, explanation] =
    viewer.diagnosis.outcome === "passed"
      ? [
          "This run passed",
          `The log says so, and no step is blamed. ${errors ? `It met ${count(errors, "error")} on the way.` : ""}`,
        ]
      : ["No step to blame was found", "That does not mean the run passed. Read it, and mark the step if you see it."];
  return h(
    "section.verdict.calm",
    h("h2", title),
    h("p.why", explanation),
    renderCorrection(viewer),
    h(".asides", renderNoteEditor(viewer)),
  );
}

function renderRunnerUp(viewer, candidate) {
  const { step, actor, confidence, summary } = candidate;
  const show = (event) => event.currentTarget.parentElement.open || viewer.goTo(step, candidate.commitment);
  return h(
    "details.runner-up",
    h(
      "summary",
      { onclick: show },
      h(".eyebrow", h("b", `Step ${step}`), h("span", `${actor} · ${percent(confidence)}`), basisTag(candidate)),
      h("span.clamp", summary),
    ),
    renderEvidence(viewer, candidate),
    h(".actions", chooseButton(viewer, step), dismissButton(viewer, step)),
    renderSignals(candidate),
  );
}

function renderErrors(viewer) {
  const renderError = (instance) =>
    button(
      [h("b", instance.id), h("span", instance.object), h("span.quiet", `step ${originOf(instance)}`)],
      () => viewer.goToQuote(instance.triggers[0].commitment),
      { kind: "plain.error", title: instance.triggers[0].explanation },
    );
  const groups = Object.keys(STATES).map((state) => {
    const own = viewer.instances.filter((instance) => instance.state === state);
    const heading = h(
      "p",
      h("b", stateSign(state), `${figure(own.length)} ${state}`),
      h("span.quiet", `: ${viewer.meanings[state]}`),
    );
    return own.length > 0 && h(".error-group", heading, someOf(own, 6, renderError));
  });
  const none = viewer.hideHarmless ? "None that did harm." : "No error could be backed with quotes.";
  return h("section", h("h3", "Errors"), viewer.instances.length ? groups : h("p.quiet", none));
}

function renderWarnings({ warnings }) {
  const summary = h("summary", `! ${count(warnings.length, "thing")} skipped, guessed or not checked`);
  return (
    warnings.length > 0 &&
    h(
      "details.warnings",
      summary,
      h(
        "ul",
        someOf(warnings, 20, (text) => h("li", text)),
      ),
    )
  );
}

export function renderAnswer(viewer) {
  const element = h("aside.answer", { "aria-label": "Diagnosis" });
  const draw = () => {
    const others = viewer.diagnosis.ranking.slice(1);
    fill(
      element,
      renderTask(viewer),
      viewer.critical ? renderCritical(viewer) : renderNoVerdict(viewer),
      renderWarnings(viewer.diagnosis),
      others.length > 0 &&
        h(
          "section",
          h("h3", "Runners-up"),
          someOf(others, 3, (other) => renderRunnerUp(viewer, other)),
        ),
      renderErrors(viewer),
    );
  };
  viewer.on("diagnosis", draw);
  draw();
  return element;
}
