import json
import subprocess
import sys
from pathlib import Path

import pytest
from trajdebug.ingest.files.decoding import detect_encoding

from trajdebug.ingest import LogFile, decode_text, read_runs


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("\x1b[31mFAILED\x1b[0m test_a\n" * 20, "ascii"),
        ("BM25 ranks the lessons, +AGE- ~{ab~}", "ascii"),
        ('{"a": 1}\n' * 1000 + "\0" * 4000, "ascii"),
        ('{"a": 1}\n' * 150 + "\0" * 300 + '{"a": 2}\n' * 150, "ascii"),
        ("<meta charset=gbk> é", "utf-8"),
        ("Müller Straße costs 5 €", "cp1252"),
        ("请帮我取消订单，谢谢", "gbk"),
        ("注文をキャンセルしてください", "cp932"),
        ("Отмените заказ", "cp1251"),
        *(("a café", wide) for wide in ("utf-16", "utf-32", "utf-8-sig")),
        ("One more café, if you please.", "utf-16-le"),
    ],
)
def test_text_comes_back_as_it_was_written(text, encoding):
    assert decode_text(text.encode(encoding), "file") == text


def test_a_file_cut_within_a_character_is_still_utf_8():
    assert decode_text("é, then 中文".encode()[:-1], "file") == "é, then 中\ufffd"


def test_a_stray_byte_in_text_that_fits_no_code_page_costs_one_character():
    assert decode_text("“Done”, ‘paid’ ".encode() + b"\xff", "file") == "“Done”, ‘paid’ \ufffd"


@pytest.mark.parametrize("times", [1, 2])
def test_a_json_document_in_a_code_page_reads_as_it_does_in_utf_8(times):
    saved = [{"role": "user", "content": "Müller Straße costs 5 €"}, {"role": "assistant", "content": "Yes."}]
    for _ in range(times):
        saved = json.dumps(saved, ensure_ascii=False)
    (usual,), (other,) = (
        read_runs(LogFile.from_bytes("a", saved.encode(each))) for each in ("utf-8", "cp1252")
    )
    assert (other.id, other.task) == (usual.id, "Müller Straße costs 5 €")
    # The stream reader also says on which line the document opens.
    assert other.steps == [step.model_copy(update={"place": f"line 1{step.place}"}) for step in usual.steps]


def test_rows_that_were_each_encoded_twice_are_one_run():
    rows = [json.dumps({"role": role, "content": "Hello."}) for role in ("user", "assistant")]
    (once,), (twice,) = (
        read_runs(LogFile.from_bytes("a", "\n".join(lines).encode()))
        for lines in (rows, map(json.dumps, rows))
    )
    assert twice.steps == once.steps


def test_a_large_file_is_not_read_to_its_end():
    chunks = iter([b"plain\n"] * 100)
    assert detect_encoding(chunks, "file").name == "utf-8"
    assert next(chunks)


@pytest.mark.parametrize("order", ["ingest, trajdebug.ingest", "trajdebug.ingest, ingest"])
def test_both_names_of_the_package_give_the_same_classes(order):
    program = (
        f"import {order}, ingest.records, pickle; from trajdebug.ingest.records import Run\n"
        "assert Run is ingest.Run is ingest.records.Run is trajdebug.ingest.Run\n"
        "assert Run.__module__ == 'trajdebug.ingest.records' and pickle.loads(pickle.dumps(Run)) is Run\n"
        "from ingest.files.archives import __name__ as name; assert name.startswith('trajdebug.')"
    )
    subprocess.run([sys.executable, "-c", program], cwd=Path(__file__).parents[2], check=True)
