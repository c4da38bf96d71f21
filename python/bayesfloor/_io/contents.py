"""A file's bytes, decompressed and checked against the size limit."""

import lzma
import re
import zipfile
from collections import deque
from collections.abc import Iterator
from io import BytesIO
from mmap import ACCESS_READ, mmap
from pathlib import Path
from typing import Any

import pyarrow as pa

from bayesfloor._dataset import limits

_CODECS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd", ".xz": "xz", ".zip": "zip"}


def get_content_suffix(path: Path) -> str:
    """Return the extension; for a compressed file, that of its contents."""
    if path.suffix.lower() == ".zip":
        with zipfile.ZipFile(path) as archive:
            if suffix := Path(_find_member(archive)).suffix:
                return suffix.lower()
    return (path.with_suffix("") if path.suffix.lower() in _CODECS else path).suffix.lower()


def read_contents(path: Path) -> bytes | mmap:
    """Return a file's contents, memory-mapped unless it is compressed or a pipe."""
    if codec := _CODECS.get(path.suffix.lower()):
        deque(_read_blocks(path, codec), 0)  # check the size first, without storing the data
    elif path.is_file() and (size := path.stat().st_size):
        check_size(size)
        with path.open("rb") as file:
            return mmap(file.fileno(), 0, access=ACCESS_READ)
    return b"".join(_read_blocks(path, codec))


def check_size(size: int | Path) -> None:
    """Raise ValueError if a byte count, a file or an archive's contents exceed the limit."""
    if isinstance(size, Path) and zipfile.is_zipfile(size):
        with zipfile.ZipFile(size) as archive:
            size = sum(member.file_size for member in archive.infolist())
    if (size.stat().st_size if isinstance(size, Path) else size) > limits.MAX_FILE_BYTES:
        limit = f"{limits.MAX_FILE_BYTES / 2**30:g} GiB, uncompressed"
        raise ValueError(f"the contents are over the limit of {limit}; pass a random sample.")


def _read_blocks(path: Path, codec: str | None) -> Iterator[bytes]:
    size = 0
    with _open_decompressed(path, codec) if codec else path.open("rb") as stream:
        while block := stream.read(2**20):
            check_size(size := size + len(block))
            yield block


def _open_decompressed(path: Path, codec: str) -> Any:
    check_size(path)
    if codec == "xz":  # Python would stop at the zeros that the format allows between streams
        return lzma.open(BytesIO(re.sub(rb"YZ(\0{4})+(?=\xfd7zXZ\0|\Z)", b"YZ", path.read_bytes())))
    if codec != "zip":
        return pa.input_stream(path, codec)
    with zipfile.ZipFile(path) as archive:
        return archive.open(_find_member(archive))


def _find_member(archive: zipfile.ZipFile) -> str:
    files = [n for n in archive.namelist() if not n.endswith("/") and "__MACOSX" not in n]
    if len(files) != 1:
        raise ValueError(f"the archive must hold one file, but has {len(files)}; unpack it.")
    return files[0]
