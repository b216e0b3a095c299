"""A learned subregular grammar: an acceptor through its bans, and a model through its weights."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

import numpy as np

from upred.core.alphabet import Alphabet, Symbol, Symbols
from upred.core.hypotheses import Hypothesis
from upred.core.state import BuiltInModel
from upred.kernels.arrays import Floats
from upred.kernels.numerics import surprisal
from upred.language.subregular.factors import Factor, Projection
from upred.language.subregular.fitting import ConstraintFit, Term
from upred.language.subregular.tiers import find_harmony

CLASSES = {"local": "SL", "tier": "TSL", "piecewise": "SP"}
"""The kinds of constraint, with the names of their classes of languages."""

_MOST_STATES_KEPT = 100_000

type _Context = tuple[Projection, Factor]


class Constraint(NamedTuple):
    """A factor that words avoid. The edge of a word is the alphabet's `end`."""

    text: str
    kind: str
    factor: tuple[Symbol, ...]
    observed: int
    expected: float  # the count, were it not for this constraint
    weight: float  # what a violation multiplies a symbol's odds by
    saving: float  # in bits, after its own cost
    ban: bool


class Judgement(NamedTuple):
    """Whether a word is accepted, its bits, the bans that it breaks, and its unknown symbols."""

    accepted: bool
    bits: float
    bans: tuple[Constraint, ...] = ()
    unknown: tuple[Symbol, ...] = ()


class _Node(NamedTuple):
    """The contexts in force, and what they say about each next symbol."""

    contexts: frozenset[_Context]
    weights: Floats
    total: float  # of the weights other than the edge's
    bans: dict[int, list[Constraint]]
    moves: dict[int, frozenset[_Context]]  # filled in as they are needed


class _Automaton:
    """The constraints as a deterministic automaton, built as far as it is walked."""

    def __init__(self, base: Floats, terms: Iterable[tuple[Term, Constraint]]) -> None:
        self._base, self._edge = base, len(base) - 1
        self._rules: dict[_Context, list[tuple[int, Constraint]]] = {}
        for term, constraint in terms:
            for length in range(len(term.factor)):
                rules = self._rules.setdefault((term.projection, term.factor[:length]), [])
            rules.append((term.factor[-1], constraint))
        self._states: dict[frozenset[_Context], _Node] = {}
        self.start = self._state(frozenset(c for c in self._rules if c[1] in ((), (self._edge,))))

    def __deepcopy__(self, memo: object) -> Self:
        return self  # what it computes never changes

    def after(self, state: _Node, symbol: int) -> _Node:
        if symbol == self._edge:
            return self.start
        if symbol not in state.moves:
            state.moves[symbol] = self._moved(state.contexts, symbol)
        return self._states.get(state.moves[symbol]) or self._state(state.moves[symbol])

    def _moved(self, contexts: frozenset[_Context], symbol: int) -> frozenset[_Context]:
        moved = set()
        for projection, factor in contexts:
            seen = projection.sees(symbol, self._edge)
            if not seen or not factor or projection.kind == "piecewise":
                moved.add((projection, factor))
            if seen and (projection, (*factor, symbol)) in self._rules:
                moved.add((projection, (*factor, symbol)))
        return frozenset(moved)

    def _state(self, contexts: frozenset[_Context]) -> _Node:
        if len(self._states) > _MOST_STATES_KEPT:
            self._states.clear()
        weights: list[float] = self._base.tolist()
        bans: dict[int, list[Constraint]] = {}
        # Sorted, because a set's order, and so the rounding, would change from run to run.
        for symbol, constraint in (rule for c in sorted(contexts) for rule in self._rules[c]):
            weights[symbol] *= constraint.weight
            if constraint.ban:
                bans.setdefault(symbol, []).append(constraint)
        self._states[contexts] = _Node(contexts, np.array(weights), sum(weights[:-1]), bans, {})
        return self._states[contexts]


