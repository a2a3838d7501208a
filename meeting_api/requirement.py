"""What `--require` asks of a result: an outcome, an answer, or both."""

from collections.abc import Sequence
from typing import NamedTuple

from meeting_core import resolve_name
from meeting_text import split_list, suggest
from meeting_text.words import translated
from meeting_types import Setup, Status, UserError
from meeting_types.phrase import Code, Phrase, series


class Requirement(NamedTuple):
    consensus: bool = False
    choice: str | None = None

    @classmethod
    def of(cls, written: str | Sequence[str], setup: Setup) -> "Requirement":
        """Read `consensus`, one of the discussion's choices, or both. What it could never meet is refused."""
        words = split_list(written if isinstance(written, str) else ",".join(written))
        if not words:
            raise UserError(Phrase("--require is empty. Give consensus, one of --choices, or both."))
        choices, chosen = setup.config.options.get("choices", ()), set()
        for word in words:
            if not (name := resolve_name(word, ["consensus", *choices])):
                fix = (
                    Phrase("The choices are {}.", series(choices))
                    if choices
                    else Phrase("An answer needs --choices A,B as well.")
                )
                hint = suggest(word, ["consensus", *choices])
                raise UserError(
                    Phrase("--require takes consensus or a choice, and '{}' is neither.{} {}", word[:60], hint, fix)
                )
            chosen.add(name)
        answers = sorted(chosen - {"consensus"})
        if answers[1:]:
            raise UserError(
                Phrase("--require names {}, and only one choice can win. Keep one.", series(answers, Phrase(" and ")))
            )
        return cls("consensus" in chosen, answers[0] if answers else None)

    def unmet(self, status: Status) -> str | None:
        """Why this status does not meet it; None if it does."""
        return (why := self._why_not(status)) and translated(why, status.lang)

    def _why_not(self, status: Status) -> str | None:
        if status.state != "done":
            return Phrase("There is no result: it is {}.", Code(status.state))
        if self.choice:
            counted = series(f"{choice} {count}" for choice, count in status.tally.items()) or Phrase("no votes")
            if status.choice != self.choice:
                found = (
                    Phrase("The majority chose {}", status.choice) if status.choice else Phrase("There is no majority")
                )
                return Phrase("{} ({}), and {} was required.", found, counted, self.choice)
            # A seat that failed must not open the gate: it might have voted the other way.
            silent = len(status.agents) - sum(status.tally.values())
            rival = max((count for choice, count in status.tally.items() if choice != self.choice), default=0)
            if status.tally[self.choice] <= rival + silent:
                return Phrase(
                    "There is no sure majority ({}; {} named none), and {} was required.", counted, silent, self.choice
                )
        if self.consensus and status.outcome != "consensus":
            return Phrase("The outcome is {}, and consensus was required.", Code(status.outcome or ""))
        return None
