// The side panel: how the run failed, the critical step or else the steps worth reading, and every error by state.

import { chooseButton, dismissButton, renderCorrection, renderNoteEditor } from "./corrections.js";
import { button, count, figure, fill, h, placeOf, someOf, withCode } from "./dom.js";
import { unescapeJson } from "./json.js";
import { CRITICAL_SIGN, RUNNER_UP_SIGN, STATES, originOf, stateSign } from "./states.js";

const LONGEST_STRETCH = 3;
const HEADLINE_ROOM = 80;
const OUTCOMES = { failed: "failed", passed: "passed", unknown: "outcome not in the log" };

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

function renderQuote(viewer, quote, label, role, place = placeOf(quote)) {
  const call = quote.field.startsWith("calls.") && viewer.steps[quote.step].calls[quote.field.split(".")[1]];
  const caption = [place, call && call.name].filter(Boolean).join(" · ");
  const isSpoken = ["task", "instructions", "thought", "text"].includes(quote.field);
  // Only what hides the words is read; the quote is otherwise letter for letter.
  const words = quote.text.slice(0, 600).replace(/(?:\\u[\da-f]{4})+/gi, unescapeJson);
  const content = [
    h("span.caption", { title: caption }, h("b", label), ` · ${caption}`),
    h(`span.clamp.${isSpoken ? "spoken" : "words"}`, words),
  ];
  return button(content, () => viewer.goToQuote(quote), { kind: `quote.${role}`, title: "Show in the transcript" });
}

function renderFailure(viewer) {
  const { title, summary, evidence } = viewer.diagnosis.failure;
  // Where the critical step quotes the part that matters, the failure's opening would only push it down.
  const isQuoted = viewer.critical?.reference?.field === "failure";
  const quote = ({ source, quote }) =>
    isQuoted
      ? button(`From ${source}`, () => viewer.goToQuote(quote), { kind: "link.more" })
      : renderQuote(viewer, quote, "From", "cited", source);
  return h(
    "section.failure",
    { "aria-label": "How it failed" },
    h(".eyebrow", h("b", `How it failed: ${title.toLowerCase()}`)),
    h("p.what", withCode(summary)),
    someOf(evidence, 1, quote),
  );
}

function renderEvidence(viewer, { commitment, reference, basis }) {
  const relation = basis === "evidence" ? "What it conflicts with" : "Related";
  return [
    commitment && renderQuote(viewer, commitment, "What it did", "commitment"),
    reference && renderQuote(viewer, reference, relation, "reference"),
  ];
}

function renderSignals({ signals }) {
  const signal = ({ description, weight }) =>
    h("li", h("span.weight", `${weight < 0 ? "−" : "+"}${Math.abs(weight).toFixed(1)}`), description);
  return signals.length > 0 && h("details.signals", h("summary", "Why this rank"), h("ul", signals.map(signal)));
}

const renderGrounds = ({ standing }) => h("p.grounds", h("b", "Grounds: "), standing);

function renderEngine(viewer, accuracy = viewer.accuracy) {
  const { engine, model } = viewer.diagnosis;
  if (engine === "replay") return h("p.engine", "Found by running the agent again. The Replay page has the trials.");
  return h(
    "p.engine",
    engine === "rules" ? `Found by rules, with no model. ${accuracy}` : `Judged by ${model}.`,
  );
}

function renderCritical(viewer) {
  const { critical } = viewer;
  const { step, actor, summary, advice, instance } = critical;
  const isChosen = critical.grounds === "correction";
  const title = [`${CRITICAL_SIGN} Step ${step}`, h("span.actor", `the critical step, by ${actor}`)];
  return h(
    "section.verdict",
    { "aria-label": "Critical step" },
    h(
      "h2",
      button(title, () => viewer.goTo(step), { kind: "plain", title: "Show in the transcript (c)" }),
    ),
    h("p.why", withCode(summary)),
    renderEvidence(viewer, critical),
    renderGrounds(critical),
    advice && h("p.advice", h("b", "Next time: "), withCode(advice)),
    !isChosen && h(".actions", chooseButton(viewer, step, "Yes, this is it"), dismissButton(viewer, step, instance)),
    renderCorrection(viewer),
    h(".asides", renderSignals(critical), renderNoteEditor(viewer)),
    !isChosen && renderEngine(viewer),
  );
}

function renderNoFinding(viewer) {
  const { no_finding: line, ways_forward: ways } = viewer.diagnosis;
  const lead = ({ step, summary, commitment }) =>
    button([h("b", `${RUNNER_UP_SIGN} Step ${step} `), withCode(summary)], () => viewer.goTo(step, commitment), {
      kind: "plain.lead",
    });
  const way = ([what, gain]) => h("li", h("b", `${what}. `), gain);
  return h(
    "section.verdict.calm",
    h("h2", line),
    viewer.leads.length > 0 && [h("h3", "Steps worth reading"), viewer.leads.map(lead)],
    ways.length > 0 && [h("h3", "To get a real answer"), h("ul.ways", ways.map(way))],
    renderCorrection(viewer),
    h(".asides", renderNoteEditor(viewer)),
  );
}

