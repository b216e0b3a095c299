"""Words as constructions, and understanding and producing sentences by unifying them.

A phrase is a feature structure with a `meaning`, and with `said`, which marks the features of that
meaning that it has put into words. A construction has such a `phrase` for its result, and one for
each neighbour that it takes: `-1` just before the word, `+1` just after, and so on.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, reduce
from itertools import product
from operator import and_
from typing import Any, NamedTuple

from upred.language.words.features import FeatureStructure, Path, nested

type Meaning = FeatureStructure | Mapping[str, Any]

LONGEST_SENTENCE = 30

type _Words = tuple[str, ...]


class Construction(NamedTuple):
    """One use of a word. Its neighbours, in order, mean what is at these paths of its meaning."""

    word: str
    before: tuple[Path, ...]
    after: tuple[Path, ...]
    structure: FeatureStructure

    def apply(self, neighbours: Iterable[FeatureStructure]) -> FeatureStructure | None:
        """The phrase that the word makes with its neighbours, or None if they do not unify."""
        structure = self.structure
        for slot, phrase in zip(slots(len(self.before), len(self.after)), neighbours, strict=True):
            if (unified := structure.unify(phrase, at=(slot,))) is None:
                return None
            structure = unified
        return structure["phrase"]


def slots(before: int, after: int) -> list[str]:
    """The features under which a construction holds its neighbours, in the order of speech."""
    return [f"{place:+}" for place in range(-before, after + 1) if place]


def as_structure(meaning: Meaning) -> FeatureStructure:
    """The facts of a meaning, as a feature structure."""
    return (meaning if isinstance(meaning, FeatureStructure) else FeatureStructure(meaning)).bare()


def as_words(sentence: str | Sequence[str]) -> _Words:
    """The words of a sentence, which is a list of them or a str with spaces."""
    words = tuple(sentence.split() if isinstance(sentence, str) else sentence)
    if len(words) > LONGEST_SENTENCE:
        raise ValueError(f"a sentence has at most {LONGEST_SENTENCE} words, not {len(words)}")
    return words


class Lexicon:
    """The constructions of a language, and what all its whole utterances have in common."""

    def __init__(self, constructions: Iterable[Construction], utterance: FeatureStructure) -> None:
        self.constructions: dict[str, list[Construction]] = {}
        """Each word's constructions, the most used first."""
        for construction in constructions:
            self.constructions.setdefault(construction.word, []).append(construction)
        self._utterance = utterance
        self._facts = [
            (construction, construction.structure["phrase", "meaning"].facts())
            for uses in self.constructions.values()
            for construction in uses
        ]

    def __repr__(self) -> str:
        return f"Lexicon({len(self.constructions):,} words)"

    def meaning(self, word: str) -> FeatureStructure | None:
        """What the word means in all its uses, with what it asks of its neighbours' meanings."""
        meanings = [c.structure["phrase", "meaning"] for c in self.constructions.get(word, [])]
        return reduce(and_, meanings).bare() if meanings else None

    def understand(self, sentence: str | Sequence[str]) -> list[FeatureStructure]:
        """Every meaning that the sentence can have: none if its words do not unify."""
        words = as_words(sentence)

        @cache
        def phrases(start: int, stop: int) -> list[FeatureStructure]:
            found = (
                use.apply(left + right)
                for at in range(start, stop)
                for use in self.constructions.get(words[at], [])
                for left in runs(start, at, len(use.before))
                for right in runs(at + 1, stop, len(use.after))
            )
            return list(dict.fromkeys(filter(None, found)))

        def runs(start: int, stop: int, count: int) -> Iterator[tuple[FeatureStructure, ...]]:
            """Each way to read the words between two places as that many phrases."""
            if not count:
                yield from [()] if start == stop else []
                return
            for cut in range(start + 1, stop + 1):
                for rest in runs(cut, stop, count - 1):
                    yield from ((phrase, *rest) for phrase in phrases(start, cut))

        whole = filter(self._is_utterance, phrases(0, len(words)))
        return list(dict.fromkeys(phrase["meaning"].bare() for phrase in whole))

    def produce(self, meaning: Meaning) -> str | None:
        """The shortest sentence that has just this meaning, or None if there is none."""
        facts = as_structure(meaning).facts()
        said: dict[Path, dict[FeatureStructure, _Words]] = {}
        for path in sorted(nested(facts), key=len, reverse=True):
            said[path] = self._phrases_for(path, facts, said)
        sentences = [
            words
            for phrase, words in said[()].items()
            if self._is_utterance(phrase) and phrase["meaning"].facts() == facts
        ]
        shortest = min(sentences, key=len, default=())
        return " ".join(shortest) or None

    def _is_utterance(self, phrase: FeatureStructure) -> bool:
        return phrase["said"] | self._utterance is not None

    def _phrases_for(
        self, path: Path, facts: dict[Path, str], said: dict[Path, dict[FeatureStructure, _Words]]
    ) -> dict[FeatureStructure, _Words]:
        """The phrases that are true of one node of a meaning, given those for the nodes below."""
        uses = [
            use
            for use, own in self._facts
            if all(facts.get(path + below) == atom for below, atom in own.items())
        ]
        found: dict[FeatureStructure, _Words] = {}
        choices, tried, size = said | {path: found}, set(), -1
        while size < len(found):  # a modifier takes a phrase that was found for this same node
            size = len(found)
            for number, use in enumerate(uses):
                options = [list(choices.get(path + p, {}).items()) for p in use.before + use.after]
                for neighbours in product(*options):
                    parts = [words for _, words in neighbours]
                    parts.insert(len(use.before), (use.word,))
                    if (number, *parts) not in tried:
                        tried.add((number, *parts))
                        if phrase := use.apply(phrase for phrase, _ in neighbours):
                            found.setdefault(phrase, sum(parts, ()))
        return found
