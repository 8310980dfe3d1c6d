// How the lifecycle states look and read. Each has a sign, so that colour is never the only signal.

import { h } from "./dom.js";

export const CRITICAL_SIGN = "◆";
export const RUNNER_UP_SIGN = "◇";
export const STATES = {
  active: { sign: "●", gloss: "never fixed, did harm" },
  costly: { sign: "▲", gloss: "fixed, but did harm" },
  repaired: { sign: "✓", gloss: "fixed, no harm" },
  dormant: { sign: "○", gloss: "never fixed, no harm" },
};

export const isHarmless = (instance) => instance.state === "repaired" || instance.state === "dormant";
export const originOf = (instance) => instance.triggers[0].step;
export const stateSign = (state) => h(`span.sign.${state}`, { "aria-hidden": "true" }, STATES[state].sign);

export function stateLegend(viewer) {
  return Object.entries(STATES).map(([state, { gloss }]) =>
    h("span.legend-item", { title: viewer.meanings[state] }, stateSign(state), h("b", state), " ", gloss),
  );
}
