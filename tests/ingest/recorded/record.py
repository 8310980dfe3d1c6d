"""Writes the logs in this folder, by running real agent libraries with a scripted model.

    pip install smolagents openai-agents langgraph inspect-ai setuptools opentelemetry-sdk \
        opentelemetry-exporter-otlp-proto-common openinference-instrumentation-langchain
    python tests/ingest/recorded/record.py

Every run is the same: a lookup that fails, a lookup that works, and an answer.
"""

import json
import re
import sys
import tempfile
from pathlib import Path

TASK = "How many crates are in bay B7?"
SYSTEM = "You keep the stock records."
BAYS = ("b7", "B7")
ANSWER = "Bay B7 holds 12 crates."


def count_crates(bay: str) -> str:
    """Count the crates in a bay.

    Args:
        bay: The name of the bay.
    """
    if bay != "B7":
        raise ValueError(f"no bay named {bay}")
    return "12 crates"


def save(name, content):
    text = content if isinstance(content, str) else json.dumps(content, default=str)
    folders = "|".join(re.escape(str(path)) for path in (sys.prefix, sys.base_prefix, Path.cwd()))
    Path(__file__).with_name(name).write_text(re.sub(folders, "", text) + "\n")


def tracing():
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import SimpleSpanProcessor
    from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

    provider, exporter = TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    return provider, exporter


def record_smolagents():
    from smolagents import ChatMessage, CodeAgent, Model, ToolCallingAgent, tool
    from smolagents.agents import EMPTY_PROMPT_TEMPLATES

    class Scripted(Model):
        def __init__(self, replies):
            super().__init__(model_id="scripted")
            self.replies = iter(replies)

        def generate(self, messages, **options):
            return ChatMessage.from_dict({"role": "assistant", **next(self.replies)})

    def call(name, **arguments):
        function = {"name": name, "arguments": arguments}
        return {"content": "", "tool_calls": [{"id": "c", "type": "function", "function": function}]}

    options = {
        "tools": [tool(count_crates)],
        "prompt_templates": {**EMPTY_PROMPT_TEMPLATES, "system_prompt": SYSTEM},
        "verbosity_level": -1,
    }
    calls = [*(call("count_crates", bay=bay) for bay in BAYS), call("final_answer", answer=ANSWER)]
    agent = ToolCallingAgent(model=Scripted(calls), **options)
    agent.run(TASK)
    save("smolagents-tools.json", agent.memory.get_full_steps())
    code = [*(f"print(count_crates({bay!r}))" for bay in BAYS), f"final_answer({ANSWER!r})"]
    replies = [{"content": f"Thought: On to the next part.\n<code>\n{line}\n</code>"} for line in code]
    result = CodeAgent(model=Scripted(replies), **options).run(TASK, return_full_result=True)
    save("smolagents-code.json", result.dict())


def record_langgraph():
    from google.protobuf.json_format import MessageToDict
    from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
    from langchain_core.load import dumpd
    from langchain_core.messages import AIMessage, messages_to_dict
    from langchain_core.tracers.run_collector import RunCollectorCallbackHandler
    from langgraph.prebuilt import ToolNode, create_react_agent
    from openinference.instrumentation.langchain import LangChainInstrumentor
    from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans

    class Scripted(GenericFakeChatModel):
        def bind_tools(self, tools, **options):
            return self

    def graph():
        calls = [{"name": "count_crates", "args": {"bay": bay}, "id": f"call_{bay}"} for bay in BAYS]
        replies = [*(AIMessage("", tool_calls=[call]) for call in calls), AIMessage(ANSWER)]
        tools = ToolNode([count_crates], handle_tool_errors=True)
        return create_react_agent(Scripted(messages=iter(replies)), tools, prompt=SYSTEM)

    request = {"messages": [("user", TASK)]}
    updates = graph().stream(request, stream_mode="updates")
    save("langgraph-updates.jsonl", "\n".join(json.dumps(dumpd(update)) for update in updates))
    save("langgraph-values.txt", "\n".join(map(repr, graph().stream(request, stream_mode="values"))))
    provider, exporter = tracing()
    LangChainInstrumentor().instrument(tracer_provider=provider)
    collector = RunCollectorCallbackHandler()
    collector._schema_format = "original+chat"  # as LangSmith's own tracer sets it
    state = graph().invoke(request, {"callbacks": [collector]})
    save("langchain-constructors.json", dumpd(state))
    save("langchain-data.json", messages_to_dict(state["messages"]))
    save("langchain-repr.txt", repr(state))
    save("langchain-pretty.txt", "\n".join(message.pretty_repr() for message in state["messages"]))
    save("langsmith-tree.json", _run_tree(collector.traced_runs[0]))
    spans = [
        span for span in exporter.get_finished_spans() if not span.name.startswith(("Runnable", "should"))
    ]
    save("otel-console.txt", "\n".join(span.to_json(indent=1) for span in spans))
    save("otel-otlp.json", MessageToDict(encode_spans(spans)))


