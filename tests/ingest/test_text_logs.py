"""ReAct text and tables."""

import pytest

from trajdebug.ingest import dump_run

PLAIN = """Question: Who built the pier?
Thought 1: I will search.
Action 1: Search[the pier]
Observation 1: It was built by Ada Voss.
Thought 2: That is the answer.
Action 2: Finish[Ada Voss]
"""
GREEN, BLUE, OFF = "\x1b[32;1m\x1b[1;3m", "\x1b[36;1m\x1b[1;3m", "\x1b[0m"
OPENS = f"\n\n\x1b[1m> Entering new AgentExecutor chain...{OFF}\n"
CLOSES = f"\n\n\x1b[1m> Finished chain.{OFF}\n"


def calls(run):
    return [(call.name, call.arguments, call.result) for step in run.steps for call in step.calls]


def relabelled(words, template):
    text = PLAIN
    for old, new in zip(("Question", "Thought", "Action", "Observation"), words, strict=True):
        for number in ("", " 1", " 2"):
            text = text.replace(f"{old}{number}: ", template.format(word=new, number=number))
    return text


@pytest.mark.parametrize(
    "template",
    [
        "{word}: ",
        "{word}{number}:",
        "**{word}{number}:** ",
        "**{word}**: ",
        "### {word}:\n",
        "- {word}: ",
        "{word}{number}：",
        "  {word}: ",
        "🔹 {word}: ",
        "[{word}] ",
        "【{word}】",
        "## {word}\n",
    ],
)
@pytest.mark.parametrize(
    "words",
    [
        "Question Thought Action Observation",
        "TASK THOUGHT ACTION OBSERVATION",
        "问题 思考 行动 观察",
        "question thought action observation",
    ],
)
def test_labels_in_any_style(read, words, template):
    assert read(relabelled(words.split(), template)).id == read(PLAIN).id


def test_the_plain_form(read):
    run = read(PLAIN)
    assert (run.task, run.step(2).thought, run.step(2).place) == (
        "Who built the pier?",
        "That is the answer.",
        "line 5",
    )
    assert calls(run) == [("Search", "the pier", "It was built by Ada Voss."), ("Finish", "Ada Voss", None)]


@pytest.mark.parametrize(
    "inside",
    [
        "Question: Is it open?\nAnswer: Yes.",
        "  action: restart",
        "Action: none taken",
        "Result: success",
        "Task: sweep the deck",
        "User: root",
        "Traceback (most recent call last):",
        "Goal: 5000 visitors",
    ],
)
def test_a_result_may_hold_what_looks_like_a_label(read, inside):
    run = read(PLAIN.replace("Voss.\n", f"Voss.\n{inside}\n"))
    assert calls(run)[0][2] == f"It was built by Ada Voss.\n{inside}"
    assert (len(run.steps), run.outcome) == (2, "unknown")


@pytest.mark.parametrize(
    "prefix",
    ["INFO:{name}:", "2026-01-05 10:00:01.120 | INFO     | {name}:run:17 - ", "agent-1  | ", "[10:00:01] "],
)
def test_logger_prefixes_whose_names_vary(read, prefix):
    names = ["root", "agent.tools"] * 3
    text = "".join(
        prefix.format(name=name) + line for name, line in zip(names, PLAIN.splitlines(True), strict=True)
    )
    assert read(text).id == read(PLAIN).id


@pytest.mark.parametrize(
    "between",
    ["--- Step 2 ---", "Step 2:", 'INFO:httpx:HTTP Request: POST https://x.example/v1 "HTTP/1.1 200 OK"'],
)
def test_what_is_printed_between_steps_is_not_part_of_them(read, between):
    assert read(PLAIN.replace("Thought", f"{between}\nThought")).id == read(PLAIN).id


def test_a_prompt_that_shows_the_format_is_no_run(read):
    prompt = "You are a guide. Use this format:\n\n"
    prompt += "Question: a question\nThought: think\nAction: act\nFinal Answer: it"
    run = read(f"{prompt}\n\n{PLAIN}")
    assert (run.instructions, calls(run)) == (prompt, calls(read(PLAIN)))


def test_text_games_mark_actions_with_a_prompt_sign(read):
    run = read("Your task is to: find a pen.\n> think: Try the desk.\nOK.\n> open desk 1\nIt is empty.\n")
    assert (run.step(1).thought, calls(run)) == ("Try the desk.", [("open", "desk 1", "It is empty.")])


def test_a_first_thought_without_its_label(read):
    run = read("Question: Who built it?\n I will search.\nAction: Search[it]\nObservation: Voss\n")
    assert (run.task, run.step(1).thought) == ("Who built it?", "I will search.")


def test_empty_and_invalid_actions_are_kept(read):
    run = read("Thought: Hm.\nAction:\nObservation: Invalid action\nThought: So.\nAction: Search[open\n")
    assert calls(run) == [("(invalid)", "", "Invalid action"), ("Search", "[open", None)]


