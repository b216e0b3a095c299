"""One to four simple rules that take turns, as in "add 3, then double".

A rule multiplies an earlier term and adds something, and both operands may progress. If it reaches
back a whole round, its terms are a strand of their own, interleaved with the others.
"""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import partial
from itertools import count, groupby
from math import inf, prod
from typing import NamedTuple

from upred.programs.arithmetic import polynomials
from upred.programs.arithmetic.fallback import literal_bits
from upred.programs.arithmetic.formula import (
    Formula,
    Terms,
    exact_quotient,
    linear_text,
    natural_bits,
    quotient_text,
)
from upred.programs.arithmetic.functions import UNARY, digits
from upred.programs.arithmetic.progressions import operand_bits, simplest

_ROUND_BITS = {1: 0, 2: 1, 3: 3, 4: 5}  # by the number of rules
_FACTORS = {1: 0, 2: 2.5, 3: 3.5, 4: 5, 5: 5.5, 6: 7, 10: 6, -1: 5, -2: 6, -3: 7}  # with their bits
_SPELLED_BITS = 1  # added to the operand's code, for a term that starts a strand
_UNUSUAL_BITS = 3  # for adding a progression to one of the fixed rules
_SHOWN = 8  # terms of a rule's that are used to find it; the search checks the rest


class _Rule(NamedTuple):
    """Gives a term from those before it, and from how often the rule has been used."""

    bits: float
    text: str
    lag: int
    apply: Callable[[Sequence[int], int], int]


def _look_and_say(n: int) -> int:
    runs = [(digit, len(list(run))) for digit, run in groupby(digits(n, 10))]
    return sum((10 * length + digit) * 100**place for place, (digit, length) in enumerate(runs))


def _on_last(bits: float, text: str, function: Callable[[int], int]) -> _Rule:
    return _Rule(bits, text.format("a(n−1)"), 1, lambda a, k: function(a[-1]))


def _plus(bits: float, name: str) -> _Rule:
    return _on_last(bits, "{0} + " + name.format("{0}"), lambda x: x + UNARY[name](x))


_FIXED = [
    _Rule(2, "a(n−1) + a(n−2)", 2, lambda a, k: a[-1] + a[-2]),
    _Rule(4, "a(n−1)·a(n−2)", 2, lambda a, k: a[-1] * a[-2]),
    _Rule(5, "a(n−2) − a(n−1)", 2, lambda a, k: a[-2] - a[-1]),
    _Rule(6, "a(n−1) − a(n−2)", 2, lambda a, k: a[-1] - a[-2]),
    _Rule(6, "a(n−2)/a(n−1)", 2, lambda a, k: exact_quotient(a[-2], a[-1])),
    _Rule(4, "a(n−1) + a(n−2) + a(n−3)", 3, lambda a, k: a[-1] + a[-2] + a[-3]),
    _on_last(4, "{}^2", lambda x: x * x),
    _on_last(6, "{}^3", lambda x: x**3),
    _on_last(6, "the digits of {} read aloud", _look_and_say),
    _on_last(7, "reversal({})", UNARY["reversal({})"]),
    _on_last(7, "digit_product({})", lambda x: prod(digits(x, 10))),
    _plus(7, "digit_sum({})"),
    _plus(8, "digit_product({})"),
    _plus(8, "reversal({})"),
]


def _rising(first: int, lag: int, a: Sequence[int], k: int) -> int:
    return (first + k) * a[-lag]


def _multiples(lag: int) -> Iterator[_Rule]:
    """What a rule may start from, before it adds a progression."""
    name = f"a(n−{lag})"
    for factor, bits in _FACTORS.items():
        text = linear_text([(factor, name)])
        yield _Rule(bits, text, lag, partial(lambda c, a, k: c * a[-lag], factor))
    for first in range(1, 4):
        text = f"({first}, {first + 1}, {first + 2}, …)·{name}"
        yield _Rule(3 + first, text, lag, partial(_rising, first, lag))
    yield _Rule(6, f"{name}/2", lag, lambda a, k: exact_quotient(a[-lag], 2))