def _run_tree(run):
    from langsmith._internal._serde import dumps_json

    fields = ("id", "name", "run_type", "start_time", "end_time", "error", "trace_id", "dotted_order")
    payloads = json.loads(dumps_json({"inputs": run.inputs, "outputs": run.outputs}))
    children = [_run_tree(child) for child in run.child_runs]
    return {**{name: getattr(run, name) for name in fields}, **payloads, "child_runs": children}


def record_agents_sdk():
    import httpx
    from agents import Agent, OpenAIChatCompletionsModel, Runner, function_tool, set_trace_processors
    from agents.tracing import TracingProcessor
    from openai import AsyncOpenAI

    rows = []

    class Collector(TracingProcessor):
        on_trace_start = on_span_end = staticmethod(lambda item: rows.append(item.export()))
        on_trace_end = on_span_start = shutdown = force_flush = staticmethod(lambda *item: None)

    functions = [{"name": "count_crates", "arguments": json.dumps({"bay": bay})} for bay in BAYS]
    calls = [{"id": f"call_{n}", "type": "function", "function": made} for n, made in enumerate(functions)]
    replies = iter([*({"tool_calls": [call]} for call in calls), {"content": ANSWER}])

    def reply(request):
        choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", **next(replies)}}
        return httpx.Response(200, json={"id": "r", "model": "scripted", "choices": [choice]})

    client = AsyncOpenAI(api_key="none", http_client=httpx.AsyncClient(transport=httpx.MockTransport(reply)))
    set_trace_processors([Collector()])
    model = OpenAIChatCompletionsModel("scripted", client)
    agent = Agent(name="clerk", instructions=SYSTEM, tools=[function_tool(count_crates)], model=model)
    save("agents-items.json", Runner.run_sync(agent, TASK).to_input_list())
    save("agents-spans.jsonl", "\n".join(json.dumps(row, default=str) for row in rows))


def record_inspect():
    """Here the lookups are made by an agent that is used as a tool."""
    from inspect_ai import Task, eval
    from inspect_ai.agent import as_tool, react
    from inspect_ai.dataset import Sample
    from inspect_ai.model import ModelOutput, ModelUsage, get_model
    from inspect_ai.scorer import model_graded_fact
    from inspect_ai.solver import generate, use_tools
    from inspect_ai.tool import ToolDef, ToolError

    async def lookup(bay: str) -> str:
        try:
            return count_crates(bay)
        except ValueError as error:
            raise ToolError(str(error)) from None

    outputs = [
        ModelOutput.for_tool_call("mock", "clerk", {"input": TASK}),
        *(ModelOutput.for_tool_call("mock", "count_crates", {"bay": bay}) for bay in BAYS),
        *(ModelOutput.from_content("mock", text) for text in (ANSWER, ANSWER, "thirteen is right. GRADE: I")),
    ]
    for output in outputs:
        output.usage = ModelUsage(input_tokens=40, output_tokens=9, total_tokens=49)
    counter = ToolDef(lookup, "count_crates", "Count crates.", {"bay": "The bay."}).as_tool()
    clerk = react(name="clerk", description="Counts.", prompt=SYSTEM, tools=[counter], submit=False)
    solver = [use_tools(as_tool(clerk)), generate()]
    task = Task([Sample(TASK, target="thirteen")], solver=solver, scorer=model_graded_fact())
    model = get_model("mockllm/model", custom_outputs=outputs)
    with tempfile.TemporaryDirectory() as folder:
        eval(task, model=model, log_dir=folder, log_format="json", display="none")
        log = json.loads(next(Path(folder).glob("*.json")).read_text())
    log["eval"] = {key: log["eval"][key] for key in ("task", "model")}
    save("inspect-sub-agent.json", log)


if __name__ == "__main__":
    for record in (record_smolagents, record_agents_sdk, record_inspect, record_langgraph):
        record()
