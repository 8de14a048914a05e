"""What comparing two columns gives."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Overlap:
    """How many of one field's values were found in another."""

    probes: int = 0
    found: int = 0
    near_misses: int = 0  # values with their last character changed, found all the same
    low: int | None = None  # of the numbers found
    high: int | None = None

    @property
    def share(self) -> float:
        return min(self.found / max(self.probes, 1), 1)


@dataclass(frozen=True)
class Tally:
    """Of the values of one column that could be checked, how many had the expected one beside."""

    cases: int = 0
    same: float = 0  # a value counts by the share of its rows that had it

    @property
    def share(self) -> float:
        return self.same / max(self.cases, 1)

    @property
    def telling(self) -> bool:
        return self.cases >= 3

    @property
    def proves(self) -> bool:
        return self.telling and self.share >= 0.85

    @property
    def confirms(self) -> bool:
        return self.telling and self.share >= 0.5

    @property
    def refutes(self) -> bool:
        return self.telling and self.share <= 0.2
