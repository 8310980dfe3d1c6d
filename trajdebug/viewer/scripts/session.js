// The state that the parts of the viewer share, and the events that tell them of a change.

import { addTo } from "./dom.js";
import { isHarmless } from "./states.js";

const RUNNERS_UP_MARKED = 2;
const TEXT_FIELDS = ["task", "instructions", "failure", "observation", "thought", "text"];

const hasFailed = (step) => Boolean(step.error || step.state?.rejected || step.calls?.some((call) => call.error));

/** A step's non-empty fields as [name, text], named and ordered like `Run.fields` in Python. */
export function fieldsOf(step) {
  const fields = TEXT_FIELDS.map((name) => [name, step[name]]);
  fields.push(["state.text", step.state?.text], ["state.rejected", step.state?.rejected]);
  step.calls?.forEach((call, index) => {
    for (const part of ["name", "arguments", "result"]) fields.push([`calls.${index}.${part}`, call[part]]);
  });
  fields.push(["error", step.error]);
  return fields.filter(([, text]) => text);
}

/**
 * Events: "diagnosis" (it changed), "steps" (other steps are listed), "cards" (steps look different),
 * "jump" (bring the current step into view), "position" (the transcript moved), "message" (tell the user),
 * "escape" (close what is open), "connection" (the app's server went or came back).
 *
 * `host` is the app or the report: `ask(name, argument)` fetches what is not needed at first,
 * `moved(step)` and `link(step)` deal with the URL, and `live` says that corrections can be saved.
 */
export class Session {
  detail = "high";
  filters = { actor: "", tool: "", state: "" };
  hideHarmless = false;
  /** The pattern being looked for, and the quote or hit that the last jump aimed at. */
  pattern = null;
  target = null;
  /** Keys of what the user unfolded, which outlives the cards. */
  unfolded = new Set();
  /** Steps whose sub-agents' steps are hidden. */
  collapsed = new Set();
  #views = {};
  #listeners = new Map();

  constructor({ run, diagnosis, meanings, accuracy }, host) {
    Object.assign(this, { run, meanings, accuracy, host });
    this.steps = [{ step: 0, actor: "Task", task: run.task, instructions: run.instructions }, ...(run.steps ?? [])];
    this.last = this.steps.length - 1;
    this.children = new Map();
    for (const step of this.steps) if (step.parent) addTo(this.children, step.parent, step.step);
    this.setDiagnosis(diagnosis);
    this.step = (this.critical ?? this.leads[0])?.step ?? 0;
  }

