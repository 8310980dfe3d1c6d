// The viewer as a Streamlit component. Python answers a request by running again and sending a reply.

import { mountViewer } from "./viewer.js";

const mounts = new WeakMap();
const CONNECTION = "data-test-connection-state";
const NO_CONNECTION = "the connection to trajdebug is gone. Start it again, and repeat this";

function urlOf(step) {
  const url = new URL(location.href);
  url.searchParams.set("step", step);
  return url.href;
}

/** Requests go one at a time, since a component has one value for Python to read. */
class AppHost {
  live = true;
  link = urlOf;
  #waiting = [];
  #isUp = true;

  constructor(run, send) {
    this.placeKey = `trajdebug-step-${run.id}`;
    this.send = send;
  }

  /** Where this tab last read the run. The menu's links drop the step from the URL. */
  lastStep() {
    return Number.parseInt(sessionStorage.getItem(this.placeKey));
  }

  moved(step) {
    sessionStorage.setItem(this.placeKey, step);
    history.replaceState(history.state, "", urlOf(step));
  }

  /** Streamlit drops in silence what it cannot send, and tells of its connection only in an attribute. */
  watchConnection(viewer) {
    const app = document.querySelector(`[${CONNECTION}]`);
    const check = () => {
      const wasUp = this.#isUp;
      this.#isUp = app.getAttribute(CONNECTION) === "CONNECTED";
      if (wasUp === this.#isUp) return;
      viewer.emit("connection", this.#isUp);
      if (this.#isUp) return;
      for (const { reject } of this.#waiting.splice(0)) reject(new Error(NO_CONNECTION));
      // Else a server that starts afresh would be sent the last request, and carry it out again.
      this.send(null);
    };
    check();
    const observer = new MutationObserver(check);
    observer.observe(app, { attributeFilter: [CONNECTION] });
    viewer.on("unmount", () => observer.disconnect());
  }

  ask(name, argument = null) {
    if (!this.#isUp) return Promise.reject(new Error(NO_CONNECTION));
    return new Promise((resolve, reject) => {
      const request = { id: `${Date.now()}-${Math.random()}`, name, argument };
      if (this.#waiting.push({ request, resolve, reject }) === 1) this.send(request);
    });
  }

  receive(reply) {
    if (!reply || reply.id !== this.#waiting[0]?.request.id) return;
    const { resolve, reject } = this.#waiting.shift();
    if (reply.error) reject(new Error(reply.error));
    else resolve(reply.value);
    if (this.#waiting.length) this.send(this.#waiting[0].request);
  }
}

/** The function that Streamlit calls with each new set of data. */
export function streamlitComponent(overview) {
  return ({ parentElement, data: bytes, setStateValue }) => {
    const data = JSON.parse(new TextDecoder().decode(bytes));
    let mount = mounts.get(parentElement);
    if (!mount && !data.run) return setStateValue("request", { id: `${Math.random()}`, name: "run" });
    if (!mount) {
      const host = new AppHost(data.run, (request) => setStateValue("request", request));
      const [viewer, unmount] = mountViewer(parentElement, data, host, data.step ?? host.lastStep(), overview);
      host.watchConnection(viewer);
      mounts.set(parentElement, (mount = { viewer, unmount }));
    } else if (JSON.stringify(data.diagnosis) !== JSON.stringify(mount.viewer.diagnosis)) {
      const { viewer } = mount;
      const isNewFailure = data.diagnosis.failure?.text !== viewer.diagnosis.failure?.text;
      viewer.accuracy = data.accuracy;
      if (data.run) viewer.run.outcome = data.run.outcome;
      viewer.setDiagnosis(data.diagnosis);
      if (isNewFailure && viewer.critical) viewer.goTo(viewer.critical.step);
    }
    mount.viewer.host.receive(data.reply);
    return () => {
      mount.unmount();
      mounts.delete(parentElement);
    };
  };
}
