"""The stored format: the files of the setup commit, and a message as YAML front matter over Markdown."""

from collections.abc import Mapping
from typing import Any

import msgspec
from msgspec.structs import replace

from meeting_types import CAUSES, FORMAT_VERSION, Config, Excerpt, Message, Setup, UserError
from meeting_types.phrase import Phrase
from meeting_types.setup import DIFF_FILE

_ALWAYS = ("to", "type", "mode", "by", "seen_at", "summary", "in_reply_to", "time")
_WHEN_SET = ("reason", "model", "usage", "truncated", "abridged", "window", "brief", "looked_up", "citations", "data")


def encode_setup(setup: Setup) -> dict[str, bytes]:
    texts = {"question.md": setup.question, "background.md": setup.background}
    texts |= {f"roles/{name}.md": role for name, role in setup.roles.items()}
    if setup.ranking is not None:
        texts["brief.json"] = msgspec.json.encode(setup.ranking).decode()
    config = setup.config
    if config.codebase and config.codebase.diff:
        texts[DIFF_FILE] = config.codebase.diff.text.removesuffix("\n")
        config = replace(config, format_version=2, codebase=config.codebase.with_diff_text(""))
    protocol = msgspec.json.format(msgspec.json.encode(config)) + b"\n"
    return {"protocol.json": protocol, **{path: f"{text}\n".encode() for path, text in texts.items()}}


def decode_setup(files: Mapping[str, str]) -> Setup:
    protocol = msgspec.json.decode(files["protocol.json"], type=dict[str, Any])
    if protocol["format_version"] not in range(1, FORMAT_VERSION + 1):
        raise UserError(
            Phrase(
                "This discussion has format_version {}, and this release reads up to {}. Upgrade agents-meeting.",
                protocol["format_version"],
                FORMAT_VERSION,
            )
        )
    config = msgspec.convert(protocol, Config)
    if config.codebase:
        config = replace(config, codebase=config.codebase.with_diff_text(files.get(DIFF_FILE, "")))
    return Setup(
        config=config,
        question=files["question.md"].removesuffix("\n"),
        background=files["background.md"].removesuffix("\n"),
        roles={seat.name: files.get(f"roles/{seat.name}.md", "").removesuffix("\n") for seat in config.seats},
        ranking=msgspec.json.decode(files.get("brief.json", "null"), type=tuple[Excerpt, ...] | None),
    )


def encode_message(message: Message) -> bytes:
    fields = {"from": message.author, **{name: getattr(message, name) for name in _ALWAYS}}
    fields |= {name: value for name in _WHEN_SET if (value := getattr(message, name))}
    if message.type == "absent" and (cause := CAUSES.get(message.reason or "")) and cause.stored_as:
        fields |= {"reason": cause.stored_as, "cause": message.reason}
    if message.files:
        fields["files"] = sorted(message.files)
    return b"---\n" + msgspec.yaml.encode(fields) + b"---\n" + message.body.encode() + b"\n"


def decode_message(message_id: str, commit: str, files: Mapping[str, str], positions: Mapping[str, int]) -> Message:
    """`files` are those of the commit, and `positions` the commits before it."""
    front_matter, _, body = files[f"{message_id}.md"].removeprefix("---\n").partition("\n---\n")
    fields = msgspec.yaml.decode(front_matter + "\n", type=dict[str, Any])
    fields |= {
        "author": fields["from"],
        "id": message_id,
        "reason": fields["cause"] if fields.get("cause") in CAUSES else fields.get("reason"),
        "index": len(positions),
        "commit": commit,
        "seen": positions[fields["seen_at"]],
        "body": body.removesuffix("\n"),
        "files": {path: files[path] for path in fields.get("files", ())},
    }
    return msgspec.convert(fields, Message)
