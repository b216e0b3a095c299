"""A probabilistic context-free grammar as a model of a stream of sentences."""

import copy
import math
import os
from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import compress, islice
from typing import Any, Self

import numpy as np

from upred.core.alphabet import Alphabet, Symbol, Symbols
from upred.core.checks import checked_amount, checked_integer, checked_list
from upred.core.hypotheses import Hypothesis
from upred.core.state import BuiltInModel
from upred.files import PathLike
from upred.kernels.arrays import Floats, Indices, Offsets
from upred.language.grammar import rules
from upred.language.grammar.coding import PROBABILITY_BITS, description_bits
from upred.language.grammar.compiled import Compiled
from upred.language.grammar.earley import NEGLIGIBLE
from upred.language.grammar.parser import Parser, Sentences
from upred.language.grammar.sampling import derivations
from upred.language.grammar.text import NamedRules, read_rules, write_rules
from upred.language.grammar.viterbi import Viterbi
from upred.readers import Input
from upred.readers.trees import Tree

type Sentence = tuple[Symbol, ...] | str
type CorpusLike = Iterable[Symbols] | Mapping[Any, float]
"""Sentences, or a mapping from each sentence to how often it occurs."""

_CONVERGED = 1e-9  # EM stops when an iteration saves less than this share of the bits
_SHOWN_WORDS = 30
_LIMIT = "the parser's limit, 10^290 times less likely than the sentence so far"


