"""A log to read, and the compression around it."""

import io
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, cast

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

    from ..endings import Trial

CHUNK_BYTES = 1 << 20


@dataclass(frozen=True)
class LogFile:
    """One log, on disk or in memory. It can be pickled."""

    name: str
    """The path as it was given; ``archive.zip/member`` for a member of an archive."""
    path: Path | None = None
    data: bytes = field(default=b"", repr=False)
    found: bool = field(default=False, repr=False, compare=False)
    """Whether it was met in a folder or an archive, and not asked for by name."""
    trial: "Trial | None" = field(default=None, repr=False, compare=False)
    """What the other files of its job say of it."""
    project: str | None = field(default=None, repr=False, compare=False)
    """The folder of a session whose log names none, where the place that it is kept in tells."""

    @classmethod
    def from_path(cls, path: str | Path) -> "LogFile":
        return cls(str(path), Path(path).absolute())

    @classmethod
    def from_bytes(cls, name: str, data: bytes) -> "LogFile":
        return cls(name, None, data)

    def open(self) -> BinaryIO:
        """The original bytes, still compressed if the file is."""
        return self.path.open("rb") if self.path else io.BytesIO(self.data)

    def read_bytes(self) -> bytes:
        with self.open() as stream:
            return stream.read()


@contextmanager
def decompressed(log: LogFile) -> Iterator[BinaryIO]:
    """The log's bytes with gzip, bzip2, xz or Zstandard undone."""
    with ExitStack() as stack:
        stream = stack.enter_context(log.open())
        magic = stream.read(6)
        stream.seek(0)
        inner = _decompressor(magic, stream)
        yield stack.enter_context(io.BufferedReader(_UpToTheCut(inner))) if inner else stream


def _decompressor(magic: bytes, stream: BinaryIO) -> io.BufferedIOBase | None:
    if magic.startswith(b"\x1f\x8b"):
        import gzip

        return gzip.GzipFile(fileobj=stream)
    if magic.startswith(b"BZh") and magic[4:6] == b"1A":
        import bz2

        return bz2.BZ2File(stream)
    if magic == b"\xfd7zXZ\0":
        import lzma

        return lzma.LZMAFile(stream)
    if magic.startswith(b"\x28\xb5\x2f\xfd"):
        import zstandard

        reader = zstandard.ZstdDecompressor().stream_reader(stream, read_across_frames=True)
        return cast(io.BufferedIOBase, reader)
    return None


class _UpToTheCut(io.RawIOBase):
    """Ends quietly where a compressed stream was cut off, and gives every codec's damage one type."""

    def __init__(self, inner: io.BufferedIOBase) -> None:
        self.inner = inner
        self.cut = False

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: "WriteableBuffer") -> int:
        view = memoryview(buffer)
        try:
            data = b"" if self.cut else self.inner.read1(len(view))
        except EOFError:
            self.cut, data = True, b""
        except Exception as error:  # zlib, lzma and zstandard share no base class
            raise OSError(f"the compressed data is damaged ({error})") from error
        view[: len(data)] = data
        return len(data)


def was_cut(stream: BinaryIO) -> bool:
    """Whether a stream from ``decompressed``, read to its end, ended before its compression did."""
    raw = getattr(stream, "raw", None)
    return isinstance(raw, _UpToTheCut) and raw.cut