function renderRunnerUp(viewer, candidate) {
  const { step, actor, summary, instance } = candidate;
  const show = (event) => event.currentTarget.parentElement.open || viewer.goTo(step, candidate.commitment);
  const unproven = candidate.grounds === "position" && h("span.tag.unproven", "only worth reading");
  return h(
    "details.runner-up",
    h(
      "summary",
      { onclick: show },
      h(".eyebrow", h("b", `Step ${step}`), h("span", actor), unproven),
      h("span.clamp", withCode(summary)),
    ),
    renderEvidence(viewer, candidate),
    renderGrounds(candidate),
    h(".actions", chooseButton(viewer, step), dismissButton(viewer, step, instance)),
    renderSignals(candidate),
  );
}

function renderErrors(viewer) {
  const renderError = (instance) =>
    button(
      [h("b", instance.id), h("span", withCode(instance.object)), h("span.quiet", `step ${originOf(instance)}`)],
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

function renderEpisode(viewer, episode, open) {
  const { first, last, task, sign, correction } = episode;
  const candidate = sign && viewer.diagnosis.ranking.find(({ step }) => first <= step && step <= last);
  const range = h("span.quiet", first < last ? `${first}–${last}` : `${first}`);
  const line = [h("b.mark", sign ? "✗" : episode.outcome === "passed" && "✓"), h("span.request", task), range];
  if (!sign) return button(line, () => viewer.goTo(first > 1 ? first : 0), { kind: "plain.episode", title: task });
  const show = ({ currentTarget }) =>
    currentTarget.parentElement.open || viewer.goTo(candidate?.step ?? first, candidate?.commitment);
  const remember = ({ target }) => (target.open ? open.add(first) : open.delete(first));
  const how = h(".how", sign, correction && `: ${correction.text}`);
  const role = candidate?.grounds === "position" ? "Worth reading" : "Critical";
  const isQuoted = correction && candidate?.reference?.text === correction.text;
  return h(
    "details.wrong",
    { open: open.has(first), ontoggle: remember },
    h("summary", { onclick: show, title: task }, h(".episode", line), how),
    candidate && [
      h("p", h("b", `${role}: step ${candidate.step}. `), withCode(candidate.summary)),
      renderEvidence(viewer, candidate),
    ],
    correction && !isQuoted && renderQuote(viewer, correction, "What you said", "reference"),
    candidate && [
      renderGrounds(candidate),
      h(".actions", chooseButton(viewer, candidate.step), dismissButton(viewer, candidate.step, candidate.instance)),
    ],
  );
}

/** A session's requests. A long stretch of those that did not go wrong is folded. */
function renderEpisodes(viewer, open) {
  const { episodes, episodes_headline: headline } = viewer.diagnosis;
  const stretches = [];
  for (const episode of episodes) {
    if (episode.sign || !stretches.length || stretches.at(-1)[0].sign) stretches.push([]);
    stretches.at(-1).push(episode);
  }
  const render = (episode) => renderEpisode(viewer, episode, open);
  const folded = (stretch) =>
    stretch.length > LONGEST_STRETCH
      ? h("details.stretch", h("summary", count(stretch.length, "other request")), stretch.map(render))
      : stretch.map(render);
  return h("section.episodes", { "aria-label": "Episodes" }, h("h2", headline), stretches.map(folded));
}

/** In a long session it may be far down the list. */
function showOpenEpisode(panel) {
  const top = panel.querySelector(".wrong[open]")?.getBoundingClientRect().top - panel.getBoundingClientRect().top;
  if (top > panel.clientHeight / 2) panel.scrollTop = top - HEADLINE_ROOM;
}

export function renderAnswer(viewer) {
  const element = h("aside.answer", { "aria-label": "Diagnosis" });
  const { episodes } = viewer.diagnosis;
  const open = new Set(episodes.filter(({ critical }) => critical === viewer.step).map(({ first }) => first));
  const draw = () => {
    const { episodes, episodes_headline: isSession, failure } = viewer.diagnosis;
    if (isSession && episodes.some(({ sign }) => sign)) {
      const isOfOneEpisode = episodes.some(({ correction }) => correction?.text === failure?.text);
      return fill(
        element,
        failure && !isOfOneEpisode && renderFailure(viewer),
        renderEpisodes(viewer, open),
        renderCorrection(viewer),
        h(".asides", renderNoteEditor(viewer)),
        renderEngine(viewer, ""),
        renderWarnings(viewer.diagnosis),
        renderErrors(viewer),
      );
    }
    const others = viewer.critical ? viewer.diagnosis.ranking.slice(1) : [];
    fill(
      element,
      isSession ? renderEpisodes(viewer, open) : renderTask(viewer),
      viewer.diagnosis.failure && renderFailure(viewer),
      viewer.critical ? renderCritical(viewer) : renderNoFinding(viewer),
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
  viewer.on("escape", () => element.querySelectorAll("details[open]").forEach((part) => (part.open = false)));
  draw();
  requestAnimationFrame(() => showOpenEpisode(element));
  return element;
}
