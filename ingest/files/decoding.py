"""Finds the encoding of a file's bytes."""

import codecs
import re
from collections.abc import Iterable
from itertools import chain
from typing import NamedTuple

from ..errors import LogError

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_CONTROLS = bytes([*range(1, 7), *range(14, 27), *range(28, 32)])
_SIGNATURES = {b"%PDF": "a PDF", b"\x89PNG": "an image", b"\xff\xd8\xff": "an image", b"GIF8": "an image"}
_SIGNATURES |= {
    b"SQLite format 3": "an SQLite database",
    b"\x80\x04\x95": "a pickle",
    b"\x80\x05\x95": "a pickle",
}
_OTHER_ENCODINGS = ["gb18030", "cp932", "cp949", "big5", "cp1251"]
_SAMPLE_BYTES = 200_000


class Encoding(NamedTuple):
    name: str
    warning: str = ""


def decode_text(data: bytes, name: str) -> str:
    """Decode a text file however it was saved. Raises LogError for a binary file."""
    return data.decode(detect_encoding([data], name).name, "replace")


def detect_encoding(chunks: Iterable[bytes], name: str) -> Encoding:
    """Look at the bytes once, in pieces, so that a large file need not be held."""
    chunks = iter(chunks)
    head = next(chunks, b"")
    if wide := _wide_encoding(head):
        return Encoding(wide)
    _refuse_binary(head[:8192], name)
    decoder = codecs.getincrementaldecoder("utf-8")("replace")
    valid = broken = 0
    sample = b""
    for chunk in chain([head], chunks):
        text = decoder.decode(chunk)
        if chunk.isascii():
            continue
        bad = max(0, text.count("\ufffd") - chunk.count("\ufffd".encode()))
        broken += bad
        valid += len(text) - len(text.encode("ascii", "ignore")) - bad
        if bad and not sample:
            sample = b"\n".join(line for line in chunk.split(b"\n") if not line.isascii())
    if not broken:
        return Encoding("utf-8-sig")
    if valid >= 2 * broken or head.startswith(codecs.BOM_UTF8):
        return Encoding("utf-8-sig", f"replaced {broken} bytes that are not valid UTF-8")
    return _legacy_encoding(sample)


def _wide_encoding(head: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    even, odd = head[:4096:2].count(0), head[1:4096:2].count(0)
    if max(even, odd) > min(len(head), 4096) / 16 and min(even, odd) * 8 < max(even, odd):
        return "utf-16-le" if odd > even else "utf-16-be"
    return None


def _refuse_binary(head: bytes, name: str) -> None:
    for signature, kind in _SIGNATURES.items():
        if head.startswith(signature):
            raise LogError(name, f"this is {kind}, a binary file and not a text log", "byte 0")
    text = head.rstrip(b"\0")  # a crash can leave a file padded with zeros
    controls = len(text) - len(text.translate(None, _CONTROLS + b"\0"))
    if controls > max(2, len(text) / 20) or (head and not text):
        position = next(index for index, byte in enumerate(head) if byte in _CONTROLS + b"\0")
        raise LogError(name, "this is a binary file, not a text log", f"byte {position}")


def _legacy_encoding(sample: bytes) -> Encoding:
    """Tell Western text, whose accents stand alone among ASCII letters, from the scripts that do not."""
    runs = re.findall(rb"[\x80-\xff][\x40-\x7e\x80-\xff]*", sample)
    words = b" ".join(runs)[:_SAMPLE_BYTES].rsplit(b" ", 1)[0] if len(runs) > 9999 else b" ".join(runs)
    high = re.findall(rb"[\x80-\xff]+", words)
    encoding = "cp1252"
    if sum(len(run) for run in high if len(run) > 1) > 2 * sum(len(run) == 1 for run in high):
        encoding = "gb18030" if _is_chinese(words) else _guess(words)
    label = {"gb18030": "GBK", "cp1252": "Windows-1252"}.get(encoding, encoding)
    return Encoding(encoding, f"the file is not UTF-8; read as {label}")


def _is_chinese(words: bytes) -> bool:
    """Whether the bytes are GBK made of everyday characters, which other scripts read as GBK are not."""
    wide = [char.encode("gb18030") for char in words.decode("gb18030", "replace") if not char.isascii()]
    common = [pair for pair in wide if len(pair) == 2 and pair[1] > 0xA0]
    common = [pair for pair in common if 0xA1 <= pair[0] <= 0xA3 or 0xB0 <= pair[0] <= 0xD7]
    # Korean uses only the rows up to 0xC8, where Chinese has 40% of its characters beyond.
    korean = len(common) > 30 and not any(pair[0] > 0xC8 for pair in common)
    return len(common) >= 0.85 * len(wide) and not korean


def _guess(words: bytes) -> str:
    from charset_normalizer import from_bytes

    best = from_bytes(words, cp_isolation=_OTHER_ENCODINGS).best() if len(words) > 24 else None
    if best:
        return best.encoding
    return "cp1252" if "\ufffd" in words.decode("gb18030", "replace") else "gb18030"
