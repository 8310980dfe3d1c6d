"""Turns a file's bytes into text, in the encoding that chardet names."""

from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

from ..errors import LogError

_UNICODE = "ascii utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 utf-32-le utf-32-be"
# The code pages that Windows saves in. With every rare one allowed, short texts are misread.
_CODE_PAGES = {
    "cp1252": "Windows-1252",
    "cp1251": "Windows-1251",
    "gb18030": "GBK",
    "big5hkscs": "Big5",
    "cp932": "Shift JIS",
    "cp949": "Windows-949",
}
_CHUNKS_EXAMINED = 16


class Encoding(NamedTuple):
    name: str
    warning: str = ""


def decode_text(data: bytes, name: str) -> str:
    """Decode a text file however it was saved. Raises LogError for a binary file."""
    return data.decode(detect_encoding([data], name).name, "replace")


def detect_encoding(chunks: Iterable[bytes], name: str) -> Encoding:
    """Only the first chunks are examined, so that a large file need not be held."""
    import chardet

    data = b"".join(islice(chunks, _CHUNKS_EXAMINED))
    allowed = [*_UNICODE.split(), *_CODE_PAGES]
    found = chardet.detect(
        data,
        max_bytes=len(data) + 1,
        include_encodings=allowed,
        no_match_encoding="utf-8",
        compat_names=False,
    )
    encoding = found["encoding"]
    if encoding is None and b"\0" in data and not data.isascii():
        raise LogError(name, f"this is a binary file ({found['mime_type']}), not a text log")
    if encoding in _CODE_PAGES:
        return Encoding(encoding, f"the file is not UTF-8; read as {_CODE_PAGES[encoding]}")
    # ASCII may go on as UTF-8, and chardet gives no name to ASCII with colour codes or a crash's zeros.
    return Encoding("utf-8" if encoding in ("ascii", None) else encoding)
