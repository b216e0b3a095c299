"""The numbers that have a property, such as the primes that are 1 mod 4.

Each condition is a bitset over the small numbers. Those true of every term are kept, and a beam
search finds a short conjunction that excludes every gap.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from itertools import pairwise
from math import log2

import numpy as np

from upred.programs.arithmetic.conditions import (
    Condition,
    is_square,
    passes,
    primality,
    prime_flags,
    rarer,
    residues,
)
from upred.programs.arithmetic.expressions import enumerate_expressions, expression
from upred.programs.arithmetic.formula import (
    Formula,
    Terms,
    integer_bits,
    linear_text,
    list_text,
    natural_bits,
)
from upred.programs.arithmetic.functions import SIEVE_SIZE, digits, factors, is_prime, sieve
from upred.programs.arithmetic.tables import Advance, Arrays, stored

_RANGE = 2048
_EXPRESSIONS = 12_000
_LONGEST_GAP = 30_000  # the sequence ends when this many numbers in a row fail
_THOROUGH_RANGE = 60_000
_GAPS = 150
_SAMPLE = 20  # gaps, of which a condition must exclude one
_MOVES = ((1, 0), (1, 1), (1, -1), (1, 2), (2, 1), (2, -1), (4, 1))  # as in "2·k + 1 is prime"
_MOVED_BITS = 4
_BEAM = 4
_KIND_BITS = 2  # a condition is named, tabulated, a set of residues or a prime polynomial


_TESTS: list[tuple[str, Callable[[int, int], bool]]] = [
    ("{} is prime", lambda v, k: is_prime(v)),
    ("{} is not prime", lambda v, k: not is_prime(v)),
    ("{} is a square", lambda v, k: is_square(v)),
    ("{} is even", lambda v, k: v % 2 == 0),
    ("{} is odd", lambda v, k: v % 2 == 1),
    ("{} = k", lambda v, k: v == k),
    ("{} > k", lambda v, k: v > k),
    ("{} < k", lambda v, k: v < k),
    ("{} ≠ 0", lambda v, k: v != 0),
    ("{} > 1", lambda v, k: v > 1),
    ("{} > 2", lambda v, k: v > 2),
    *((f"{{}} = {c}", partial(lambda c, v, k: v == c, c)) for c in range(5)),
]


def _named() -> list[Condition]:
    """Conditions on digits and factors that no short expression states."""
    tests: dict[str, Callable[[int], bool]] = {
        "k is a sum of two squares": lambda k: all(p % 4 < 3 or e % 2 == 0 for p, e in factors(k)),
        "k is powerful": lambda k: all(e > 1 for _, e in factors(k)),
        "k is cubefree": lambda k: all(e < 3 for _, e in factors(k)),
        "k has only odd exponents": lambda k: all(e % 2 for _, e in factors(k)),
    }
    for base in range(2, 11):
        tests[f"k is a palindrome in base {base}"] = partial(
            lambda b, k: digits(k, b) == digits(k, b)[::-1], base
        )
        for digit in range(base):
            for times in range(4):
                tests[f"k has exactly {times} of the digit {digit} in base {base}"] = partial(
                    lambda b, d, t, k: digits(k, b).count(d) == t, base, digit, times
                )
            tests[f"k has the digit {digit} in base {base}"] = partial(
                lambda b, d, k: d in digits(k, b), base, digit
            )
    named = [Condition(1 + log2(len(tests)), *item) for item in tests.items()]
    return [Condition(1, "k is prime", is_prime), *named]


_NAMED = _named()


def _bitsets(block: np.ndarray) -> np.ndarray:
    """For each expression and test, the numbers that pass, or of which that is unknown."""
    numbers, known = np.arange(_RANGE), ~np.isnan(block)
    values = np.nan_to_num(block).astype(np.int64)
    is_tabulated_prime = prime_flags(values)
    flags = [
        is_tabulated_prime,
        ~is_tabulated_prime | (values >= SIEVE_SIZE),
        np.sqrt(abs(values)).astype(np.int64) ** 2 == values,
        *(test(values, numbers) for _, test in _TESTS[3:]),  # type: ignore[arg-type]
    ]
    unknown = ~known & (numbers > 2)
    return np.stack([np.packbits(flag & known | unknown, axis=1) for flag in flags], axis=1)


def _build(advance: Advance) -> Arrays:
    table = enumerate_expressions(np.arange(_RANGE)[None], _EXPRESSIONS, advance)
    blocks = np.array_split(table.pop("values"), _EXPRESSIONS // 500)  # to need little memory
    sets = np.concatenate([_bitsets(block) for block in blocks])
    named = np.packbits([[passes([c], k) for k in range(_RANGE)] for c in _NAMED], axis=1)
    sets = np.concatenate([named, sets.reshape(-1, _RANGE // 8)])
    lengths = np.repeat(table["bits"] + log2(len(_TESTS)), len(_TESTS))
    lengths = np.concatenate([[c.bits for c in _NAMED], lengths])
    shortest: dict[bytes, int] = {}
    for row in np.argsort(lengths, kind="stable").tolist():
        shortest.setdefault(sets[row].tobytes(), row)
    rows = np.array(list(shortest.values()))
    return {"nodes": table["nodes"], "rows": rows, "bits": lengths[rows], "sets": sets[rows]}


@cache
def _table() -> Arrays:
    return stored("properties", _build)


def _tabulated(index: int) -> Condition:
    table = _table()
    if table["rows"][index] < len(_NAMED):
        return _NAMED[int(table["rows"][index])]
    row, test = divmod(int(table["rows"][index]) - len(_NAMED), len(_TESTS))
    inner, (text, holds) = expression(table["nodes"], row), _TESTS[test]
    return Condition(
        table["bits"][index].item(),
        text.format(inner.text("k")),
        lambda k: holds(inner.evaluate(k), k),
    )


def _members(conditions: Sequence[Condition], k: int) -> Iterator[int]:
    last = k
    while k - last < _LONGEST_GAP:
        if passes(conditions, k):
            yield (last := k)
        k += 1


def _formula(conditions: Sequence[Condition], first: int) -> Formula:
    """The numbers that meet the conditions, from the roundest start that gives this first term."""
    conditions = sorted(conditions, key=lambda condition: condition.bits)
    skips = first == 0 or any(passes(conditions, k) for k in range(1, min(first, _RANGE)))
    start = first if skips or first > _RANGE else 1
    bits = sum(c.bits + _KIND_BITS + 1 for c in conditions) + integer_bits(start - 1)
    texts = [condition.text for condition in conditions]
    if texts[0] == "k is prime" and all(text.endswith(tuple("0123456789")) for text in texts[1:]):
        text = "the primes" + " and".join(texts[1:]).replace("k is", " that are")
        if "k" in text:
            text = "the primes k such that " + " and ".join(texts[1:])
    else:
        text = "the numbers k such that " + " and ".join(texts)
    text += "" if start == 1 else f", from {list_text([start])}"
    return Formula(bits, text, partial(_members, conditions, start))


def _moved(scale: int, shift: int, index: int) -> Condition:
    """A tabulated condition, on a linear function of k."""
    bits, text, holds = _tabulated(index)
    if (scale, shift) == (1, 0):
        return Condition(bits, text, holds)
    argument = linear_text([(scale, "k"), (shift, "")])
    text = re.sub(r"\bk\b", f"({argument})", text).replace(f"(({argument}))", f"({argument})")
    return Condition(bits + _MOVED_BITS, text, lambda k: holds(scale * k + shift))


def _true_of(members: np.ndarray, bound: float) -> np.ndarray:
    """The rows of the table under a bound that hold of all the members that it covers."""
    table, small = _table(), members[(members >= 0) & (members < _RANGE)].tolist()
    if len(small) < min(len(members), 5):
        return np.arange(0)
    rows = np.arange(table["bits"].searchsorted(bound))
    for k in small[::-1]:
        rows = rows[table["sets"][rows, k // 8] & (128 >> k % 8) > 0]
    return rows


def _gaps(terms: Terms) -> np.ndarray:
    """Numbers that the terms skip: the first, some throughout, and the primes."""
    gaps = np.setdiff1d(np.arange(terms[0], terms[-1]), terms, assume_unique=True)
    spread = gaps[:: 1 + len(gaps) // _GAPS]
    return np.unique(np.concatenate([gaps[:_GAPS], spread, gaps[sieve()[gaps]][: 2 * _GAPS]]))


def propose(
    terms: Terms, bound: float, first: int | None = None, thorough: bool = False
) -> Iterator[Formula]:
    """Conjunctions of up to four conditions that hold of the terms and of nothing between.

    The numbers are listed from `first`, which is the first term unless it is given.
    """
    first = terms[0] if first is None else first
    if terms[0] < 0 or any(a >= b for a, b in pairwise(terms)) or terms[-1] >= SIEVE_SIZE:
        return
    yield from _from_residues(terms)
    terms = tuple(term for term in terms if term < (_THOROUGH_RANGE if thorough else _RANGE))
    if len(terms) < 4 or not len(gaps := _gaps(terms)):
        return
    fitted = [*sorted(residues(terms), key=lambda c: c.bits)[:8], *primality(terms)]
    if thorough:
        if sieve()[list(terms)].all():
            fitted.append(_NAMED[0])
            sample = gaps[sieve()[gaps]][:_SAMPLE].tolist()
            gaps = np.union1d(gaps[:_SAMPLE], gaps[sieve()[gaps]])
        else:
            sample = gaps[:: 1 + len(gaps) // _SAMPLE].tolist()
        fitted += _most_useful(rarer(terms), sample)
    makers: list[Callable[[], Condition]] = [partial(Condition, *c) for c in fitted]
    lengths = [np.array([c.bits for c in fitted])]
    computed = [[passes([c], k) for k in gaps.tolist()] for c in fitted]
    allowed = [np.array(computed, bool).reshape(-1, len(gaps))]
    for scale, shift in _MOVES if thorough else _MOVES[:1]:
        extra = _MOVED_BITS * ((scale, shift) != _MOVES[0])
        rows = _true_of(scale * np.array(terms) + shift, bound - extra)[: 300 if extra else 1500]
        places = scale * gaps + shift
        flags = np.unpackbits(_table()["sets"][rows], axis=1)[:, places % _RANGE]
        allowed.append(flags.astype(bool) & (places < _RANGE))  # the search checks larger ones
        lengths.append(_table()["bits"][rows] + extra)
        makers += [partial(_moved, scale, shift, row) for row in rows.tolist()]
    packed = np.packbits(np.vstack(allowed), axis=1)
    for chosen in _covers(packed, np.concatenate(lengths) + _KIND_BITS + 1, bound):
        yield _formula([makers[i]() for i in chosen], first)


def _most_useful(conditions: list[Condition], gaps: list[int]) -> list[Condition]:
    """The conditions that are shortest, at a bit more for each of these gaps that they allow.

    Of those that allow the same gaps, two are kept.
    """
    alike = defaultdict(list)
    for condition in sorted(conditions, key=lambda c: c.bits):
        alike[tuple(passes([condition], k) for k in gaps)].append(condition)
    useful = [(c.bits + sum(key), c) for key, own in alike.items() if not all(key) for c in own[:2]]
    return [c for _, c in sorted(useful, key=lambda pair: pair[0])[:16]]


def _from_residues(terms: Terms) -> Iterator[Formula]:
    """Primes in one residue class, whose terms may lie past the table."""
    modulus = int(np.gcd.reduce(np.diff(terms)))
    if modulus > 2 and sieve()[list(terms)].all():
        residue = terms[0] % modulus
        bits = natural_bits(modulus - 2) + natural_bits(0) + log2(modulus)
        congruent = Condition(
            bits, f"k is {residue} mod {modulus}", lambda k: k % modulus == residue
        )
        yield _formula([_NAMED[0], congruent], terms[0])


def _covers(allowed: np.ndarray, lengths: np.ndarray, bound: float) -> list[tuple[int, ...]]:
    """Short sets of up to four rows such that no gap is allowed by all of them."""
    beam: list[tuple[tuple[int, ...], np.ndarray]] = [
        ((), np.full(allowed.shape[1], 255, np.uint8))
    ]
    found: list[tuple[float, tuple[int, ...]]] = []
    for _ in range(4):
        promising = []
        for chosen, remaining in beam:
            left = np.bitwise_count(allowed & remaining).sum(axis=1)
            bits = lengths + lengths[list(chosen)].sum()
            found += [
                (bits[i], (*chosen, int(i))) for i in np.flatnonzero((left == 0) & (bits < bound))
            ]
            useful = (left > 0) & (left < np.bitwise_count(remaining).sum())
            scores = np.where(useful, bits + 6 * np.log2(1 + left), np.inf)
            best = [i for i in np.argsort(scores)[:_BEAM] if useful[i]]
            promising += [(scores[i], (*chosen, i), remaining & allowed[i]) for i in best]
        beam = [entry[1:] for entry in sorted(promising, key=lambda entry: entry[0])[:_BEAM]]
    return [chosen for _, chosen in sorted(found)[:3]]