  on(events, listener) {
    for (const event of events.split(" ")) addTo(this.#listeners, event, listener);
  }

  emit(event, ...details) {
    for (const listener of this.#listeners.get(event) ?? []) listener(...details);
  }

  /** Ask the host. A failure is shown to the user, and gives undefined. */
  ask(name, argument) {
    return this.host.ask(name, argument).catch((error) => this.emit("message", `That failed: ${error.message}.`));
  }

  setDiagnosis(diagnosis) {
    this.diagnosis = diagnosis;
    this.steps[0].failure = diagnosis.failure?.text;
    this.critical = diagnosis.has_finding ? diagnosis.ranking[0] : undefined;
    /** The other steps to point out: the runners-up, or with no finding the steps worth reading. */
    this.leads = this.critical ? diagnosis.ranking.slice(1, 1 + RUNNERS_UP_MARKED) : diagnosis.worth_reading;
    // In a session the other ranked steps are no rivals: each answers for its own request.
    const isSession = diagnosis.episodes_headline && diagnosis.episodes.some(({ sign }) => sign);
    if (isSession) this.leads = diagnosis.ranking.slice(this.critical ? 1 : 0);
    this.leadName = isSession ? "went wrong" : this.critical ? "runner-up" : "worth reading";
    this.correction = diagnosis.correction ?? { critical: null, dismissed: [], dismissed_errors: [] };
    this.#indexErrors();
    this.emit("diagnosis");
  }

  setHideHarmless(hide) {
    this.hideHarmless = hide;
    this.setDiagnosis(this.diagnosis);
  }

  #indexErrors() {
    const shown = (instance) => !(this.hideHarmless && isHarmless(instance));
    this.instances = this.diagnosis.instances.filter(shown);
    this.triggersAt = new Map();
    this.repairsAt = new Map();
    this.evidenceAt = new Map();
    const note = (quote, role) => quote && addTo(this.evidenceAt, quote.step, { ...quote, role });
    for (const instance of this.instances) {
      for (const trigger of instance.triggers) {
        const isRepeat = this.triggersAt.get(trigger.step)?.at(-1).instance === instance;
        if (!isRepeat) addTo(this.triggersAt, trigger.step, { instance, trigger });
        note(trigger.commitment, isHarmless(instance) ? "harmless" : "commitment");
        note(trigger.reference, isHarmless(instance) ? "harmless" : "reference");
      }
      if (instance.resolution) addTo(this.repairsAt, instance.resolution.step, instance);
      note(instance.resolution, "resolution");
    }
    note(this.critical?.commitment, "commitment");
    note(this.critical?.reference, "reference");
  }

  /** The steps that delegated to a step, nearest first. */
  ancestorsOf(number) {
    const ancestors = [];
    for (let step = this.steps[number]; step.parent < step.step; step = this.steps[step.parent]) {
      ancestors.push(step.parent);
    }
    return ancestors;
  }

  passesFilters(step) {
    const { actor, tool, state } = this.filters;
    if (actor && step.actor !== actor) return false;
    if (tool && !step.calls?.some((call) => call.name === tool)) return false;
    if (state === "any") return this.hasError(step);
    return !state || (this.triggersAt.get(step.step) ?? []).some(({ instance }) => instance.state === state);
  }

  /** A failed call counts whether or not a detector made anything of it, unless the user put it aside. */
  hasError(step) {
    const isPutAside = this.hideHarmless || this.correction.dismissed.includes(step.step);
    return this.triggersAt.has(step.step) || (!isPutAside && hasFailed(step));
  }

  /** The numbers of the steps that the transcript lists. */
  listed() {
    const isCollapsed = ({ step }) => this.ancestorsOf(step).some((parent) => this.collapsed.has(parent));
    const isListed = (step) => this.passesFilters(step) && !(this.collapsed.size && isCollapsed(step));
    return this.steps.filter(isListed).map(({ step }) => step);
  }

  /** The task, and a step that the user opened or aimed at, are always whole. */
  detailOf(number) {
    return !number || this.target?.step === number || this.unfolded.has(`${number}`) ? "high" : this.detail;
  }

  viewOf(number) {
    return this.#views[this.detailOf(number)]?.[number - 1] ?? this.steps[number];
  }

  async setDetail(detail) {
    this.wantedDetail = detail;
    if (detail !== "high") this.#views[detail] ??= await this.ask("view", detail);
    if (this.wantedDetail !== detail || (detail !== "high" && !this.#views[detail])) return;
    this.detail = detail;
    this.target = null;
    this.emit("steps");
  }

  /** Go to a step, and to a quote or a hit in it if one is given. */
  goTo(step, target = null) {
    const former = this.target;
    this.step = Math.max(0, Math.min(this.last, step));
    this.target = target;
    this.emit("jump", former);
  }

  goToQuote(quote) {
    this.goTo(quote.step, quote);
  }

  /** Go to the nearest of some ascending steps, after (+1) or before (-1) the current one. */
  goToNearest(steps, direction) {
    const step = direction > 0 ? steps.find((n) => n > this.step) : steps.findLast((n) => n < this.step);
    if (step !== undefined) this.goTo(step);
    return step !== undefined;
  }

  goToError(direction) {
    const ranked = (this.critical ? [this.critical] : this.leads).map(({ step }) => step);
    const isStop = (step) => (this.hasError(step) || ranked.includes(step.step)) && this.passesFilters(step);
    const ordered = this.steps.filter(isStop).map(({ step }) => step);
    if (!ordered.length) this.emit("message", "There are no errors to go to.");
    else if (!this.goToNearest(ordered, direction)) this.goTo(ordered.at(direction > 0 ? 0 : -1));
  }
}
