"""Reads the members of zip and tar archives into memory. Nothing is ever unpacked onto disk."""

import struct
import tarfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

from ..errors import LogError
from .limits import LimitExceeded, Limits
from .logfile import LogFile, decompressed

_ZSTANDARD = 93
_LOCAL_HEADER = struct.Struct("<26xHH")


@contextmanager
def _damage_as_error(log: LogFile) -> Iterator[None]:
    try:
        yield
    except LimitExceeded as error:
        raise LogError(log.name, str(error)) from None
    except LogError:
        raise
    except Exception as error:  # zipfile, tarfile and each codec have their own kinds
        raise LogError(log.name, f"the archive is damaged, cut off or encrypted ({error})") from error


def zip_names(log: LogFile) -> list[str]:
    with _damage_as_error(log), log.open() as stream, zipfile.ZipFile(stream) as archive:
        return archive.namelist()


def zip_members(log: LogFile, limits: Limits, prefix: str = "") -> Iterator[tuple[str, bytes]]:
    with _damage_as_error(log), log.open() as stream, zipfile.ZipFile(stream) as archive:
        # A name written twice counts once, with its later content.
        entries = {entry.filename: entry for entry in archive.infolist() if not entry.is_dir()}
        limits.check_size(sum(entry.file_size for entry in entries.values()))
        for name, entry in sorted(entries.items()):
            if not name.startswith(prefix):
                continue
            if entry.compress_type == _ZSTANDARD:
                yield name, _zstandard_member(stream, entry)
            else:
                with archive.open(entry) as member:
                    yield name, member.read(entry.file_size + 1)


def _zstandard_member(stream: BinaryIO, entry: zipfile.ZipInfo) -> bytes:
    """Python's zipfile cannot read this method before 3.14."""
    import zstandard

    stream.seek(entry.header_offset)
    stream.seek(sum(_LOCAL_HEADER.unpack(stream.read(_LOCAL_HEADER.size))), 1)
    reader = zstandard.ZstdDecompressor().stream_reader(
        stream.read(entry.compress_size), read_across_frames=True
    )
    return reader.read(entry.file_size)


def tar_members(log: LogFile, limits: Limits) -> Iterator[tuple[str, bytes]]:
    with (
        _damage_as_error(log),
        decompressed(log) as stream,
        tarfile.open(fileobj=stream, mode="r|") as archive,
    ):
        size = 0
        for entry in archive:
            size += entry.size + tarfile.BLOCKSIZE
            limits.check_size(size)
            if entry.isfile() and (member := archive.extractfile(entry)):
                yield entry.name.removeprefix("./"), member.read()
