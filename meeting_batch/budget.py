"""The total budget, handed out as allowances.

A discussion starts only if what is neither spent nor promised covers an average one, and pauses when it has used its
allowance. So the total is passed by no more than the requests in flight, also on workers that share no counter.
"""

from math import ceil
from pathlib import Path

from msgspec import Struct

from meeting_types import Status, Usage

#: An allowance is this many times the dearest discussion so far, where there is room, so that pauses are rare.
_HEADROOM = 1.5


class Limit(Struct, frozen=True):
    tokens: int | None = None
    usd: float | None = None

    def share(self, usage: Usage) -> float:
        """How much of the limit this is, from 0 to 1 and beyond. A cost that is unknown may be all of it."""
        if self.cannot_count(usage):
            return 1
        tokens = usage.tokens / self.tokens if self.tokens else 0
        return max(tokens, (usage.cost_usd or 0) / self.usd if self.usd else 0)

    def cannot_count(self, usage: Usage) -> bool:
        return bool(self.usd and usage.tokens and usage.cost_usd is None)

    def times(self, share: float) -> "Limit":
        return Limit(self.tokens and ceil(round(self.tokens * share, 4)), self.usd and self.usd * share)


class Budget:
    def __init__(self, limit: Limit) -> None:
        self._limit = limit
        self._used: dict[Path, Usage] = {}
        self._promised: dict[Path, float] = {}
        self.spent = Usage()
        self._finished, self._finished_share, self._dearest = 0, 0.0, 0.0

    def settle(self, path: Path, status: Status) -> None:
        """Take note of what a discussion has used in all, and free its allowance."""
        again, usage = path in self._used, status.usage
        self._used[path] = usage
        self._promised.pop(path, None)
        self.spent = sum(self._used.values(), Usage()) if again else self.spent + usage
        if status.state in ("done", "waiting"):
            self._finished += 1
            self._finished_share += self._limit.share(usage)
            self._dearest = max(self._dearest, self._limit.share(usage))

    def allow(self, path: Path) -> Limit | None:
        """What this discussion may use in all, or None if it must not go on now."""
        if self._limit == Limit():
            return self._limit
        free = 1 - self._limit.share(self.spent) - sum(self._promised.values())
        used = self._limit.share(self._used.get(path, Usage()))
        needed = self._finished_share / max(self._finished, 1) - used
        if free <= 1e-9 or free < needed - 1e-9:
            return None
        # Until one has finished, nobody knows what one costs, and so the first goes alone.
        self._promised[path] = min(free, max(self._dearest * _HEADROOM, used, 1e-6)) if self._finished else free
        return self._limit.times(used + self._promised[path])
