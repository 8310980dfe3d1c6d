import { streamlitComponent } from "./component.js";
import { LifecycleGraph } from "./graph.js";

export default streamlitComponent((viewer, data) => new LifecycleGraph(viewer, data.graph).element);
