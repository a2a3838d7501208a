"""What a discussion will cost, told before it starts.

Each request repeats its seat's first prompt and all that has been said, so the cost follows from the size of those
prompts, the number of turns and the length of the replies. The likely lengths and counts are those of a recorded
meeting of three seats, with 22 turns.
"""

import os
from collections.abc import Iterator, Mapping
from functools import partial
from itertools import cycle, islice

from msgspec import Struct
from msgspec.structs import replace

from meeting_seats.runtimes import facts_of
from meeting_seats.runtimes.prices import PriceList
from meeting_seats.window import BYTES_A_TOKEN
from meeting_types import Config, Price, Probe, Seat, Usage

_LIKELY_BYTES_A_TOKEN = 4
# In tokens.
_OPENING, _TALK, _DRAFT, _VOTE, _INSTRUCTION, _LOOKED_UP = 435, 265, 1470, 115, 220, 2000
_TALK_TURNS_A_SEAT, _ROUNDS = 10 / 3, 3
#: At the highest, each reply is this many times as long, which leaves room for thinking.
_LONGER = 3
#: A workshop begins with its director alone, who then seats about this many in all.
_GROWN_TABLE = 4


class Estimate(Struct, frozen=True):
    """`highest` takes every turn, long replies, no cache and a look-up in each turn that offers one; but no retry."""

    likely: Usage = Usage()
    highest: Usage = Usage()

    def __add__(self, other: "Estimate") -> "Estimate":
        return Estimate(self.likely + other.likely, self.highest + other.highest)


def estimate(
    config: Config,
    probes: Mapping[str, Probe],
    most_turns: int,
    prompts: Mapping[str, int],
    rooms: Mapping[str, int],
    looks_up: bool,
) -> Estimate:
    """`prompts` and `rooms` give, by seat, the bytes of the first prompt and of all that the model can read."""
    seats = config.seats if config.seats[1:] else config.seats * _GROWN_TABLE
    count, total = len(seats), Estimate()
    closing = [] if config.options.get("vote_only") else [_DRAFT, *[_VOTE] * count]
    talk = round(count * min(config.max_meeting, _TALK_TURNS_A_SEAT)) - count if closing else 0
    likely = [*[_OPENING] * count, *[_TALK] * talk, *closing * min(config.max_rr, _ROUNDS)][:most_turns]
    closings = closing * config.max_rr
    highest = [*[_OPENING] * count, *[_TALK] * (most_turns - count - len(closings)), *closings][:most_turns]
    highest = [_LONGER * length for length in highest]
    for place, seat in enumerate(seats):
        # A seat that is not asked at the start will get about as much as those that are.
        size, room = prompts.get(seat.name) or max(prompts.values(), default=0), rooms[seat.name]
        usual = _requests(likely, place, count, size // _LIKELY_BYTES_A_TOKEN, int(looks_up))
        most = _requests(highest, place, count, int(size / BYTES_A_TOKEN), most_turns * looks_up)
        priced = partial(_priced, seat, probes[seat.name].price, int(room / BYTES_A_TOKEN))
        total += Estimate(priced(usual, cached=True), priced(most, cached=False))
    return total


def _requests(replies: list[int], place: int, seats: int, read: int, look_ups: int) -> Iterator[tuple[int, int]]:
    """The tokens in and out of each request of the seat at `place`, if the seats take the turns in order."""
    for turn, (length, speaker) in enumerate(zip(replies, islice(cycle(range(seats)), len(replies)), strict=True)):
        if speaker == place:
            if turn // seats < look_ups:
                yield read, _VOTE
                read += _LOOKED_UP
            yield read, length
            read += _INSTRUCTION
        read += length


def _priced(
    seat: Seat, own_price: Price | None, window: int, requests: Iterator[tuple[int, int]], *, cached: bool
) -> Usage:
    sizes = [(min(read, window), written) for read, written in requests]
    if not (calls := len(sizes)):
        return Usage()
    reads, writes = zip(*sizes, strict=True)
    # A request begins with the whole of the one before it.
    used = Usage(
        calls=calls, input_tokens=sum(reads), cached_tokens=sum(reads[:-1]) * cached, output_tokens=sum(writes)
    )
    if not facts_of(seat.runtime).has_model:
        return replace(used, cost_usd=0.0)
    if own_price:
        return replace(used, cost_usd=own_price.of(used))
    # Some prices rise with a request's size, so one of the mean size is priced and not the sum.
    mean = Usage(**{name: getattr(used, name) // calls for name in ("input_tokens", "cached_tokens", "output_tokens")})
    price = PriceList(seat.runtime, os.environ).cost(seat.model, mean) if seat.model else None
    return replace(used, cost_usd=None if price is None else price * calls)
