"""Coverage-guided fuzzing of the readers. A log must load or fail with trajdebug's own error.

pip install atheris
python -m tests.ingest.fuzz SCRATCH_FOLDER -max_total_time=600
"""

import sys
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["trajdebug"]):
    from trajdebug.ingest import LogError, LogFile, dump_run, formats, read_log, render_step

    READERS = [entry.reader for entry in formats.FORMATS]

from tests.ingest import test_text_logs as text_logs
from tests.ingest.writers import TEXT, WRITERS


def check(data):
    for item in read_log(LogFile.from_bytes("log", data)):
        if isinstance(item, LogError):
            assert "shape that cannot be read" not in item.cause, item
        else:
            dump_run(item).encode()
            for step in item.steps:
                render_step(step, "low")


def write_seeds(folder):
    coloured = f"{text_logs.OPENS}{text_logs.GREEN}Action: a\nAction Input: b{text_logs.OFF}{text_logs.BLUE}c"
    texts = [text_logs.PLAIN, text_logs.TABLE, coloured + text_logs.CLOSES]
    seeds = [*(WRITERS[name]() for name in TEXT), *(text.encode() for text in texts)]
    seeds += [path.read_bytes() for path in Path(__file__).with_name("recorded").glob("lang[cg]*")]
    folder.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds):
        (folder / f"seed-{number}").write_bytes(seed)


if __name__ == "__main__":
    write_seeds(Path(sys.argv[1]))
    atheris.Setup([*sys.argv, "-max_len=6000", "-timeout=20", f"-artifact_prefix={sys.argv[1]}/"], check)
    atheris.Fuzz()
