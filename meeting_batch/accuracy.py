"""Is discussion worth it? Each seat alone, the blind majority and the final majority, against the gold answers."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from math import sqrt
from statistics import NormalDist

from msgspec import Struct

from meeting_batch.results import Result

_Z = NormalDist().inv_cdf(0.975)

#: The gold answer, the answer given, and the tokens that it took.
Answer = tuple[str, str | None, int]


class Score(Struct, frozen=True, kw_only=True):
    """`undecided` counts ties and missing choices, which are not right. `tokens` is the mean for a question."""

    name: str
    right: int
    undecided: int
    total: int
    accuracy: float
    low: float
    high: float
    tokens: int


class Accuracy(Struct, frozen=True, kw_only=True):
    """Discussion `mended` the rows whose majority became right, and `spoiled` those whose majority ceased to be."""

    scores: tuple[Score, ...]
    mended: int
    spoiled: int
    unscored: int


def measure(results: Iterable[Result]) -> Accuracy | None:
    alone: defaultdict[str, list[Answer]] = defaultdict(list)
    blind: list[Answer] = []
    final: list[Answer] = []
    mended = spoiled = unscored = 0
    for result in results:
        gold, tally = result.gold, result.tally
        if not gold or not tally:
            unscored += 1
            continue
        for seat, choice in tally["blind"].items():
            alone[f"{seat} alone"].append((gold, choice, tally["blind_tokens"].get(seat, 0)))
        blind.append((gold, tally["blind_majority"], sum(tally["blind_tokens"].values())))
        if result.outcome != "poll":
            final.append((gold, tally["final_majority"], result.usage.tokens))
            mended += tally["blind_majority"] != gold == tally["final_majority"]
            spoiled += tally["blind_majority"] == gold != tally["final_majority"]
    groups = {**alone, "blind majority": blind, "final majority": final}
    scores = tuple(_score(name, answers) for name, answers in groups.items() if answers)
    return Accuracy(scores=scores, mended=mended, spoiled=spoiled, unscored=unscored) if scores else None


def wilson(right: int, total: int) -> tuple[float, float]:
    """The 95% Wilson score interval, which stays honest for few rows and for accuracies near 0 or 1."""
    centre = right + _Z**2 / 2
    half = _Z * sqrt(right * (total - right) / total + _Z**2 / 4)
    return max(0.0, (centre - half) / (total + _Z**2)), min(1.0, (centre + half) / (total + _Z**2))


def _score(name: str, answers: Sequence[Answer]) -> Score:
    right, total = sum(gold == given for gold, given, _ in answers), len(answers)
    low, high = wilson(right, total)
    return Score(
        name=name,
        right=right,
        undecided=sum(given is None for _, given, _ in answers),
        total=total,
        accuracy=right / total,
        low=low,
        high=high,
        tokens=round(sum(tokens for *_, tokens in answers) / total),
    )