class Grammar(BuiltInModel):
    """Predicts each word of a stream of independent sentences, each closed by `alphabet.end`.

    Make one with `from_string` or `from_file`. Feeding it moves it along the sentence and never
    changes its probabilities; `fit` does that. An impossible word costs inf and is passed over.
    """

    _block_size = 1024
    _STATE = ("_parser",)

    def __init__(self, named: NamedRules, end: Symbol | None = None) -> None:
        if end in named.words:
            raise ValueError(f"the end {end!r} is also a word of the grammar: choose another")
        super().__init__(Alphabet(named.words, end=_unused_end(named) if end is None else end))
        self.named = named
        self._parser = self._parser_for(named.probabilities)

    @classmethod
    def from_string(cls, text: str, end: Symbol | None = None) -> Self:
        """The grammar written in NLTK's format, with or without probabilities.

        `end` closes a sentence. By default it is "#", repeated until it is not a word.
        """
        return cls(read_rules(text), end)

    @classmethod
    def from_file(cls, path: PathLike, end: Symbol | None = None) -> Self:
        """`from_string` on a UTF-8 file."""
        lines = [line for batch in Input(os.fspath(path)).lines() for line in batch.texts]
        try:
            return cls.from_string("\n".join(lines), end)
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from None

    def __repr__(self) -> str:
        return f"Grammar({len(self.named.probabilities):,} rules on {self.alphabet!r})"

    def __str__(self) -> str:
        """The grammar in the format that `from_string` reads."""
        return write_rules(self.named)

    def description_length(
        self, code: str = "geometric", probability_bits: float = PROBABILITY_BITS
    ) -> float:
        """The bits that write the grammar down, given its words, under one of `CODES`."""
        probabilities, _, words = self.named
        return description_bits(probabilities, len(words), code, probability_bits)

    def score_sentences(self, sentences: Iterable[Symbols], strict: bool = True) -> Floats:
        """The bits of each sentence with its end, all from the present state, which is kept.

        A sentence that the grammar cannot parse raises ValueError, with the word at which it
        fails. If not `strict`, it costs inf.
        """
        listed = _listed(sentences)
        words = frozenset(self.alphabet)
        known = np.array([words.issuperset(s) or self._is_unsplit(s) for s in listed], bool)
        bits = np.full(len(listed), math.inf)
        bits[known] = super().score_sentences(compress(listed, known.tolist()))
        if strict and np.isinf(bits).any():
            number = int(bits.argmax())
            raise ValueError(f"sentence {number}: {self.failure(listed[number])}")
        return bits

    def parse_sentences(self, sentences: Iterable[Symbols]) -> list[Tree]:
        """The likeliest tree of each sentence. One that has none raises ValueError."""
        listed, parser = _listed(sentences), Viterbi(self.named)
        trees = [parser.parse(sentence) for sentence in listed]
        if None in trees:
            self.restarted().score_sentences(listed)  # which says where the first one fails
        return [tree for tree in trees if tree]

    def parse(self, sentence: Symbols) -> Tree:
        """The likeliest tree of a sentence. If it has none, ValueError says where it fails."""
        return self.parse_sentences([sentence])[0]

    def failure(self, sentence: Symbols) -> str | None:
        """Where and why the grammar cannot parse the sentence, or None if it can."""
        words, parser = list(sentence), copy.copy(self._parser)
        for position, word in enumerate([*words, self.alphabet.end]):
            if cause := self._obstacle(parser, word):
                place = f"word {position + 1}, {word!r}" if position < len(words) else "its end"
                return f"{_shown(words)} fails at {place}: {cause}{self._start_advice()}"
            parser.feed(self.alphabet.encode([word]), np.empty(1))
        return None

    def check(self, sentences: Iterable[Symbols]) -> None:
        """Raise ValueError if some sentences cannot be parsed, with the first and their number."""
        listed = _listed(sentences)
        failed = np.flatnonzero(np.isinf(self.score_sentences(listed, strict=False)))
        if len(failed):
            others = f" (and {len(failed) - 1:,} more sentences fail)" * (len(failed) > 1)
            raise ValueError(f"{self.failure(listed[failed[0]])}{others}")

    def restarted(self) -> Self:
        """A copy that stands at the start of a sentence."""
        grammar = copy.copy(self)
        grammar.reset()
        return grammar

    def sample_sentences(self, count: int, seed: int = 0) -> list[tuple[Symbol, ...]]:
        """Independent random sentences, without their ends. The model is unchanged."""
        drawn = derivations(self.named.probabilities, checked_integer(seed, "seed"))
        word = self.named.words.__getitem__
        return [tuple(map(word, s)) for s in islice(drawn, checked_integer(count, "count"))]

    def fit(self, corpus: CorpusLike, iterations: int = 100, smoothing: float = 0.0) -> Self:
        """A new grammar with these rules, and probabilities fitted by inside-outside EM.

        EM starts from the present probabilities. `smoothing` is added to every rule's count.
        """
        checked_amount(smoothing, "smoothing")
        counts = count_sentences(corpus)
        self.restarted().check(counts)
        sentences = Sentences(*self.alphabet.encode_sentences(counts), np.array([*counts.values()]))
        probabilities, before = self.named.probabilities, math.inf
        for _ in range(checked_integer(iterations, "iterations", least=1)):
            uses, bits = self._parser_for(probabilities).count(sentences)
            if abs(before - bits) <= _CONVERGED * bits:
                break
            probabilities, before = _reestimated(probabilities, uses, smoothing), bits
        return type(self)(self.named._replace(probabilities=probabilities), self.alphabet.end)

    def _parser_for(self, probabilities: rules.Weights) -> Parser:
        size = len(self.alphabet)
        return Parser(Compiled(rules.reachable(probabilities), size, size - 1))

    def _is_unsplit(self, sentence: Symbols) -> bool:
        """Whether this is a str where a list of words belongs, which the alphabet will refuse."""
        return isinstance(sentence, str) and any(len(word) > 1 for word in self.named.words)

    def _obstacle(self, parser: Parser, word: Symbol) -> str | None:
        """Why this word cannot come next, or None if it can."""
        if word not in self.alphabet:
            return "the grammar has no such word" + " (split the string into words)" * (word == " ")
        prediction = parser.predict()
        probability = prediction[self.alphabet.index(word)]
        if probability > NEGLIGIBLE:
            return None
        if probability > 0:
            return f"the grammar allows it, but it is past {_LIMIT}"
        if parser.has_dropped:
            return f"an analysis that may allow it was dropped at {_LIMIT}"
        likeliest = np.argsort(-prediction, kind="stable")[: np.count_nonzero(prediction)]
        options = [self.alphabet.symbols[index] for index in likeliest[:5]]
        shown = ["the end" if word == self.alphabet.end else repr(word) for word in options]
        return f"the grammar expects {' or '.join(shown)}{' or others' * (len(likeliest) > 5)}"

    def _start_advice(self) -> str:
        """What to do if the start may be the wrong one, since it leaves some rules unused."""
        probabilities, names, _ = self.named
        reached = {left for left, _ in rules.reachable(dict.fromkeys(probabilities, 1.0))}
        if not (unreached := set(range(len(names))) - reached):
            return ""
        used = {symbol for left, right in probabilities for symbol in right if symbol != left}
        top = names[min(unreached - used or unreached)]
        return (
            f". The start is {names[rules.START]}, and {top} cannot be reached from it: "
            f"to start there, add the line '%start {top}'"
        )

    def _predict(self) -> Floats:
        return self._parser.predict()

    def _feed(self, indices: Indices, costs: Floats, predictions: Floats | None) -> None:
        self._parser.feed(indices, costs, predictions)

    def score_indices(self, indices: Indices, offsets: Offsets) -> Floats:
        whole = (
            np.diff(offsets).all() and (indices[offsets[1:] - 1] == len(self.alphabet) - 1).all()
        )
        if len(self._parser.words) or not whole:
            return super().score_indices(indices, offsets)
        with self.trial():  # each end restarts the parser, so one pass scores them all
            return self._parser.score(Sentences(indices, offsets, np.empty(0)))

    def draw_indices(self, uniforms: Floats) -> Indices:
        with self.trial():
            return self._parser.draw(uniforms)

    def _reset(self) -> None:
        self._parser = Parser(self._parser.grammar)

    def _explain(self, k: int) -> list[Hypothesis]:
        return [Hypothesis(str(self).replace("\n", "; "), self.description_length(), 1.0)]


