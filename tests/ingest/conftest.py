import json

import pytest

from trajdebug.ingest import LogError, LogFile, read_log


@pytest.fixture(scope="session")
def read_all():
    """Read bytes, text or a JSON value into its runs and errors."""

    def read(content, name="log", **options):
        if not isinstance(content, bytes):
            content = (content if isinstance(content, str) else json.dumps(content)).encode()
        return list(read_log(LogFile.from_bytes(name, content), **options))

    return read


@pytest.fixture(scope="session")
def read(read_all):
    """Read content that must hold exactly one run."""

    def read_one(content, **options):
        (run,) = read_all(content, **options)
        if isinstance(run, LogError):
            raise run
        return run

    return read_one
