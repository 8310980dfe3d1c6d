"""Workers on a Dask cluster. They get the logs' bytes, so they need neither the files nor the store."""

import asyncio
from concurrent.futures import CancelledError, ThreadPoolExecutor
from typing import Any

from trajdebug.batch.pool import WorkerLost
from trajdebug.batch.work import Content, Item, Recipe, engine_version, work
from trajdebug.ingest import TrajdebugError

CONNECT_SECONDS = 10
WORKER_WAIT_SECONDS = 120


class ClusterPool:
    def __init__(self, recipe: Recipe, address: str) -> None:
        try:
            import distributed
        except ImportError as error:
            raise TrajdebugError("--scheduler needs Dask: pip install 'trajdebug[dask]'") from error
        self._recipe = recipe
        self._address = address
        self._dask: Any = distributed
        try:
            with ThreadPoolExecutor(1) as thread:  # the caller may have an event loop running
                thread.submit(asyncio.run, self._knock()).result()
            self._client = self._dask.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except Exception as error:  # what is listening there decides the kind
            raise TrajdebugError(f"{address}: no Dask scheduler answers there") from error
        self.size = max(self._threads(), 1)

    def submit(self, contents: list[Content]) -> Any:
        try:
            return self._client.submit(_Task(self._recipe, contents), pure=False)
        except Exception as error:  # a closed client raises plain Exception
            raise self._stopped("the scheduler has gone") from error

    def result(self, ticket: Any) -> list[list[Item]]:
        """Dask itself gives a lost worker's chunks to the others."""
        while True:
            try:
                items: list[list[Item]] = ticket.result(timeout=WORKER_WAIT_SECONDS)
            except TimeoutError:
                if not self._threads():
                    raise self._stopped(
                        f"the cluster has had no worker for {WORKER_WAIT_SECONDS} s"
                    ) from None
            except self._dask.KilledWorker as error:
                raise WorkerLost from error
            except (CancelledError, OSError) as error:
                raise self._stopped("the scheduler has gone") from error
            except Exception as error:
                raise self._stopped(f"each worker needs {engine_version()} ({error})") from error
            else:
                return items

    def close(self) -> None:
        self._client.close()

    async def _knock(self) -> None:
        """A client would wait for ever on a port that accepts and then stays silent."""
        security = self._dask.Security().get_connection_args("client")
        async with asyncio.timeout(CONNECT_SECONDS):
            connection = await self._dask.comm.connect(self._address, **security)
            await connection.close()

    def _threads(self) -> int:
        return int(sum(self._client.nthreads().values()))

    def _stopped(self, cause: str) -> TrajdebugError:
        return TrajdebugError(f"{self._address}: {cause}. The same command carries on from here")


class _Task:
    """A callable without arguments, as Dask would search arguments for tasks of its own."""

    def __init__(self, recipe: Recipe, contents: list[Content]) -> None:
        self.version = engine_version()
        self.recipe = recipe
        self.contents = contents

    def __call__(self) -> list[list[Item]]:
        if self.version != engine_version():
            raise TrajdebugError(f"one has {engine_version()}")
        return work(self.recipe, self.contents)
