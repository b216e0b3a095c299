"""Finite and regular languages, each with a distribution over its sentences."""

import math
import random
import re
from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import cache, cached_property
from itertools import combinations, count
from typing import Self

import numpy as np

from upred.core.alphabet import Alphabet
from upred.core.hypotheses import Hypothesis
from upred.language.gold.patterns import ENTRY, EXIT, Nondeterministic
from upred.sources.base import TabledSource

type Moves = list[dict[str, int]]
"""An automaton that starts in state 0. An accepting state moves back there on `END`."""

END = "\n"
MOST_STATES = 2_000

_DEAD = -1  # the state after a prefix that no sentence has


class Language:
    """The sentences that match a pattern such as `a(ba)*|c`. Equal languages compare equal.

    It is also a distribution: at each step, every letter that can lead to a sentence is equally
    likely, and so is stopping where that makes one.
    """

    def __init__(self, pattern: str) -> None:
        if END in pattern:
            raise ValueError(f"the pattern {pattern!r} holds a newline, which ends a sentence")
        self.name = pattern or "()"
        self.moves = _minimal(_determinised(Nondeterministic(pattern)))

    @classmethod
    def finite(cls, sentences: Iterable[str]) -> Self:
        """The language of just these sentences."""
        listed = sorted(set(sentences), key=lambda sentence: (len(sentence), sentence))
        if not listed or isinstance(sentences, str):
            raise ValueError("a finite language needs a list of at least one sentence")
        if any(END in sentence for sentence in listed):
            raise ValueError("a sentence cannot hold a newline, which ends it")
        start = frozenset(sentence + END for sentence in listed)

        def step(endings: frozenset[str]) -> dict[str, frozenset[str]]:
            firsts = {ending[0] for ending in endings}
            return {
                a: start if a == END else frozenset(e[1:] for e in endings if e[0] == a)
                for a in firsts
            }

        language = cls.explored(start, step)  # minimal, as a state is what may follow it
        shown = listed if len(listed) <= 4 else [*listed[:2], "…", listed[-1]]
        language.name = "{" + ", ".join(sentence or "()" for sentence in shown) + "}"
        return language

    @classmethod
    def explored[State: Hashable](
        cls, start: State, step: Callable[[State], dict[str, State]]
    ) -> Self:
        """The language, as yet unnamed, of the minimal automaton whose moves `step` gives."""
        language = object.__new__(cls)
        language.name, language.moves = "", _explored(start, step)[1]
        return language

    def __repr__(self) -> str:
        return self.name

    def __deepcopy__(self, memo: object) -> Self:
        return self  # it never changes

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Language) and self.moves == other.moves

    def __hash__(self) -> int:
        return hash(tuple(tuple(row.items()) for row in self.moves))

    def __le__(self, other: Language) -> bool:
        return self.witness(other) is None

    def __lt__(self, other: Language) -> bool:
        return self != other and self <= other

    def __contains__(self, sentence: str) -> bool:
        return self.bits(sentence) < math.inf

    def __iter__(self) -> Iterator[str]:
        """The sentences, shortest first and then in alphabetical order."""
        ready = [{state for state, row in enumerate(self.moves) if END in row}]
        for length in count():  # ready[n]: the states from which n letters make a sentence
            stack = [("", 0)] if 0 in ready[length] else []
            while stack:
                prefix, state = stack.pop()
                if len(prefix) == length:
                    yield prefix
                    continue
                onward = ready[length - len(prefix) - 1]
                stack += [(prefix + a, to) for a, to in self._steps(state)[::-1] if to in onward]
            states = range(len(self.moves))
            ready.append({s for s in states if any(to in ready[-1] for _, to in self._steps(s))})
            if not ready[-1]:
                return

    @cached_property
    def letters(self) -> str:
        """The letters that its sentences use, in order."""
        return "".join(sorted({letter for row in self.moves for letter in row} - {END}))

    @cached_property
    def is_finite(self) -> bool:
        """Whether its automaton has no path as long as it has states."""
        reached = {0}
        for _ in self.moves:
            reached = {to for state in reached for _, to in self._steps(state)}
        return not reached

    @cached_property
    def locality(self) -> int | None:
        """The least k for which it is strictly k-local, or None if there is none.

        That is suffix substitution closure: any k − 1 letters lead to one state, from wherever.
        """
        apart, k = set(combinations(range(len(self.moves)), 2)), 1
        while apart:
            onward = {
                (min(to, other), max(to, other))
                for first, second in apart
                for letter, to in self._steps(first)
                if (other := self.moves[second].get(letter, to)) != to
            }
            if onward == apart:
                return None
            apart, k = onward, k + 1
        return k

    def bits(self, sentence: str) -> float:
        """−log2 of the sentence's probability, which is infinite outside the language."""
        state, bits = 0, 0.0
        for letter in sentence + END:
            if letter not in self.moves[state]:
                return math.inf
            bits += math.log2(len(self.moves[state]))
            state = self.moves[state][letter]
        return math.inf if END in sentence else bits

    def witness(self, other: Language) -> str | None:
        """The first sentence of this language that is not in the other, if there is one."""
        moves, accepted = self._product(other)
        prefixes = {0: ""}
        for state, row in enumerate(moves):
            if END in row and not accepted[state]:
                return prefixes[state]
            for letter, to in row.items():
                prefixes.setdefault(to, prefixes[state] + letter)
        return None

    def overlap(self, other: Language) -> float:
        """The probability that a sentence of this language is in the other too."""
        moves, accepted = self._product(other)
        system, ending = np.eye(len(moves)), np.zeros(len(moves))
        for state, row in enumerate(moves):
            ending[state] = (END in row and accepted[state]) / len(row)
            for letter in row.keys() - {END}:
                system[state, row[letter]] -= 1 / len(row)
        return float(np.linalg.solve(system, ending)[0])

    def text(self, seed: int = 0) -> Iterator[str]:
        """An endless random text: sentences drawn independently from the distribution."""
        generator, state, sentence = random.Random(seed), 0, ""
        while True:
            letter, state = generator.choice(list(self.moves[state].items()))
            if letter == END:
                yield sentence
            sentence = "" if letter == END else sentence + letter

    def informant(self, letters: str) -> Iterator[tuple[str, bool]]:
        """Every string over the letters in order, each with whether it is a sentence."""
        return ((string, string in self) for string in strings(letters))

    def source(self, letters: str = "") -> LanguageSource:
        """The random text as a `Model`, over its own letters and these."""
        return LanguageSource(self, "".join(sorted({*self.letters, *letters})))

    def _steps(self, state: int) -> list[tuple[str, int]]:
        return [(letter, to) for letter, to in self.moves[state].items() if letter != END]

    def _product(self, other: Language) -> tuple[Moves, list[bool]]:
        """This automaton's moves over pairs of states, and whether the other accepts at each."""
        rows = [*other.moves, {}]

        def step(pair: tuple[int, int]) -> dict[str, tuple[int, int]]:
            ours, theirs = self.moves[pair[0]].items(), rows[pair[1]]
            return {a: (0, 0) if a == END else (to, theirs.get(a, _DEAD)) for a, to in ours}

        pairs, moves = _explored((0, 0), step)
        return moves, [END in rows[theirs] for _, theirs in pairs]


