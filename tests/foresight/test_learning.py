from samples.warehouse.agents import Script
from samples.warehouse.loop import Shift
from samples.warehouse.world import Warehouse
from trajdebug import Store, diagnose
from trajdebug.foresight.learning import learn_actions, learn_from_store
from trajdebug.ingest import read_runs


def shift(seed, steps, folder):
    Shift(Warehouse(seed, steps), Script(seed)).run(folder / f"{seed}.jsonl")
    return read_runs(folder / f"{seed}.jsonl")[0]


def test_learned_actions_predict_a_world_that_they_were_not_learned_in(tmp_path):
    store, runs = Store(), [shift(seed, 100, tmp_path) for seed in range(5)]
    for run in runs[1:]:
        store.add(run, diagnose(run))
    model = learn_from_store(store, runs[0])
    world, made = Warehouse(99, 200), []
    working = Shift(world, Script(99))
    with working.recorder(tmp_path / "other.jsonl") as recorder:
        for _ in range(60):
            working.step(recorder)
    for _ in range(30):
        world.tick()
    while call := next(model.applicable(world.snapshot()), None):
        expected = model.apply(world.snapshot(), call)
        assert not world.execute(call.name, call.arguments).error
        assert world.snapshot() == expected
        made.append(call.name)
    # This agent stores a delivery at once, so its state never shows where items come from.
    assert set(made) == {"pack", "ship"}


def test_nothing_is_learned_from_fewer_than_ten_calls(tmp_path):
    assert learn_actions([shift(1, 25, tmp_path)]).actions == []
