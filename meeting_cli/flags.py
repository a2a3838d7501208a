"""The options of a new discussion as command-line flags, grouped in the help."""

from collections.abc import Callable, Collection, Mapping
from typing import Any, Literal, TypeVar, get_args, get_origin

import click
from click.shell_completion import CompletionItem

from meeting_setup.options import flag, option_types

Function = TypeVar("Function", bound=Callable[..., Any])

_ALIASES = {"runtime": ["--engine"], "models": ["--model"]}


class GroupedCommand(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        types = option_types()
        groups: dict[str, list[tuple[str, str]]] = {}
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (record := parameter.get_help_record(ctx)):
                kind = types.get(parameter.name or "")
                groups.setdefault(kind.__metadata__[0].extra["group"] if kind else "This command", []).append(record)
        for title, records in groups.items():
            with formatter.section(title):
                formatter.write_dl(records)


def discussion_flags(without: Collection[str] = (), helps: Mapping[str, str] = {}) -> Callable[[Function], Function]:
    """Values stay text here; the API validates them, as it does for every other caller."""

    def decorate(function: Function) -> Function:
        for name, kind in reversed(option_types().items()):
            if name not in without:
                about = kind.__metadata__[0]
                shape = {"is_flag": True} if kind.__origin__ is bool else {"metavar": about.extra["metavar"]}
                names = [flag(name), *_ALIASES.get(name, ()), name]
                settings = {"multiple": name == "codebase", "shell_complete": _completer(kind), **shape}
                function = click.option(*names, default=None, help=helps.get(name, about.description), **settings)(
                    function
                )
        return function

    return decorate


def given(flags: Mapping[str, Any]) -> Any:
    """The flags that were used."""
    return {name: value for name, value in flags.items() if value not in (None, (), False)}


def _completer(kind: Any) -> Callable[[click.Context, click.Parameter, str], list[CompletionItem]]:
    def complete(context: click.Context, parameter: click.Parameter, typed: str) -> list[CompletionItem]:
        if get_origin(kind.__origin__) is Literal:
            return [CompletionItem(word) for word in get_args(kind.__origin__) if word.startswith(typed)]
        return [CompletionItem(typed, type="file")]

    return complete
