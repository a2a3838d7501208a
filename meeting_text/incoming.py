"""Text on its way in, from people's files and from standard input."""

import codecs
import json
import os
import re
import sys
import unicodedata
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from pathlib import Path

from meeting_text.documents import MAX_DOCUMENT_BYTES, can_convert, convert, is_image, kind_of_document
from meeting_types import UserError
from meeting_types.phrase import Phrase

MAX_INPUT_BYTES = 2_000_000


def decode(data: bytes, source: str) -> str:
    """UTF-8, or UTF-16 as Windows saves it. Other encodings can only be guessed, so they are refused."""
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UserError(
            Phrase("{}, line {}: this is not UTF-8 (GBK or ANSI?). Save it as UTF-8.", source, line)
        ) from None
    if "\0" in text:
        raise UserError(Phrase("{} holds NUL bytes, so it is not a text file. Save it as UTF-8 text.", source))
    refuse_piled_marks(text, source)
    return _plain_lines(text)


def refuse_piled_marks(text: str, source: str) -> None:
    """No script puts hundreds of accents on one letter, and Python takes quadratic time to normalize them."""
    for run in () if text.isascii() else re.findall(r"(?<![^\w\s!-~])[^\w\s!-~]{500,}", text):
        if sum(unicodedata.category(character) == "Mn" for character in run) >= 500:
            raise UserError(Phrase("{} has hundreds of accents on one letter. Remove them.", source))


def decode_any(data: bytes) -> str | None:
    """Code or a diff, which nobody can be asked to save anew, in whatever encoding it has. None if it is not text."""
    encoding = json.detect_encoding(data)
    # Plain words among bytes that only begin as UTF-16 does would come out disguised, and pass any screening.
    if not encoding.startswith("utf-8") and re.search(rb"[\w=+/-]{16}", data):
        return None
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError:
        text = "\0" if b"\0" in data else _guessed(data)
    return None if "\0" in text else _plain_lines(text)


def _guessed(data: bytes) -> str:
    """Line by line, as a diff holds files of several encodings. Bytes that are no text come back as a NUL."""
    import chardet

    lines = data.removeprefix(codecs.BOM_UTF8).split(b"\n")
    foreign = dict.fromkeys(line for line in lines if line.decode(errors="ignore").encode() != line)
    guess = chardet.detect(b"\n".join(foreign), encoding_era=chardet.EncodingEra.MODERN_WEB, max_bytes=20_000)
    if not (encoding := guess["encoding"]):
        return "\0"
    return "\n".join(line.decode(encoding if line in foreign else "utf-8", "replace") for line in lines)


def _plain_lines(text: str) -> str:
    if "\r" in text:
        text = re.sub("(?<!\r)\r+\n", "\n", text).replace("\r", "\n")
    return text.lstrip("\ufeff")


def user_path(written: str | os.PathLike[str]) -> Path:
    """A path as a person gave it: expanded, absolute and resolved. It need not exist."""
    try:
        path = Path(os.path.realpath(Path(written).expanduser()))
        with suppress(FileNotFoundError, NotADirectoryError):
            path.stat()
    except RuntimeError:
        raise UserError(
            Phrase("{}: no user has that home folder. For a name that starts with ~, write ./~", written)
        ) from None
    except ValueError:
        raise UserError(
            Phrase("{!r} holds a character that no path can. Check the path.", os.fspath(written))
        ) from None
    except OSError as error:
        raise UserError(Phrase("Cannot use {}: {}. Check the path.", written, error.strerror)) from None
    return path


def expanded(written: str | os.PathLike[str]) -> Path:
    """Checked as by `user_path`, but with its links kept: a shell's `<(command)` is a link that leads to no path."""
    user_path(written)
    return Path(written).expanduser()


def read_text(path: Path, limit: int = MAX_INPUT_BYTES) -> str:
    return decode(_read(path, limit), str(path))


def read_standard_input() -> str:
    return decode(_read(None), Phrase("Standard input"))


def read_context(written: str) -> str:
    """A diff, a log, notes or a document: from a file or, for `-`, from standard input."""
    source = f"--context-file {written}"
    if re.match(r"(?i)(https?|ftp)://", written):
        raise UserError(Phrase("{} is a URL, and nothing is fetched. Download it, and name the file.", source))
    data = _read(None if written == "-" else expanded(written), MAX_DOCUMENT_BYTES)
    if is_image(written, data):
        raise UserError(Phrase("{} is an image, and seats read only text. Describe it, or pass its text.", source))
    kind = kind_of_document(written, data)
    # Without the converter, HTML is still text.
    if kind and (kind != "HTML" or can_convert()):
        data = convert(kind, (decode_any(data) or "").encode() if kind == "HTML" else data, source).encode()
    if len(data) > MAX_INPUT_BYTES:
        raise UserError(Phrase("{} is over the limit of 2 MB of text. Shorten it, or pass it with --codebase.", source))
    if (text := decode_any(data)) is None:
        raise UserError(Phrase("{} is not a text file. Save it as UTF-8 text, PDF, DOCX or HTML.", source))
    # An empty diff or a failed export would otherwise be paid for, and judged safe.
    if not text.strip():
        raise UserError(Phrase("--context-file {} is empty. Check what fills it, or drop the option.", written))
    return text


def _read(path: Path | None, limit: int = MAX_INPUT_BYTES) -> bytes:
    """With no path, standard input."""
    name = path or Phrase("Standard input")
    try:
        with path.open("rb") if path else nullcontext(sys.stdin.buffer) as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise UserError(Phrase("Cannot read {}: {}. Check the path.", name, error.strerror)) from None
    if len(data) > limit:
        raise UserError(
            Phrase("{} is over the limit of {:g} MB. Shorten it, or pass it with --codebase.", name, limit / 1000000.0)
        )
    return data


def storable(text: str) -> str:
    """Text as the log keeps it: trimmed, with plain line ends, and without half of a surrogate pair."""
    return text.replace("\r\n", "\n").lstrip("\ufeff").strip().encode(errors="replace").decode()


def split_list(value: str | Sequence[str], separators: str = ",，、;；\n") -> list[str]:
    items = re.split(f"[{separators}]", value) if isinstance(value, str) else value
    return [unicodedata.normalize("NFC", item.strip()) for item in items if item.strip()]
