"""Learning subregular grammars from words: all at once, or as a model that keeps listening."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import chain
from typing import Any

import numpy as np

from upred.core.alphabet import Alphabet, AlphabetLike, Symbol, Symbols
from upred.core.checks import checked_integer, checked_list
from upred.core.hypotheses import Hypothesis
from upred.core.state import Parameter, Predictor
from upred.kernels.arrays import Floats, IntArray
from upred.language.subregular.factors import Projection, Words, contexts
from upred.language.subregular.fitting import ConstraintFit
from upred.language.subregular.grammar import CLASSES, Phonotactics, inner_order
from upred.language.subregular.tiers import find_tier

TOLERANCE = 0.05
"""A constraint is a ban if words break it at most this often, for each time that they would."""

LONGEST_FACTOR = 6
MOST_SYMBOLS = 256
MOST_CELLS = 1 << 26
"""The most positions × symbols: two tables of this size take 1 GiB."""

_ROUNDS = 2  # of growing and revising. On word lists each further one saves under 2% of the bits


def learn(
    words: Iterable[Symbols],
    kinds: str | Iterable[str] = tuple(CLASSES),
    k: int = LONGEST_FACTOR,
    *,
    tier: Iterable[Symbol] | None = None,
    tolerance: float = TOLERANCE,
    alphabet: AlphabetLike | None = None,
) -> Phonotactics:
    """The constraints that describe the words most briefly. A word is a str or a list of symbols.

    `kinds` limits them to "local", "tier" or "piecewise", and `k` limits their length. The tier is
    learned unless it is given. The alphabet is by default the symbols seen, with a newline as end.
    """
    kinds, k = _checked_kinds(kinds), checked_integer(k, "k", least=1)
    if not 0 <= tolerance < 1:
        raise ValueError(f"the tolerance must be at least 0 and below 1, not {tolerance!r}")
    listed = [w if isinstance(w, str) else tuple(w) for w in checked_list(words, "words")]
    if not any(listed):
        raise ValueError("there are no words to learn from")
    counts = Counter(listed)
    numbers, codes = _numbered(counts)
    alphabet = _ended(set(numbers) if alphabet is None else alphabet)
    index = {symbol: i for i, symbol in enumerate(inner_order(alphabet)[:-1])}
    if not numbers.keys() <= index.keys():
        for n, word in enumerate(listed):
            _indices(word, index, f"word {n}")
    indices = np.zeros(max(numbers.values()) + 1, np.int64)
    indices[list(numbers.values())] = [index[symbol] for symbol in numbers]
    sample = _sample(counts, indices.take(codes), len(index))
    projections = [Projection(kind) for kind in kinds if kind != "tier"]
    if "tier" in kinds:
        members = find_tier(sample) if tier is None else _indices(tier, index, "the tier")
        projections.append(Projection("tier", frozenset(members)))
    elif tier is not None:
        raise ValueError("a tier was given, but not the kind 'tier'")
    fit = ConstraintFit(sample, {p: contexts(sample, p, k) for p in projections})
    for _ in range(_ROUNDS):
        fit.grow()
        fit.revise()
    fit.drop_classes_that_do_not_pay()
    return Phonotactics(alphabet, fit, tolerance)


class Learner(Predictor):
    """A model that learns its grammar afresh each time the number of words heard has doubled."""

    kinds = Parameter[list[str]]()
    k = Parameter[int]()
    _STATE = "grammar", "_words"

    grammar: Phonotactics
    """The grammar in force."""

    def __init__(
        self,
        alphabet: AlphabetLike,
        kinds: str | Iterable[str] = tuple(CLASSES),
        k: int = LONGEST_FACTOR,
    ) -> None:
        super().__init__(_ended(alphabet))
        self.kinds, self.k = _checked_kinds(kinds), checked_integer(k, "k", least=1)
        self._reset()

    def _predict(self) -> Floats:
        return self.grammar.predict()

    def _update(self, index: int) -> None:
        self.grammar.learn_index(index)
        if index != self.alphabet.end_index:
            return
        self._words += 1
        if self._words.bit_count() == 1 and self._words <= self.seen:
            history = self._kept_history.read(0, self.seen + 1)
            pieces = np.split(history, np.flatnonzero(history == index) + 1)[:-1]
            words = [tuple(self.alphabet.decode(piece[:-1])) for piece in pieces]
            self.grammar = learn(words, self.kinds, self.k, alphabet=self.alphabet)

    def _reset(self) -> None:
        self._words = 0
        # From each symbol once: symbols are equally likely until a word is heard.
        self.grammar = learn([inner_order(self.alphabet)[:-1]], "local", 1, alphabet=self.alphabet)

    def _explain(self, k: int) -> list[Hypothesis]:
        return self.grammar.explain(k)


def _checked_kinds(kinds: str | Iterable[str]) -> list[str]:
    kinds = [kinds] if isinstance(kinds, str) else list(kinds)
    if not kinds or not set(kinds) <= CLASSES.keys():
        raise ValueError(f"the kinds of constraint are {', '.join(CLASSES)}, not {kinds}")
    return [kind for kind in CLASSES if kind in kinds]


def _ended(symbols: AlphabetLike) -> Alphabet:
    alphabet = Alphabet.of(symbols)
    if alphabet.open:
        raise ValueError("constraints are learned over a fixed alphabet, and this one is open")
    return Alphabet(alphabet, end="\n") if alphabet.end is None else alphabet


def _indices(symbols: Iterable[Symbol], index: dict[Symbol, int], place: str) -> tuple[int, ...]:
    try:
        return tuple(map(index.__getitem__, symbols))
    except KeyError as error:
        raise ValueError(f"{place} holds {error}, which is not a symbol of the words") from None


def _numbered(words: Collection[Sequence[Symbol]]) -> tuple[dict[Symbol, int], IntArray]:
    """A number for each symbol that occurs, and the numbers of all the words in a row."""
    if set(map(type, words)) == {str}:
        text = "".join(words).encode("utf-32-le", "surrogatepass")  # type: ignore[arg-type]
        codes = np.frombuffer(text, "<u4").astype(np.int64)
        return {chr(code): code for code in np.bincount(codes).nonzero()[0].tolist()}, codes
    numbers = {symbol: n for n, symbol in enumerate(set(chain.from_iterable(words)))}
    return numbers, np.fromiter(map(numbers.__getitem__, chain.from_iterable(words)), np.int64)


def _sample(counts: Counter[Any], letters: IntArray, size: int) -> Words:
    if size > MOST_SYMBOLS:
        raise ValueError(f"the words have {size:,} different symbols: the most is {MOST_SYMBOLS}")
    if (total := len(letters) + len(counts)) * (size + 1) > MOST_CELLS:
        raise ValueError(
            f"the different words come to {total:,} symbols: over an alphabet of "
            f"{size} the most is {MOST_CELLS // (size + 1):,}, so learn from a part of them"
        )
    lengths = np.fromiter(map(len, counts), np.int64)
    return Words(letters, lengths, np.fromiter(counts.values(), float), size + 1)
