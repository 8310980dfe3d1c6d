"""Finds the first place where a run parts from the passing runs in a way that matters."""

from collections import Counter
from collections.abc import Iterator

from trajdebug.compare.alignment import Alignment, describe
from trajdebug.compare.records import Difference, Divergence
from trajdebug.text import one_line


def find_divergence(alignments: list[Alignment]) -> Divergence | None:
    """Changes that no passing run made come first, then changes left out, then how facts were gathered.

    ``alignments`` is sorted nearest first, and the nearest supplies the contrast.
    """
    nearest = alignments[0]
    if not nearest.distance:
        return None
    actions = nearest.ours.actions
    novel = _novel(alignments)
    changes = [at for at in novel if actions[at].decisive and not actions[at].is_message]
    if changes:
        return _at_action(nearest, changes[0])
    return next(_lesser_divergences(nearest, novel), None)


def _lesser_divergences(nearest: Alignment, novel: list[int]) -> Iterator[Divergence]:
    ours, theirs = nearest.ours.actions, nearest.theirs.actions
    unmatched = [at for at, action in enumerate(ours) if action.decisive and _differs(nearest, at)]
    missing = [(anchor, at) for anchor, gap in sorted(nearest.gaps.items()) for at in gap]
    # Each change was seen in some passing run, but the nearest one does not have them all.
    yield from (_at_action(nearest, at) for at in unmatched if not ours[at].is_message)
    yield from (_at_gap(nearest, *gap) for gap in missing if theirs[gap[1]].decisive)
    yield from _reorderings(nearest)
    needed = {source for source, _ in nearest.ours.edges}
    lookups = [at for at in novel if not ours[at].is_message and not ours[at].failed]
    yield from (_at_action(nearest, at) for at in lookups if at in nearest.pairs or at in needed)
    needed = {source for source, _ in nearest.theirs.edges}
    yield from (
        _at_gap(nearest, *gap) for gap in missing if gap[1] in needed and not theirs[gap[1]].is_message
    )
    yield from (_at_action(nearest, at) for at in unmatched)


def _differs(alignment: Alignment, position: int) -> bool:
    return alignment.row(position, alignment.pairs.get(position)).status != "same"


def _novel(alignments: list[Alignment]) -> list[int]:
    """The actions that no passing run made, or not as often."""
    allowance: Counter[object] = Counter()
    for alignment in alignments:
        allowance |= Counter(action.identity for action in alignment.theirs.actions)
    novel = []
    for position, action in enumerate(alignments[0].ours.actions):
        allowance[action.identity] -= 1
        if allowance[action.identity] < 0:
            novel.append(position)
    return novel


def _reorderings(nearest: Alignment) -> Iterator[Divergence]:
    """Changes made before something that they rested on in the passing run, or that rested on them."""
    ours, partners = nearest.ours.actions, nearest.partners
    swapped = sorted(
        (partners[target], partners[source])
        for source, target in nearest.theirs.edges
        if source < target and target in partners and partners.get(source, 0) > partners[target]
    )
    for early, late in swapped:
        calls = not ours[early].is_message and not ours[late].is_message
        if (
            calls
            and (ours[early].decisive or ours[late].decisive)
            and (late, early) not in nearest.ours.edges
        ):
            yield Divergence(
                step=ours[early].step,
                message=ours[early].message,
                kind="reordered",
                summary=f"{describe(ours[early], 80)} comes before {describe(ours[late], 80)}; "
                "in the passing run it follows it and rests on it.",
                decisive=True,
            )


def _at_action(nearest: Alignment, position: int) -> Divergence:
    action = nearest.ours.actions[position]
    row = nearest.row(position, nearest.pairs.get(position))
    if row.differences:
        contrasts = "; ".join(_contrast(difference) for difference in row.differences[:3])
        more = f"; and {len(row.differences) - 3} more" if len(row.differences) > 3 else ""
        subject = "The last message" if action.is_message else one_line(action.tool, 60)
        summary = f"{subject} differs from the passing run's: {contrasts}{more}."
    else:
        summary = f"{describe(action, 120)} has no counterpart in the passing run."
    return Divergence(
        step=action.step,
        message=action.message,
        kind="changed" if row.differences else "extra",
        summary=summary,
        differences=row.differences,
        decisive=action.decisive,
    )


def _contrast(difference: Difference) -> str:
    ours, theirs = (
        one_line(value, 70) if value else "absent" for value in (difference.run, difference.reference)
    )
    return f"{difference.argument or 'input'} is {ours} instead of {theirs}"


def _at_gap(nearest: Alignment, anchor: int, position: int) -> Divergence:
    """Points at what the run did instead: its next action after the last one that the two share."""
    ours, skipped = nearest.ours.actions, nearest.theirs.actions[position]
    instead = ours[min(anchor + 1, len(ours) - 1)]
    step = nearest.ours.run.step(instead.step or len(nearest.ours.run.steps))
    return Divergence(
        step=step.step,
        message=step.message,
        kind="missing",
        summary=f"The passing run goes on to {describe(skipped, 120)} at its step {skipped.step}; "
        "this run leaves that out.",
        decisive=skipped.decisive,
    )
