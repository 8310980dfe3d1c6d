"""Stage four: rank the steps that may have started the chain to the failure."""

from collections.abc import Mapping

from trajdebug.diagnosis.context import Context
from trajdebug.diagnosis.quoting import quote_action
from trajdebug.diagnosis.records import Candidate, Instance


def attribute(context: Context, instances: list[Instance], hints: Mapping[int, str]) -> list[Candidate]:
    surviving = sorted((i for i in instances if i.survives), key=lambda i: -i.triggers[0].strength)
    ranking: dict[int, Candidate] = {}
    for instance in surviving:
        trigger, step = instance.triggers[0], context.run.step(instance.origin)
        ranking.setdefault(
            step.step,
            Candidate(
                step=step.step,
                message=step.message,
                actor=step.actor,
                confidence=trigger.strength / (len(ranking) + 2),
                basis="evidence",
                summary=trigger.explanation,
                advice=trigger.advice,
                instance=instance.id,
                commitment=trigger.commitment,
                reference=trigger.reference,
            ),
        )
    for step in reversed(context.agent_steps[-3:]):
        ranking.setdefault(
            step.step,
            Candidate(
                step=step.step,
                message=step.message,
                actor=step.actor,
                confidence=0.1 / (len(ranking) + 1),
                basis="suspect",
                summary=hints.get(step.step, "The outcome rests on this step."),
                commitment=quote_action(step),
            ),
        )
    return list(ranking.values())


def chain_from(context: Context, step: int) -> list[int]:
    """The steps that lead from one step to the end of the run."""
    last = len(context.run.steps)
    return context.graph.path(step, last) or sorted({step, last})
