import itertools

import pytest

from trajdebug import Lesson
from trajdebug.memory.export import export_lessons
from trajdebug.text import estimate_tokens


@pytest.fixture(autouse=True)
def lessons(store_run):
    store_run("Hi, I'd like to extend my bike hire by a week", "extend_hire", "Error: overdue")
    store_run("Can you refund the deposit for my helmet?", "refund_deposit", "Error: no deposit")
    store_run("请帮我取消明天去上海的高铁票", "cancel_ticket", "错误：车票已出票")


@pytest.mark.parametrize(
    ("task", "tool"),
    [
        ("Extending the hire of two bikes until Friday", "extend_hire"),
        ("I want my deposits refunded", "refund_deposit"),
        ("deposit", "refund_deposit"),
        ("Refund order 123 to my Visa", "refund_deposit"),
        ("帮我买高铁", "cancel_ticket"),
        ("我想取消后天的高铁票", "cancel_ticket"),
    ],
)
def test_the_lesson_that_fits_comes_first(memory, task, tool):
    assert memory.recall(task)[0].tool == tool


@pytest.mark.parametrize(
    "task",
    [
        "Hi, I'd like to know why the parser crashes",
        "Extend the tokenizer class so that it handles surrogate pairs",
        "请帮我写一个排序函数",
        "",
        '" OR * -- \0',
    ],
)
def test_nothing_is_recalled_when_nothing_fits(memory, task):
    assert memory.recall(task) == []


def test_a_long_task_that_holds_a_past_request_recalls_its_lesson(memory, store_run):
    request = "Swap the rear brake pads, true both wheels and replace the frayed gear cable on my tandem."
    store_run(f"<task>{request}</task> Standing orders: wear gloves.", "update_service", "Error: closed")
    filler = " ".join(map("".join, itertools.product("bdfgkmpt", "aiou", "bdfgkmpt", "x")))
    assert [lesson.tool for lesson in memory.recall(f"{filler} {request}")] == ["update_service"]
    assert memory.recall(f"{filler} Standing orders: wear gloves.") == []


@pytest.mark.parametrize("budget", [1, 150, 200, 300, 450, 600])
def test_the_whole_prompt_block_stays_within_the_budget(memory, store_run, budget):
    for error in ("Error: locked", "Error: unpaid", "Error: stolen"):
        store_run(error=error)
    recalled = memory.recall("extend my bike hire", limit=10, budget=budget)
    assert estimate_tokens(export_lessons(recalled, "prompt")) <= budget
    assert recalled or budget < 300


def test_a_large_memory_recalls_what_was_added_since_and_only_in_its_project(memory, tmp_path):
    memory.add(Lesson(id=f"oil{number}", advice=f"Oil the chain {number} times.") for number in range(120))
    assert memory.recall("Extending the hire of two bikes until Friday")[0].tool == "extend_hire"
    memory.add([Lesson(id="spokes", advice="Tighten loose spokes.", project=str(tmp_path))])
    assert [lesson.id for lesson in memory.recall("tightening the spokes", project=tmp_path)] == ["spokes"]
    assert memory.recall("tightening the spokes", project=tmp_path.parent) == []
