import { renderAnswer } from "./answer.js";
import { streamlitComponent } from "./component.js";
import { renderStrip } from "./strip.js";

export default streamlitComponent((viewer) => [renderAnswer(viewer), renderStrip(viewer)]);
