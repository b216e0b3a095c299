"""Worden's word learner: a word is the generalisation of the examples that hold it.

First each word's core is found: the facts shared by one node of each meaning that it is heard
with. The cores show which words speak of which node, and so give each example a structure. Each
use of a word is then written as a construction, and its uses are generalised.
"""

import math
import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial, reduce
from itertools import islice, product
from operator import and_, or_
from typing import Any, NamedTuple

from upred.core.checks import checked_integer
from upred.language.words.features import FeatureStructure, Path, nested
from upred.language.words.lexicon import (
    Construction,
    Lexicon,
    Meaning,
    as_structure,
    as_words,
    slots,
)

type _Core = frozenset[tuple[str, str]]
"""Features with their atoms, all at one node."""

_PERMUTATIONS = 5  # one good start is enough, so this many survive a third of wrong meanings
_EXAMPLES_PER_PERMUTATION = 20
_MOST_ALIGNMENTS = 1 << 12  # an example with more ways to match words to nodes is passed over
_FEWEST_USES = 2  # a single use leaves nothing to generalise


class _Example(NamedTuple):
    words: tuple[str, ...]
    nodes: dict[Path, dict[str, Any]]  # the meaning's nested dicts, by path
    atoms: dict[Path, _Core]


class _Phrase(NamedTuple):
    """Some words of an example, the node that they speak of, and its features that they say."""

    start: int
    stop: int
    path: Path
    said: frozenset[str]


class _Use(NamedTuple):
    word: str
    before: list[_Phrase]
    after: list[_Phrase]
    phrase: _Phrase


def learn(examples: Iterable[tuple[str | Sequence[str], Meaning]], seed: int = 0) -> Lexicon:
    """The lexicon behind ⟨utterance, meaning⟩ pairs. A meaning is nested dicts with str atoms."""
    heard = [_example(number, example) for number, example in enumerate(examples)]
    cores = _cores(heard, random.Random(checked_integer(seed, "seed")))
    values = Counter(f for f, _ in {atom for core in cores.values() for atom in core})
    # Of the words for one node, the head is the one from the most open class.
    openness = {word: max(values[f] for f, _ in core) for word, core in cores.items()}
    features = sorted({f for example in heard for node in example.nodes.values() for f in node})
    grouped: defaultdict[Any, list[FeatureStructure]] = defaultdict(list)
    utterances = []
    for example in heard:
        uses = _parsed(example, cores, openness)
        for use in uses:
            depth = len(use.phrase.path)
            sides = (tuple(p.path[depth:] for p in side) for side in (use.before, use.after))
            grouped[use.word, *sides].append(_structure(use, example, features))
        utterances += [FeatureStructure(_said(use.phrase, features)) for use in uses[-1:]]
    constructions = [
        Construction(word, before, after, reduce(and_, structures))
        for (word, before, after), structures in sorted(grouped.items(), key=lambda g: -len(g[1]))
        if len(structures) >= _FEWEST_USES
    ]
    return Lexicon(constructions, reduce(and_, utterances or [FeatureStructure({})]))


def transmit(lexicon: Lexicon, meanings: Iterable[Meaning], n: int) -> Iterator[Lexicon]:
    """Generations of learners, each taught the next n meanings as the one before would say them.

    A speaker who has no way to say a meaning stays silent. It ends when the meanings run out.
    """
    meanings = iter(meanings)
    while len(scenes := list(islice(meanings, checked_integer(n, "n", least=1)))) == n:
        spoken = ((lexicon.produce(meaning), meaning) for meaning in scenes)
        lexicon = learn((sentence, meaning) for sentence, meaning in spoken if sentence)
        yield lexicon


def _example(number: int, example: tuple[str | Sequence[str], Meaning]) -> _Example:
    try:
        utterance, meaning = example
        words, facts = as_words(utterance), as_structure(meaning).facts()
    except ValueError as error:
        raise ValueError(f"example {number}: {error}") from None
    nodes = nested(facts)
    atoms = {
        path: frozenset(item for item in node.items() if isinstance(item[1], str))
        for path, node in nodes.items()
    }
    return _Example(words, nodes, atoms)


def _cores(examples: list[_Example], generator: random.Random) -> dict[str, _Core]:
    """For each word, the generalisation that says most about when the word is heard."""
    # Sets of examples are the bits of an int.
    with_word: defaultdict[str, int] = defaultdict(int)
    with_node: defaultdict[_Core, int] = defaultdict(int)
    for number, example in enumerate(examples):
        for word in example.words:
            with_word[word] |= 1 << number
        for atoms in example.atoms.values():
            with_node[atoms] |= 1 << number

    @cache
    def with_core(core: _Core) -> int:
        return reduce(or_, (numbers for atoms, numbers in with_node.items() if core <= atoms), 0)

    def score_for(word: str, core: _Core) -> tuple[float, int]:
        return _association(with_word[word], with_core(core), len(examples)), len(core)

    cores = {}
    for word in with_word:
        own, score = [e for e in examples if word in e.words], partial(score_for, word)
        best = max(_generalisations(own, generator, score), key=score)
        if best and score(best)[0] > math.log2(len(with_node) + 1):  # the bits to name a node
            cores[word] = best
    return cores


