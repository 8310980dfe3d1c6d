// The whole run at one glance: who acts when, and a lane for each error from its origin to its repair or the end.

import { addTo, button, clip, figure, fill, h, withCode } from "./dom.js";
import { CRITICAL_SIGN, RUNNER_UP_SIGN, STATES, isHarmless, originOf, stateLegend, stateSign } from "./states.js";

const MOST_ACTOR_ROWS = 4;
const LANES_IN_VIEW = 7;
const [HEAD_ROW_HEIGHT, LANE_HEIGHT] = [14, 17]; // as in strip.css
/** Marks nearer to each other than one part in this many are drawn as one. */
const RESOLUTION = 300;

const share = (viewer, step) => (100 * step) / Math.max(1, viewer.last);
const placeAt = (viewer, step) => `left: ${share(viewer, Math.max(0, step - 0.5))}%`;
const spanning = (viewer, from, to) => `left: ${share(viewer, from)}%; width: ${share(viewer, to - from)}%`;
const lane = (label, marks, attributes = {}) => h(".lane", attributes, h(".lane-label", label), h(".track", marks));

function thinned(viewer, steps) {
  const bucket = (step) => Math.floor((step * RESOLUTION) / viewer.last);
  return steps.filter((step, index) => !index || bucket(step) !== bucket(steps[index - 1]));
}

function renderAxis(viewer) {
  const power = 10 ** Math.floor(Math.log10(Math.max(1, viewer.last / 12)));
  const pace = [1, 2, 5, 10].map((factor) => factor * power).find((size) => viewer.last / size <= 12);
  const ticks = Array.from({ length: Math.floor(viewer.last / pace) }, (_, index) => (index + 1) * pace);
  const labels = [
    ...(viewer.critical ? [[viewer.critical.step, "flag", `${CRITICAL_SIGN} `, "The critical step"]] : []),
    ...viewer.leads.map(({ step }) => [step, "runner", `${RUNNER_UP_SIGN} `, viewer.leadName]),
    ...ticks.map((step) => [step, "", ""]),
  ];
  // In order of importance, each label takes its place unless another is too near.
  const taken = [];
  const isClear = ([step]) => taken.every((other) => Math.abs(share(viewer, step - other)) > 5) && taken.push(step);
  const tick = ([step, kind, sign, title]) =>
    h(`span.tick.${kind}`, { style: placeAt(viewer, step), "data-step": step, title }, sign, figure(step));
  return lane("Step", labels.filter(isClear).map(tick));
}

function renderActors(viewer) {
  const stepsOf = new Map();
  for (const { actor, step } of viewer.steps.slice(1)) addTo(stepsOf, actor, step);
  const rows = [...stepsOf].sort((a, b) => b[1].length - a[1].length);
  if (rows.length > MOST_ACTOR_ROWS) {
    const rest = rows.splice(MOST_ACTOR_ROWS - 1);
    rows.push([`${rest.length} others`, rest.flatMap(([, steps]) => steps).sort((a, b) => a - b)]);
  }
  const width = Math.max(1, viewer.last / RESOLUTION);
  const turn = (step) => h("i.turn", { style: spanning(viewer, step - 1, Math.min(viewer.last, step - 1 + width)) });
  return h(
    ".actors",
    rows.map(([actor, steps]) => lane(actor, thinned(viewer, steps).map(turn), { title: actor })),
  );
}

function renderErrorLane(viewer, instance) {
  const { id, state, object, resolution, triggers } = instance;
  const origin = originOf(instance);
  // In a session an error is followed no further than the end of its request.
  const request = viewer.diagnosis.episodes.find(({ last }) => last >= triggers.at(-1).step);
  const end = resolution ? resolution.step - 0.5 : (request?.last ?? viewer.last);
  const pin = (sign, step, title, kind) =>
    h(`i.pin.${kind}`, { style: placeAt(viewer, step), title, "data-step": step }, sign);
  const steps = thinned(
    viewer,
    triggers.map((trigger) => trigger.step),
  );
  const label = [stateSign(state), h("b", id), " ", withCode(clip(object, 80))];
  const title = `${id} ${state}: ${viewer.meanings[state]}\n${clip(object, 300)}`;
  const element = lane(
    button(label, () => viewer.goToQuote(triggers[0].commitment), { kind: "plain", title }),
    [
      h("i.life", { style: spanning(viewer, origin - 0.5, end) }),
      steps.map((step) =>
        pin(state === "repaired" ? "×" : STATES[state].sign, step, `${id} at step ${step}`, "trigger"),
      ),
      resolution && pin("✓", resolution.step, `${id} fixed at step ${resolution.step}`, "repair"),
    ],
    { "data-instance": id },
  );
  element.classList.add(state);
  return element;
}

