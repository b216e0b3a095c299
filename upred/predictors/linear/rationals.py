"""Linear rules for the next integer of a list, solved exactly over the rationals."""

from collections.abc import Sequence
from math import gcd
from operator import mul
from typing import NamedTuple

from upred.predictors.linear.base import order_bits, recurrence_text


class Solution(NamedTuple):
    """Coefficients that fit, times a common denominator, and whether all such agree on the next."""

    coefficients: list[int]
    denominator: int
    sure: bool

    def value(self, features: Sequence[int]) -> int:
        """The combination of the features, rounded down."""
        return sum(map(mul, self.coefficients, features, strict=False)) // self.denominator


class Linear(NamedTuple):
    """a(n) is a rational combination of 1, n, …, n^order, or of 1, a(n−1), …, a(n−order)."""

    order: int
    polynomial: bool

    @property
    def bits(self) -> float:
        """The length of the rule under the prior, without its coefficients."""
        return 1 + order_bits(self.order)

    @property
    def most_unsure(self) -> int:
        """After so many terms of a sequence that obeys the rule, it is always sure."""
        return self.order + 1 + self.lags

    @property
    def lags(self) -> int:
        """How many earlier terms the rule reads."""
        return 0 if self.polynomial else self.order

    def features(self, terms: Sequence[int]) -> list[int]:
        """What the term after these is a combination of."""
        if self.polynomial:
            return [(len(terms) + 1) ** power for power in range(self.order + 1)]
        return [1, *terms[: -self.order - 1 : -1]]

    def solve(self, terms: Sequence[int]) -> Solution | None:
        """A solution of the equations that the terms give, or None if there is none."""
        from flint import fmpz_mat  # it takes 40 ms to load, and most text has no need of it

        coefficients = [0] * (self.order + 1)
        rows = [[*self.features(terms[:n]), terms[n]] for n in range(self.lags, len(terms))]
        if not rows:
            return Solution(coefficients, 1, False)
        echelon, denominator, rank = fmpz_mat(rows).rref()
        for row in echelon.tolist()[:rank]:
            if (pivot := next(j for j, entry in enumerate(row) if entry)) > self.order:
                return None
            coefficients[pivot] = int(row[-1])
        spanned = fmpz_mat([*(row[:-1] for row in rows), self.features(terms)]).rank() == rank
        common = gcd(int(denominator), *coefficients) * (1 if denominator > 0 else -1)
        return Solution([c // common for c in coefficients], int(denominator) // common, spanned)

    def text(self, solution: Solution) -> str:
        """The rule as a formula."""
        from upred.programs.arithmetic import formula

        if not self.polynomial:
            return recurrence_text("a", solution.coefficients, solution.denominator)
        numerator = formula.polynomial_text(solution.coefficients, "n")
        return f"a(n) = {formula.quotient_text(numerator, str(solution.denominator))}"
