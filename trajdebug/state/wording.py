"""The context cost in sentences, shared by the page and the command."""

from trajdebug.analysis.cost import WINDOW_MESSAGES, ContextCost
from trajdebug.text import count

NO_STATE = "This log holds no explicit state, which a SKILL.state log or a LangGraph history would."
NO_PROMPTS = "The model was never called, so the context cost nothing."


def describe_total(cost: ContextCost) -> str:
    calls = len(cost.prompts)
    source = "as logged"
    if cost.estimated == calls:
        source = "estimated from the text, as the log has no counts"
    elif cost.estimated:
        source = f"{cost.estimated:,} of them estimated"
    return f"{count(cost.total, 'prompt token')} in {count(calls, 'model call')}, {source}."


def describe_growth(cost: ContextCost) -> str:
    if cost.growth == "unknown":
        return "There are too few calls to tell how the total grows."
    if cost.growth == "quadratic":
        trend = f"The total grows quadratically: each prompt adds about {cost.slope:,.0f} tokens."
    else:
        trend = "The total grows linearly: the prompt stays about the same size."
    return f"{trend} {cost.reread_share:.0%} of it is history read again."


def describe_projections(cost: ContextCost) -> str:
    totals = {
        "a bounded state": cost.total_with_state,
        f"a {WINDOW_MESSAGES}-message window": cost.total_with_window,
    }
    savings = [
        f"{total:,} tokens ({total / cost.total:.0%}) with {way}"
        for way, total in totals.items()
        if total < cost.total
    ]
    return (
        f"Projected, not measured: {', '.join(savings)}."
        if savings
        else f"Neither {' nor '.join(totals)} would have saved tokens."
    )
