import os
import signal
import socket

import pytest

from trajdebug import Store, TrajdebugError
from trajdebug.batch import Batch, cluster, import_logs

distributed = pytest.importorskip("distributed")


def test_a_cluster_that_loses_a_worker_stores_what_a_serial_run_does(folder_of, contents, tmp_path):
    folder = folder_of(300)
    (folder / "0100.json").write_text("not a log")
    serial = import_logs(folder, store=Store(tmp_path / "serial"))
    options = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": tmp_path / "dask"}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, scheduler_port=0, **options) as workers:
        victim = workers.workers[0].pid
        batch = Batch(folder, store=Store(), scheduler=workers.scheduler_address)
        for number, _ in enumerate(batch):
            if number == 20:
                os.kill(victim, signal.SIGKILL)
        assert workers.workers[0].pid != victim
    assert batch.run_ids == serial.run_ids and len(batch.run_ids) == 299
    assert list(map(str, batch.summary.errors)) == list(map(str, serial.summary.errors))
    assert contents(Store()) == contents(Store(tmp_path / "serial"))


@pytest.mark.parametrize("listening", [False, True])
def test_an_address_without_a_scheduler_is_named(folder_of, monkeypatch, listening):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.2)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        if listening:
            reserved.listen()
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        with pytest.raises(TrajdebugError, match=f"{address}: no Dask scheduler"):
            Batch(folder_of(1), scheduler=address).finish()