def count_sentences(corpus: CorpusLike) -> dict[Sentence, float]:
    """How often each sentence occurs, in order of first occurrence."""
    sentences = _listed(corpus)
    repeats = corpus.values() if isinstance(corpus, Mapping) else [1] * len(sentences)
    counts: dict[Sentence, float] = defaultdict(float)
    for sentence, count in zip(sentences, repeats, strict=True):
        if not 0 <= count < math.inf:
            raise ValueError(f"the count of {sentence!r} must be a number ≥ 0, not {count!r}")
        counts[sentence] += float(count)
    if not any(counts.values()):
        raise ValueError("the corpus holds no sentences")
    return {sentence: count for sentence, count in counts.items() if count}


def _listed(sentences: Iterable[Symbols]) -> list[Sentence]:
    return [s if isinstance(s, str) else tuple(s) for s in checked_list(sentences, "sentences")]


def _reestimated(old: rules.Weights, uses: rules.Weights, smoothing: float) -> rules.Weights:
    """EM's M step. A nonterminal that the corpus never uses keeps its probabilities."""
    counts = {rule: uses.get(rule, 0.0) + smoothing for rule in old}
    used = rules.totals(counts)
    weights = {rule: counts[rule] if used[rule[0]] else old[rule] for rule in old}
    return dict.fromkeys(old, 0.0) | rules.proper(weights)


def _unused_end(named: NamedRules) -> str:
    end = "#"
    while end in named.words:
        end += "#"
    return end


def _shown(words: list[Symbol]) -> str:
    return repr(" ".join(map(str, words[:_SHOWN_WORDS])) + " …" * (len(words) > _SHOWN_WORDS))