/** Where lanes are scrolled out of view, one row still shows where all the errors are. */
function renderOverview(viewer) {
  const steps = thinned(
    viewer,
    [...viewer.triggersAt.keys()].sort((a, b) => a - b),
  );
  const notch = (step) => h("i.notch", { style: placeAt(viewer, step), "data-step": step });
  return lane(`${figure(viewer.instances.length)} errors, a lane each ↓`, steps.map(notch));
}

function stepUnder(viewer, event, track) {
  const { left, width } = track.getBoundingClientRect();
  return Math.max(1, Math.min(viewer.last, Math.ceil(((event.clientX - left) / width) * viewer.last)));
}

function hideSwitch(viewer) {
  const input = h("input", { type: "checkbox", onchange: () => viewer.setHideHarmless(input.checked) });
  input.checked = viewer.hideHarmless;
  return h("label.hide-harmless", input, "Hide repaired and dormant");
}

export function renderStrip(viewer) {
  const lanes = h(".lanes");
  const head = h(".strip-head");
  const band = h("i.band");
  const overlay = h(".overlay", band);
  const actors = renderActors(viewer);
  const scroller = h(".strip-scroller", h(".strip-content", head, lanes, overlay));
  const draw = () => {
    const weight = (instance) => (instance.id === viewer.critical?.instance ? 0 : 1 + isHarmless(instance));
    const ordered = viewer.instances.toSorted((a, b) => weight(a) - weight(b) || originOf(a) - originOf(b));
    fill(head, renderAxis(viewer), actors, ordered.length > LANES_IN_VIEW && renderOverview(viewer));
    fill(
      lanes,
      ordered.map((instance) => renderErrorLane(viewer, instance)),
    );
    fill(overlay, band, viewer.critical && h("i.critical-line", { style: placeAt(viewer, viewer.critical.step) }));
    // Half a lane at the edge shows that there are more.
    const inView = ordered.length > LANES_IN_VIEW ? LANES_IN_VIEW - 1.5 : LANES_IN_VIEW + 0.5;
    scroller.style.maxHeight = `${head.querySelectorAll(".lane").length * HEAD_ROW_HEIGHT + inView * LANE_HEIGHT}px`;
  };
  const scrub = (event) => {
    const isOnTrack = event.buttons === 1 && event.target.closest(".track");
    if (isOnTrack) viewer.goTo(Number(event.target.dataset.step ?? stepUnder(viewer, event, overlay)));
    isScrubbing = Boolean(isOnTrack);
  };
  const showLane = () => {
    const id = viewer.triggersAt.get(viewer.step)?.[0].instance.id;
    const own = id && !scroller.matches(":hover") && lanes.querySelector(`[data-instance="${CSS.escape(id)}"]`);
    if (own) scroller.scrollTop = own.offsetTop - head.offsetHeight - 2 * own.offsetHeight;
  };
  let isScrubbing = false;
  scroller.addEventListener("pointerdown", scrub);
  scroller.addEventListener("pointermove", (event) => isScrubbing && scrub(event));
  viewer.on("diagnosis", draw);
  viewer.on("jump", showLane);
  viewer.on("position", (first, last) => band.setAttribute("style", spanning(viewer, Math.max(0, first - 1), last)));
  draw();
  return h(
    "section.strip",
    { "aria-label": "The whole run" },
    scroller,
    h(".legend", stateLegend(viewer), hideSwitch(viewer)),
  );
}
