"""Which runtime and model serve each seat. Every run waits for this, so it only looks at files and variables."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache

from msgspec.structs import replace

from meeting_seats.runtimes.api.endpoints import MORE_PRESETS
from meeting_seats.runtimes.prices import PriceList
from meeting_seats.runtimes.registry import AUTOMATIC, facts_of, is_runtime, probe_seat
from meeting_seats.runtimes.settings import settings_path
from meeting_types import Config, Probe, Seat, Usage, UserError
from meeting_types.phrase import Phrase, series

Prober = Callable[[str, str | None], Probe]


def assign(config: Config, environment: Mapping[str, str], fallback: bool) -> tuple[Config, dict[str, Probe]]:
    """Fill in each seat's runtime and model, and give each seat's probe by its name."""

    @cache
    def probe(runtime: str, model: str | None) -> Probe:
        return probe_seat(Seat(name="", runtime=runtime, model=model), config, environment)

    table = [_split_model(seat) for seat in config.seats]
    # A runtime that the user named for another seat is the likeliest one to be wanted as a stand-in.
    named = [seat.runtime for seat in table if seat.runtime and facts_of(seat.runtime).has_model]
    stand_ins = tuple(dict.fromkeys([*named, *AUTOMATIC])) if fallback else ()
    seats, probes = [], {}
    for asked in table:
        seat = _choose(asked, probe, environment, stand_ins)
        found = probe(seat.runtime, seat.model)
        seat = replace(seat, model=found.model or seat.model, reads_files=found.reads_files)
        if config.budget_usd is not None and not (found.priced or found.price):
            _require_price(seat, environment)
        seats.append(seat)
        priced = found.priced or bool(found.price) or config.budget_usd is not None
        probes[seat.name] = replace(found, model=seat.model, thinking=seat.thinking or found.thinking, priced=priced)
    return replace(config, seats=tuple(seats)), probes


def _split_model(seat: Seat) -> Seat:
    """Read `[runtime:]model`. Model ids hold colons too (`llama3:8b`), so only a runtime's name is a prefix."""
    prefix, _, model = (seat.model or "").partition(":")
    if not prefix or not is_runtime(prefix):
        return replace(seat, model=seat.model or None)
    # In `api:gemini`, the second name is a provider's.
    if model and is_runtime(model.partition(":")[0]) and model not in MORE_PRESETS:
        raise UserError(Phrase("Seat {}: '{}' names two runtimes. Write RUNTIME:MODEL.", seat.name, seat.model))
    return replace(seat, runtime=prefix, model=model or None)


def _choose(seat: Seat, probe: Prober, environment: Mapping[str, str], stand_ins: Sequence[str]) -> Seat:
    if not seat.runtime:
        preferred = next((name for name in AUTOMATIC if facts_of(name).preferred(environment)), None)
        if not preferred:
            # A runtime that has one provider does not understand `provider/model`.
            candidates = [name for name in AUTOMATIC if not ("/" in (seat.model or "") and facts_of(name).provider)]
            return replace(seat, runtime=_first_usable(candidates, seat.model, probe))
        seat = replace(seat, runtime=preferred)
    found = probe(seat.runtime, seat.model)
    if not found.problem:
        return seat
    if not stand_ins:
        raise UserError(
            Phrase(
                "Seat {} cannot use {}: {}. To fix it, {}. At the start, --fallback lets another runtime stand in.",
                seat.name,
                seat.runtime,
                found.problem,
                found.fix,
            )
        )
    # A model's name means nothing to another runtime, so the stand-in uses its own default.
    return replace(seat, runtime=_first_usable(stand_ins, None, probe), model=None, stands_in_for=seat.runtime)


def _first_usable(candidates: Sequence[str], model: str | None, probe: Prober) -> str:
    for runtime in candidates:
        if not probe(runtime, model).problem:
            return runtime
    gaps = [Phrase("  {}: {}; {}", name, probe(name, model).problem, probe(name, model).fix) for name in candidates]
    opening = Phrase("No runtime can serve the model '{}'.", model) if model else Phrase("No runtime is ready.")
    raise UserError(
        series([Phrase("{} Set up one of these:", opening), *gaps, Phrase("`meeting demo` needs none of them.")], "\n")
    )


def _require_price(seat: Seat, environment: Mapping[str, str]) -> None:
    if seat.model is None:
        raise UserError(Phrase("--budget-usd needs to know the model of seat {}. Name it with --models.", seat.name))
    if PriceList(seat.runtime, environment).cost(seat.model, Usage(input_tokens=1)) is None:
        raise UserError(
            Phrase(
                "--budget-usd needs a price for {} (seat {}), and none is known. Use --budget-tokens, or add "
                '[prices."{}"] with input and output, in dollars per million tokens, to {}.',
                seat.model,
                seat.name,
                seat.model,
                settings_path(environment),
            )
        )