def _added(base: _Rule, befores: list[Terms], targets: list[int]) -> _Rule | None:
    """The base plus a progression."""
    rests = [x - base.apply(a, k) for k, (a, x) in enumerate(zip(befores, targets, strict=True))]
    if not any(rests):
        return base._replace(bits=base.bits + 1, text=base.text or "0")
    if not (extra := simplest(rests)):
        return None
    text = f"({extra.text})" if "…" in extra.text else extra.text
    text = f"{base.text} + {text}".replace("+ −", "− ") if base.text else extra.text
    bits = base.bits + extra.bits + (_UNUSUAL_BITS if base in _FIXED else 0)
    return _Rule(bits, text, base.lag, lambda a, k: base.apply(a, k) + extra.at(k))


def _scaled(lag: int, lasts: list[int], targets: list[int]) -> Iterator[_Rule]:
    """An earlier term times a fraction, or times or over a progression."""
    ratios = list(map(Fraction, targets, lasts, strict=False))
    name, (top, bottom) = f"a(n−{lag})", ratios[0].as_integer_ratio()
    if len(set(ratios)) == 1:
        bits = 2 + natural_bits(max(0, abs(top) - 2)) + 2 * (top < 0)
        bits += natural_bits(bottom - 2) + (top != 1) if bottom > 1 else 0
        text = quotient_text(linear_text([(top, name)]), str(bottom))
        yield _Rule(bits, text, lag, lambda a, k: exact_quotient(top * a[-lag], bottom))
        return
    for parts in (1, 2):
        wholes = [int(parts * ratio) for ratio in ratios]
        if all(parts % r.denominator == 0 for r in ratios) and (by := simplest(wholes)):
            text = f"({by.text})·{name}" + "/2" * (parts - 1)
            apply = partial(lambda p, f, a, k: exact_quotient(f(k) * a[-lag], p), parts, by.at)
            yield _Rule(by.bits + 3 * parts - 2, text, lag, apply)
    if all(r.numerator == 1 for r in ratios) and (
        over := simplest([r.denominator for r in ratios])
    ):
        text = f"{name}/({over.text})"
        yield _Rule(over.bits + 2, text, lag, lambda a, k: exact_quotient(a[-lag], over.at(k)))


def _rules(terms: Terms, period: int, phase: int) -> Iterator[_Rule]:
    """The rules that give the terms in one place of the round."""
    lags = sorted({1, period})
    bases = [base for lag in lags for base in _multiples(lag)]
    bases += [_Rule(1, "", 0, lambda a, k: 0), *_FIXED]
    for lag, group in groupby(sorted(bases, key=lambda base: base.lag), lambda base: base.lag):
        places = [i for i in range(phase, len(terms), period) if i >= lag][:_SHOWN]
        befores, targets = [terms[:i] for i in places], [terms[i] for i in places]
        for base in group if places else ():
            with suppress(ArithmeticError):
                if rule := _added(base, befores, targets):
                    yield rule
        if places and lag in lags and all(lasts := [a[-lag] for a in befores]):
            yield from _scaled(lag, lasts, targets)


def _generate(terms: Terms, rules: list[_Rule]) -> Iterator[int]:
    recent: deque[int] = deque(maxlen=max(_ROUND_BITS))
    uses = [count() for _ in rules]
    for i in count():
        rule = rules[phase := i % len(rules)]
        recent.append(terms[i] if i < rule.lag else rule.apply(recent, next(uses[phase])))
        yield recent[-1]


def _total_bits(terms: Terms, period: int, phase: int, rule: _Rule) -> float:
    """A rule's bits, with those of the terms that come too early for it."""
    spelled = terms[phase : rule.lag : period]
    first_bits = sum(operand_bits(x) + _SPELLED_BITS for x in spelled)
    return rule.bits + min(first_bits, literal_bits(spelled))


def propose(terms: Terms, bound: float) -> Iterator[Formula]:
    """For each length of round, the shortest rule in each place."""
    for period, bits in _ROUND_BITS.items():
        rules, total = [], float(bits)
        for phase in range(period if len(terms) >= 2 * period - 1 else 0):
            length = partial(_total_bits, terms, period, phase)
            if total > bound or not (found := list(_rules(terms, period, phase))):
                break
            rules.append(min(found, key=length))
            total += length(rules[-1])
        if len(rules) == period:
            yield Formula(total, _text(terms, rules), partial(_generate, terms, rules))


def _text(terms: Terms, rules: list[_Rule]) -> str:
    if len(rules) > 1:
        return "in turn: " + "; ".join(rule.text for rule in rules)
    if rules[0].lag:
        return f"a(n) = {rules[0].text}"
    return next((formula.text for formula in polynomials.propose(terms, inf)), rules[0].text)
