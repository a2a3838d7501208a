"""PDF, DOCX and HTML as Markdown, through MarkItDown, which is in the extra `documents`."""

import logging
from importlib.util import find_spec
from io import BytesIO

from meeting_types import UserError
from meeting_types.phrase import Phrase

MAX_DOCUMENT_BYTES = 50_000_000

# A token with a backslash in it would pass the screening for secrets.
_UNESCAPED = {"escape_underscores": False, "escape_asterisks": False, "escape_misc": False}
_IMAGES = (b"\x89PNG\r\n", b"\xff\xd8\xff", b"GIF87a", b"GIF89a", b"II*\0", b"MM\0*")
_IMAGE_NAMES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp", ".tif", ".tiff", ".heic", ".avif", ".ico")


class NoConverter(UserError):
    pass


def can_convert() -> bool:
    return all(map(find_spec, ("markitdown", "pdfplumber", "mammoth")))


def kind_of_document(name: str, data: bytes) -> str | None:
    """By content where that tells, since standard input has no name."""
    if data.startswith(b"%PDF-"):
        return "PDF"
    if data.startswith(b"PK\3\4") and b"word/document" in data:
        return "DOCX"
    return "HTML" if name.lower().endswith((".html", ".htm", ".xhtml")) else None


def is_image(name: str, data: bytes) -> bool:
    return data.startswith(_IMAGES) or name.lower().endswith(_IMAGE_NAMES)


def convert(kind: str, data: bytes, source: str) -> str:
    """HTML must be UTF-8. The converters are called directly: they fetch nothing, and load no model to guess a type."""
    if not can_convert():
        raise NoConverter(Phrase("{} is {}, and reading that needs the extra `documents`.", source, kind))
    from markitdown import StreamInfo, converters

    # pdfminer would print a line for each oddity of a file.
    logging.getLogger("pdfminer").setLevel(logging.CRITICAL)
    converter = {"PDF": converters.PdfConverter, "DOCX": converters.DocxConverter, "HTML": converters.HtmlConverter}
    try:
        text: str = converter[kind]().convert(BytesIO(data), StreamInfo(charset="utf-8"), **_UNESCAPED).markdown
    except Exception:  # Each parser below has errors of its own for a bad file.
        raise UserError(
            Phrase("{} cannot be read as {}. Is it damaged, or locked with a password?", source, kind)
        ) from None
    if not text.strip():
        raise UserError(Phrase("{} holds no text. If it is a scan, run OCR on it first.", source))
    return text.replace("\0", "").replace("\f", "\n").encode(errors="replace").decode()
