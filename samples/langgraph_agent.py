"""A small LangGraph agent that tunes a made-up model: python -m samples.langgraph_agent -o history.json

Its nodes are reason, tools and check. The reasoning is a script, so no key is needed. With --forget N the
check node of round N has a bug that overwrites the best run with the latest, and the wrong run is submitted.
"""

import argparse
import json
from pathlib import Path
from typing import Annotated, Any, TypedDict

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, ToolMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import END, START, StateGraph, add_messages

TASK = "Try each depth, then submit the run with the best score."
SCORES = {2: 0.712, 3: 0.748, 4: 0.803, 5: 0.861, 6: 0.844, 7: 0.829, 8: 0.791, 9: 0.774}


class AgentState(TypedDict):
    messages: Annotated[list[AnyMessage], add_messages]
    scores: dict[str, float]
    best: str | None
    outcome: str | None


def reason(state: AgentState) -> dict[str, Any]:
    """Decides from the state alone, so a real model's prompt would not grow here."""
    untried = [depth for depth in SCORES if f"run_{depth}" not in state["scores"]]
    arguments: dict[str, Any]
    if untried:
        text, name, arguments = f"Depth {untried[0]} is next.", "train", {"depth": untried[0]}
    else:
        text, name, arguments = "Every depth is tried.", "submit", {"run": state["best"]}
    call = {"name": name, "args": arguments, "id": f"call_{len(state['messages'])}"}
    return {"messages": [AIMessage(text, tool_calls=[call])]}


def tools(state: AgentState) -> dict[str, Any]:
    request = state["messages"][-1]
    assert isinstance(request, AIMessage)
    call = request.tool_calls[0]
    if call["name"] == "train":
        depth = call["args"]["depth"]
        result = ToolMessage(f"run_{depth} scored {SCORES[depth]}.", tool_call_id=call["id"])
        return {"messages": [result], "scores": state["scores"] | {f"run_{depth}": SCORES[depth]}}
    submitted, best = call["args"]["run"], f"run_{max(SCORES, key=SCORES.__getitem__)}"
    if submitted == best:
        return {"messages": [ToolMessage("Accepted.", tool_call_id=call["id"])], "outcome": "passed"}
    refusal = ToolMessage(f"Error: {submitted} is not the best run.", tool_call_id=call["id"], status="error")
    return {"messages": [refusal], "outcome": "failed"}


def build_graph(forget: int | None = None) -> Any:
    def check(state: AgentState) -> dict[str, Any]:
        scores, best = state["scores"], state["best"]
        latest = list(scores)[-1]
        better = best is None or scores[latest] > scores[best]
        return {"best": latest if better or (len(scores) == forget and not state["outcome"]) else best}

    graph = StateGraph(AgentState)
    graph.add_sequence([reason, tools, check])
    graph.add_edge(START, "reason")
    graph.add_conditional_edges("check", lambda state: END if state["outcome"] else "reason")
    return graph.compile(checkpointer=InMemorySaver())


def save_history(graph: Any, config: Any, path: Path) -> None:
    """All that a graph of your own needs."""
    history = [snapshot._asdict() for snapshot in graph.get_state_history(config)]
    path.write_text(json.dumps(history, default=lambda message: message.model_dump()), encoding="utf-8")


def run_graph(forget: int | None = None) -> tuple[Any, Any]:
    graph, config = build_graph(forget), {"configurable": {"thread_id": "tuning"}, "recursion_limit": 100}
    graph.invoke({"messages": [HumanMessage(TASK)], "scores": {}, "best": None, "outcome": None}, config)
    return graph, config


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m samples.langgraph_agent", description="Run the example graph."
    )
    parser.add_argument("-o", "--output", type=Path, default=Path("history.json"))
    parser.add_argument(
        "--forget", type=int, metavar="ROUND", help="overwrite the best run in this round (5 to 8)"
    )
    args = parser.parse_args()
    graph, config = run_graph(args.forget)
    save_history(graph, config, args.output)
    print(f"{args.output}: {graph.get_state(config).values['outcome']}")


if __name__ == "__main__":
    main()