def _generalisations(
    examples: list[_Example], generator: random.Random, score: Any
) -> Iterator[_Core]:
    """From each node of a first example, generalise with each later one where that helps."""
    for _ in range(_PERMUTATIONS):
        first, *rest = generator.sample(examples, min(len(examples), _EXAMPLES_PER_PERMUTATION))
        for core in first.atoms.values():
            for example in rest:
                core = max([core, *(core & atoms for atoms in example.atoms.values())], key=score)
            yield core


def _association(word: int, core: int, total: int) -> float:
    """The bits saved in saying which examples hold a word, by knowing which hold a core."""
    both, words, cores = (word & core).bit_count(), word.bit_count(), core.bit_count()
    if both * total <= words * cores:
        return 0.0
    return (
        _choice_bits(words, total)
        - _choice_bits(both, cores)
        - _choice_bits(words - both, total - cores)
    )


def _choice_bits(chosen: int, total: int) -> float:
    return -sum(part * math.log2(part / total) for part in (chosen, total - chosen) if part)


def _parsed(example: _Example, cores: dict[str, _Core], openness: dict[str, int]) -> list[_Use]:
    """Each word's use, the outermost last, if one way to match words to nodes is the best."""
    if not example.words or not all(word in cores for word in example.words):
        return []
    own = [cores[word] for word in example.words]
    options = [[path for path, atoms in example.atoms.items() if core <= atoms] for core in own]
    if math.prod(map(len, options)) > _MOST_ALIGNMENTS:
        return []

    def explained(anchors: tuple[Path, ...]) -> int:
        return len({(path, atom) for path, core in zip(anchors, own, strict=True) for atom in core})

    ranked = sorted(filter(_is_projective, product(*options)), key=explained, reverse=True)
    if not ranked or any(explained(other) == explained(ranked[0]) for other in ranked[1:2]):
        return []
    uses: list[_Use] = []
    phrases = [
        _Phrase(at, at + 1, path, frozenset(feature for feature, _ in core))
        for at, (path, core) in enumerate(zip(ranked[0], own, strict=True))
    ]
    for path in sorted(dict.fromkeys(ranked[0]), key=len, reverse=True):
        inside = [phrase for phrase in phrases if _under(phrase.path, path)]
        uses += _built_outwards(inside, path, example.words, openness)
        phrases = sorted([*(p for p in phrases if p not in inside), uses[-1].phrase])
    return uses if len(phrases) == 1 else []


def _under(path: Path, node: Path) -> bool:
    return path[: len(node)] == node


def _is_projective(anchors: tuple[Path, ...]) -> bool:
    """Whether the words for each node, with those for the nodes below it, stand together."""
    for node in set(anchors):
        places = [at for at, path in enumerate(anchors) if _under(path, node)]
        if places[-1] - places[0] >= len(places):
            return False
    return True


def _built_outwards(
    parts: list[_Phrase], path: Path, words: Sequence[str], openness: dict[str, int]
) -> list[_Use]:
    """Join a node's words to the phrases for its parts: the head first, and then outwards.

    Each word takes what has been built so far, and the phrases for parts that stand beside it.
    """
    waiting = [part for part in parts if part.path == path]
    head = max(waiting, key=lambda word: (openness[words[word.start]], len(word.said)))
    uses: list[_Use] = []
    for word in sorted(
        waiting, key=lambda word: (word.start < head.start, abs(word.start - head.start))
    ):
        waiting.remove(word)
        at = first = last = parts.index(word)
        while first > 0 and parts[first - 1] not in waiting:
            first -= 1
        while last + 1 < len(parts) and parts[last + 1] not in waiting:
            last += 1
        joined = parts[first : last + 1]
        said = [part.said if part.path == path else {part.path[len(path)]} for part in joined]
        phrase = _Phrase(joined[0].start, joined[-1].stop, path, frozenset().union(*said))
        uses.append(_Use(words[word.start], parts[first:at], parts[at + 1 : last + 1], phrase))
        parts = [*parts[:first], phrase, *parts[last + 1 :]]
    return uses


def _said(phrase: _Phrase, features: list[str]) -> dict[str, str]:
    return {feature: "+" if feature in phrase.said else "-" for feature in features}


def _structure(use: _Use, example: _Example, features: list[str]) -> FeatureStructure:
    """One use of a word as a construction. Its phrases share the nodes of the one meaning."""
    names = ["phrase", *slots(len(use.before), len(use.after))]
    return FeatureStructure(
        {
            name: {"meaning": example.nodes[phrase.path], "said": _said(phrase, features)}
            for name, phrase in zip(names, [use.phrase, *use.before, *use.after], strict=True)
        }
    )