class Phonotactics(BuiltInModel):
    """Weighted constraints on words, as `learn` finds them. Feeding it does not change them.

    `accepts` rules out the words that break a ban. As a model it rules out nothing.
    """

    _STATE = ("_position",)
    _position: tuple[_Node, int]  # the state, and how many symbols into its word it is

    def __init__(self, alphabet: Alphabet, fit: ConstraintFit, tolerance: float) -> None:
        super().__init__(alphabet)
        self._symbols = symbols = inner_order(alphabet)
        self._inner = {symbol: index for index, symbol in enumerate(symbols[:-1])}
        self._order = [self._inner.get(symbol, len(self._inner)) for symbol in alphabet]
        terms = fit.terms()
        shown = [*map(str, symbols[:-1]), "⋈" if "#" in self._inner else "#"]
        self.constraints = [self._constraint(term, shown, tolerance) for term in terms]
        """The constraints, those that save most first."""
        self.bits = fit.bits()
        """The description length of the grammar and of the words that it was learned from."""
        tier = frozenset[int]().union(*{term.projection.tier for term in terms})
        self.tier = tuple(symbols[index] for index in sorted(tier))
        """The symbols on the tier, or none if no constraint needs one."""
        self.harmony = find_harmony(fit.sample, tier, symbols) if tier else None
        self._automaton = _Automaton(fit.base.weights, zip(terms, self.constraints, strict=True))
        self._power = fit.base.power
        self._reset()

    def __repr__(self) -> str:
        return (
            f"Phonotactics({class_name(self.constraints)}, {len(self.constraints):,} constraints)"
        )

    @property
    def bans(self) -> list[Constraint]:
        """The constraints that are categorical."""
        return [constraint for constraint in self.constraints if constraint.ban]

    def accepts(self, word: Symbols) -> bool:
        """Whether the word breaks no ban and has no unknown symbol."""
        return self.judge(word).accepted

    def judge(self, word: Symbols) -> Judgement:
        """The verdict on a whole word, with its reasons and its code length."""
        symbols = list(word)
        if unknown := [symbol for symbol in symbols if symbol not in self._inner]:
            return Judgement(False, np.inf, unknown=tuple(dict.fromkeys(unknown)))
        state, bits, bans = self._automaton.start, 0.0, []
        for depth, symbol in enumerate([*map(self._inner.__getitem__, symbols), len(self._inner)]):
            ending = self._ending(state, depth)
            weight = ending if depth == len(symbols) else state.weights.item(symbol)
            bits += surprisal(weight / (state.total + ending))
            bans += state.bans.get(symbol, [])
            state = self._automaton.after(state, symbol)
        return Judgement(not bans, bits, tuple(dict.fromkeys(bans)))

    def _ending(self, state: _Node, depth: int) -> float:
        return float(state.weights.item(-1) * (depth + 1.0) ** self._power)

    def _predict(self) -> Floats:
        state, depth = self._position
        weights = state.weights.copy()
        weights[-1] = self._ending(state, depth)
        prediction: Floats = weights[self._order] / (state.total + weights[-1])
        return prediction

    def _update(self, index: int) -> None:
        (state, depth), symbol = self._position, self._order[index]
        depth = depth + 1 if symbol < len(self._inner) else 0
        self._position = self._automaton.after(state, symbol), depth

    def _reset(self) -> None:
        self._position = self._automaton.start, 0

    def _explain(self, k: int) -> list[Hypothesis]:
        bans = ", ".join(ban.text for ban in self.bans) or "no bans"
        return [Hypothesis(f"{class_name(self.constraints)}: {bans}", self.bits, 1.0)]

    def _constraint(self, term: Term, shown: list[str], tolerance: float) -> Constraint:
        factor, kind = tuple([self._symbols[index] for index in term.factor]), term.projection.kind
        spelled = ("…" if kind == "piecewise" else " ").join([shown[i] for i in term.factor])
        text = f"*[{spelled}]" if kind == "tier" else f"*{spelled}"
        ban = bool(term.observed <= tolerance * term.expected)
        return Constraint(
            text, kind, factor, round(term.observed), term.expected, term.weight, term.saving, ban
        )


def inner_order(alphabet: Alphabet) -> list[Symbol]:
    """The symbols with the end last, where a `Words` has its edge."""
    return [*(symbol for symbol in alphabet if symbol != alphabet.end), alphabet.end]


def class_name(constraints: Sequence[Constraint]) -> str:
    """The classes and the k that these constraints need, such as `SL3 + TSL2`."""
    longest = {
        name: max((len(c.factor) for c in constraints if c.kind == kind), default=0)
        for kind, name in CLASSES.items()
    }
    return " + ".join(f"{name}{k}" for name, k in longest.items() if k) or "SL1"
