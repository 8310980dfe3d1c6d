import pytest

from trajdebug import Store
from trajdebug.batch import import_logs, work
from trajdebug.cli import main
from trajdebug.ingest import LogFile
from trajdebug.store import RunFilter


@pytest.fixture
def run_ids(chat_log):
    log = LogFile.from_bytes("two.jsonl", f"{chat_log('Ann')}\n{chat_log('Bo')}".encode())
    return import_logs(log, store=Store(), tags=["v1"]).run_ids


def test_backup_delete_and_restore(run_ids, tmp_path, capsys):
    backup = str(tmp_path / "backup.db")
    for arguments in (["backup", backup], ["delete", "--tag", "v1"], ["restore", backup], ["check"]):
        assert main(["store", *arguments]) == 0
    out = capsys.readouterr().out
    assert "Deleted 2 runs" in out and "Restored 2 runs" in out and "sound; 2 runs" in out


def test_tag_and_untag(run_ids):
    main(["store", "tag", "mine", "--search", '"I am Bo"'])
    main(["store", "untag", "v1", run_ids[0]])
    assert [row.tags for row in Store().runs()] == [["mine", "v1"], []]


@pytest.mark.parametrize("arguments", [[], ["--search", " "], ["--tag", ""]])
def test_delete_never_takes_everything_by_accident(run_ids, arguments):
    with pytest.raises(SystemExit, match="2"):
        main(["store", "delete", *arguments])
    assert len(Store().run_ids()) == 2


def test_delete_with_one_wrong_id_changes_nothing(run_ids, capsys):
    assert main(["store", "delete", run_ids[0], "typo"]) == 1
    assert "typo: no such run" in capsys.readouterr().err
    assert len(Store().run_ids()) == 2


def test_reread_with_a_better_parser_keeps_tags_and_the_original(run_ids, monkeypatch, capsys):
    store, real = Store(), work.read_log
    original = store.original(run_ids[0])

    def better(log, **options):
        return real(LogFile.from_bytes(log.name, log.read_bytes().replace(b"Bo", b"Bob")), **options)

    monkeypatch.setattr(work, "read_log", better)
    assert main(["store", "reread"]) == 0
    assert "Kept 1 earlier reading" in capsys.readouterr().out
    assert store.run_ids(RunFilter(tags=["outdated"])) == run_ids[1:]

    main(["store", "delete", "--tag", "outdated"])

    new, unchanged = store.runs()
    assert ("Bob" in new.task, new.tags, unchanged.run) == (True, ["v1"], run_ids[0])
    assert store.original(new.run) == original