class LanguageSource(TabledSource[int]):
    """A random text of a language, letter by letter, with a newline after each sentence."""

    def __init__(self, language: Language, letters: str) -> None:
        allowed = np.array([[a in row for a in letters + END] for row in language.moves])
        laws = allowed / allowed.sum(axis=1, keepdims=True)
        super().__init__(language.name, Alphabet(letters, end=END), 0, laws)
        self._moves = [[row.get(a, 0) for a in letters + END] for row in language.moves]

    def __repr__(self) -> str:
        return f"LanguageSource({self._name})"

    def _law(self, state: int) -> int:
        return state

    def _next(self, state: int, index: int) -> int:
        return self._moves[state][index]

    _recover = _next

    def _explain(self, k: int) -> list[Hypothesis]:
        return [Hypothesis(self._name, 0.0, 1.0)]


def strings(letters: str) -> Language:
    """The language of all strings over these letters."""
    return Language(f"({'|'.join(map(re.escape, letters))})*")


def _explored[State: Hashable](
    start: State, step: Callable[[State], dict[str, State]]
) -> tuple[list[State], Moves]:
    """The states that can be reached, breadth first in alphabetical order, and their moves."""
    states, numbers, moves = [start], {start: 0}, []
    for state in states:
        row = dict(sorted(step(state).items()))
        for to in row.values():
            if numbers.setdefault(to, len(states)) == len(states):
                states.append(to)
        if len(states) > MOST_STATES:
            raise ValueError(f"the languages need an automaton of over {MOST_STATES:,} states")
        moves.append({letter: numbers[to] for letter, to in row.items()})
    return states, moves


def _determinised(automaton: Nondeterministic) -> Moves:
    """The subset construction."""
    following = cache(automaton.following)

    def step(states: frozenset[int]) -> dict[str, frozenset[int]]:
        reached = set().union(*map(following, states))
        row: dict[str, set[int]] = {END: {ENTRY}} if EXIT in reached else {}
        for state in reached - {EXIT}:
            row.setdefault(automaton.letters[state], set()).add(state + 1)
        return {letter: frozenset(targets) for letter, targets in row.items()}

    return _explored(frozenset({ENTRY}), step)[1]


def _minimal(moves: Moves) -> Moves:
    """The canonical automaton of the same language, by Moore's refinement."""
    blocks, refined = list[int](), [0] * len(moves)
    while refined != blocks:
        blocks, first = refined, dict[Hashable, int]()
        refined = [
            first.setdefault(tuple((a, blocks[to]) for a, to in row.items()), state)
            for state, row in enumerate(moves)
        ]
    return _explored(0, lambda state: {a: blocks[to] for a, to in moves[state].items()})[1]
