"""Writing files so that a kill leaves the old content or the new."""

import os
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path


def fsync(path: Path | str) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def replacing(path: Path, content: bytes, staging: Path | None = None) -> Iterator[Path]:
    """Yield a finished temporary file, which then takes the name. `staging` is its folder, if not the file's own."""
    temporary = (staging or path.parent) / f".{os.getpid()}-{threading.get_native_id()}.tmp"
    try:
        temporary.write_bytes(content)
        yield temporary
        temporary.replace(path)
    except BaseException:
        temporary.unlink(missing_ok=True)
        raise


def replace_file(path: Path, content: bytes, *, durable: bool = False) -> None:
    with replacing(path, content) as temporary:
        if durable:
            fsync(temporary)
    if durable:
        fsync(path.parent)


def save_without_overwriting(path: Path, content: bytes) -> Path:
    """Save under this name or, if a different file has it, under the first free numbered one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    candidate, numbers = path, count(2)
    while os.path.lexists(candidate):
        if candidate.is_file() and candidate.read_bytes() == content:
            return candidate
        candidate = path.with_stem(f"{path.stem}-{next(numbers)}")
    replace_file(candidate, content, durable=True)
    return candidate


def remove(path: Path) -> None:
    """Remove whatever is there, without following a link."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
