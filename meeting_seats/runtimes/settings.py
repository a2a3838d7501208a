"""The user's saved defaults, providers and prices."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from meeting_text import read_text
from meeting_types import Price, UserError
from meeting_types.phrase import Phrase


class Provider(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A server for the `api` runtime. `key_env` names the variable that holds its key; `model` is its default."""

    base_url: str
    key_env: str | None = None
    api: Literal["openai", "anthropic"] = "openai"
    model: str | None = None
    max_tokens: Annotated[int, Meta(gt=0)] | None = None
    window: Annotated[int, Meta(ge=2048)] | None = None
    #: False for a server that refuses that field.
    stream_options: bool = True


class Settings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    defaults: dict[str, Any] = {}
    tables: dict[str, dict[str, Any]] = {}
    providers: dict[str, Provider] = {}
    prices: dict[str, Price] = {}


def home(environment: Mapping[str, str]) -> Path:
    return Path(environment.get("HOME") or Path.home())


def settings_path(environment: Mapping[str, str]) -> Path:
    return Path(environment.get("XDG_CONFIG_HOME") or home(environment) / ".config", "agents-meeting", "config.toml")


def load_settings(environment: Mapping[str, str]) -> Settings:
    path = settings_path(environment)
    if not path.exists():
        return Settings()
    try:
        return msgspec.toml.decode(read_text(path), type=Settings)
    except msgspec.DecodeError as error:
        raise UserError(Phrase("{}: {}. Correct the file; docs/providers.md has an example.", path, error)) from None