def test_many_runs_with_verdicts_and_gold_answers(read_all):
    halted = PLAIN.partition("Thought 2")[0]
    summary = "Observation 2: Done\n\n{'steps': 2, 'gt_answer': 'GOLD', 'reward': 1}\n\n1 1 1.0\n------\n"
    runs = read_all(
        f"{PLAIN}{summary}----- BEGIN HALTED AGENTS -----\n{halted}{halted}Correct answer: GOLD\n"
    )
    assert [(run.outcome, len(run.steps)) for run in runs] == [("passed", 2), ("failed", 1), ("failed", 1)]
    assert len({run.id for run in runs}) == 3
    assert not any("GOLD" in dump_run(run) for run in runs)


def test_unnumbered_runs_that_end_without_an_answer(read_all):
    halted = "Question: Who?\nThought: Hm.\nAction: Search[who]\nObservation: Nobody.\n"
    assert [calls(run) for run in read_all(halted * 2)] == [[("Search", "who", "Nobody.")]] * 2


def test_langchain_colours_separate_input_from_result(read):
    log = f"{OPENS}{GREEN}I will add.\nAction: sum\nAction Input: 1, 2{OFF}{BLUE}3\nThought: not one{OFF}"
    log += f"{GREEN}Action: mul\nAction Input: 3{OFF}mul is not a valid tool, try one of [sum]."
    run = read(f"{log}{GREEN}Final Answer: 3{OFF}{CLOSES}")
    assert calls(run) == [
        ("sum", "1, 2", "3\nThought: not one"),
        ("mul", "3", "mul is not a valid tool, try one of [sum]."),
    ]
    assert (run.step(1).thought, run.step(2).calls[0].error, run.step(3).text) == ("I will add.", True, "3")


def test_langchain_without_its_colours_says_what_was_lost(read):
    run = read(
        "> Entering new AgentExecutor chain...\n"
        "Action: sum\nAction Input: 1, 23Action: sum\nAction Input: 3, 36"
    )
    assert len(run.steps) == 2
    assert "colours are gone" in run.warnings[0]


def test_langchain_tool_calling_agent(read):
    log = f"{OPENS}{GREEN}\nInvoking: `sum` with `{{'a': 1}}`\n\n\n{OFF}"
    log += f"{BLUE}1{OFF}{GREEN}It is 1.{OFF}{CLOSES}"
    run = read(log + "{'input': 'Add one.', 'output': 'It is 1.'}\n")
    assert (run.task, calls(run), run.step(2).text) == ("Add one.", [("sum", "{'a': 1}", "1")], "It is 1.")


@pytest.mark.parametrize("label", ["\nObservation: ", ""])
def test_a_tool_that_is_a_chain_itself_is_not_a_run(read, label):
    inner = f"{OPENS.replace('AgentExecutor', 'LLMMathChain')}1+2{GREEN}Answer: 3{OFF}{CLOSES}"
    log = f"{OPENS}{GREEN}Action: sum\nAction Input: 1+2{OFF}{inner}{label}{BLUE}3{OFF}\n"
    run = read(f"{log}Thought:{GREEN}Done.\nFinal Answer: 3{OFF}{CLOSES}")
    assert (calls(run), run.step(2).text) == ([("sum", "1+2", "3")], "3")


def test_a_crash_is_the_last_steps_error(read):
    run = read(PLAIN.partition("Action 2")[0] + "Traceback (most recent call last):\nTimeoutError\n")
    assert run.step(2).error.endswith("TimeoutError")


TABLE = "Run ID,Step,Thought,Tool Name,Tool Input,Observation\n"
TABLE += 'r1,2,Then b.,b,2,"x, y\nz"\nr2,1,,c,3,\nr1,1,First a.,a,1,ok\n'


@pytest.mark.parametrize(
    "text",
    [TABLE, "Export of runs,,,,,\n\n" + TABLE, "sep=;\n" + TABLE.replace(",", ";").replace("x; y", "x, y")],
    ids=["plain", "title", "semicolons"],
)
def test_a_table_is_sorted_into_runs_and_steps(read_all, text):
    assert [calls(run) for run in read_all(text)] == [
        [("a", "1", "ok"), ("b", "2", "x, y\nz")],
        [("c", "3", "")],
    ]


def test_a_table_of_messages_or_of_whole_runs(read):
    assert calls(read("role,content,tool,arguments,result\nuser,Hi,,,\nassistant,,f,1,2\n")) == [
        ("f", "1", "2")
    ]
    assert read("role,content\nuser,Hi\nassistant,Hello\n").step(1).text == "Hello"
    assert read('id,messages\n1,"[{""role"": ""user"", ""content"": ""Hi""}]"\n').task == "Hi"


def test_a_table_that_is_cut_off_says_so(read):
    assert "may be cut off" in read("thought,action,observation\nHm,a,ok\nWell").warnings[0]


def test_a_row_with_too_many_cells_is_refused_by_line(read_all):
    (error,) = read_all("thought,action,observation\nHm,a,ok\nWell, no,b,ok\n")
    assert (error.place, "4 cells under 3 columns" in error.cause) == ("line 3", True)


def test_langchain_intermediate_steps(read):
    pasted = "{'input': 'Add.', 'output': '3', 'intermediate_steps': "
    run = read(pasted + "[(AgentAction(tool='sum', tool_input='1, 2', log='Easy.\\nAction: sum'), '3')]}")
    assert (run.task, run.step(1).thought, calls(run)) == ("Add.", "Easy.", [("sum", "1, 2", "3")])
