"""The context cost in sentences, shared by the page and the command."""

from trajdebug.analysis.cost import WINDOW_MESSAGES, ContextCost
from trajdebug.text import count

NO_STATE = "This log holds no explicit state, so there is nothing to replay."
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
    def against(total: int) -> str:
        return f"{total:,} tokens ({total / cost.total:.0%})"

    return (
        f"Projected, not measured: {against(cost.total_with_state)} with a bounded state, "
        f"{against(cost.total_with_window)} with a {WINDOW_MESSAGES}-message window."
    )
