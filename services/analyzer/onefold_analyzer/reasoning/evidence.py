"""Evidence for and against a claim, weighed in bits: +1 doubles the odds, -1 halves them."""

from dataclasses import dataclass, field

_BEYOND_DOUBT = 3


@dataclass
class Case:
    weight: float = 0
    findings: list[tuple[float, str]] = field(default_factory=list)

    def add(self, weight: float, sentence: str = "") -> None:
        """A sentence may hold names and statistics, and never a value, a minimum or a maximum."""
        self.weight += weight
        if sentence:
            self.findings.append((weight, sentence))

    @property
    def holds(self) -> bool:
        return self.weight > 0

    @property
    def doubtful(self) -> bool:
        return abs(self.weight) < _BEYOND_DOUBT

    @property
    def reasons(self) -> list[str]:
        """What speaks for the verdict, the weightiest first."""
        sign = 1 if self.holds else -1
        ordered = sorted(self.findings, key=lambda finding: -sign * finding[0])
        return [sentence for weight, sentence in ordered if sign * weight >= 0]


def percent(share: float) -> str:
    """Never rounds up to all, nor down to none."""
    if 0 < share < 0.01:
        return "Under 1%"
    return f"{100 if share >= 1 else min(round(share * 100), 99)}%"
