"""Runs made to order for the tests and benchmarks of compare and repair."""

import json
from random import Random

from trajdebug.ingest import Call, Run, Step

TOOLS = ["get_record", "search_records", "list_parts", "update_record", "create_ticket", "send_parcel"]


def call(name, result="ok", error=False, **arguments):
    return Call(name=name, arguments=json.dumps(arguments), result=result, error=error)


def says(text, **fields):
    return Step(step=0, actor="assistant", text=text, **fields)


def user(text):
    return Step(step=0, actor="user", role="user", text=text)


def acts(*calls, actor="assistant", **fields):
    return Step(step=0, actor=actor, calls=list(calls), **fields)


def make_run(*steps, task="Sort out the account of cus_100.", **fields):
    """Number the steps. A bare call is a step of its own."""
    numbered = [
        (acts(step) if isinstance(step, Call) else step).model_copy(
            update={"step": number, "message": number}
        )
        for number, step in enumerate(steps, 1)
    ]
    fields.setdefault("id", f"{Random(repr(numbered)).getrandbits(48):012x}")
    return Run(task=task, steps=numbered, **fields)


def workflow(seed, size):
    """Calls that each work on a job and use what earlier calls returned, and the positions each needs."""
    random = Random(seed)
    calls, needs, jobs = [], [], []
    for position in range(size):
        sources = random.sample(range(position), min(position, random.randint(0, 2)))
        inputs = [f"rec_{source}x" for source in sources] or ["cus_100"]
        result = json.dumps({"id": f"rec_{position}x", "from": inputs})
        job = random.randrange(size)
        calls.append(
            call(random.choice(TOOLS), result, job_id=f"job_{job}", inputs=inputs, level=random.randint(1, 3))
        )
        needs.append({*sources, *(earlier for earlier, other in enumerate(jobs) if other == job)})
        jobs.append(job)
    return calls, needs


def reordered(calls, needs, seed):
    """The same calls in another order that keeps each after those it needs."""
    random, order = Random(seed), []
    while len(order) < len(calls):
        done = set(order)
        order.append(
            random.choice([at for at, wanted in enumerate(needs) if at not in done and wanted <= done])
        )
    return [calls[position] for position in order]


def damaged(calls, share, seed):
    """Drop, alter or replace about this share of the calls. Each share draws its own victims."""
    random = Random(f"{seed}:{share}")
    victims = set(random.sample(range(len(calls)), round(share * len(calls))))
    kept = []
    for position, original in enumerate(calls):
        harm = random.choice(["drop", "alter", "replace"]) if position in victims else None
        if harm == "alter":
            kept.append(
                original.model_copy(
                    update={"arguments": original.arguments.replace('"level": ', '"level": 9')}
                )
            )
        elif harm == "replace":
            kept.append(call("delete_record", record_id=f"other_{position}"))
        elif harm is None:
            kept.append(original)
    return kept
