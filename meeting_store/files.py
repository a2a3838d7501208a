"""Writing files so that a kill leaves the old content or the new."""

import os
import shutil
import threading
from itertools import count
from pathlib import Path


def fsync(path: Path | str) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def replace_file(path: Path, content: bytes, *, durable: bool = False, staging: Path | None = None) -> None:
    """`staging` is the folder for the half-written file, where that must not be the file's own."""
    temporary = (staging or path.parent) / f".{os.getpid()}-{threading.get_native_id()}.tmp"
    try:
        with temporary.open("wb") as file:
            file.write(content)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        temporary.replace(path)
    except BaseException:
        temporary.unlink(missing_ok=True)
        raise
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
