"""Finding the words in utterances that have no spaces, by description length."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate, chain, cycle, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from upred.core.checks import checked_integer, checked_list
from upred.kernels.arrays import Floats
from upred.kernels.tables import Table
from upred.language.words import sampler
from upred.language.words.counts import ORDER, ROW
from upred.language.words.sampler import Speech

"""A str of sounds or letters, or a list of sounds. Its words are slices of it."""

LONGEST_UTTERANCE = 10_000

LEVELS = 4
"""Words and three levels of phrases. Of 2 to 5 levels, 4 codes child-directed speech best."""

PASSES = 12
"""By then a further pass shortens the code by about 0.1%."""

RUNS = 5
"""What fits in half a minute on 100,000 sounds."""

# Over a tiny vocabulary full spelling contexts make whole phrases cheap, and a run that starts with
# them never splits those. On natural text it is the better start. So runs alternate.
_FIRST_ORDERS = (1, ORDER)

_MOST_SOUNDS_OF_SPEECH = 100  # a larger inventory is a syllabary or logographic: it has no vowels
_SOUNDS_PER_CALL = 10_000  # under 0.1 s
# An event and its context, for each order of two spellings and for each level.
_ROWS_PER_SOUND = 2 * (2 * (ORDER + 1) + LEVELS + 1)


class Score(NamedTuple):
    """How many of the words found are true, how many of the true are found, and their F."""

    precision: float
    recall: float
    f: float


def token_score(
    found: Iterable[Iterable[Sequence[str]]], true: Iterable[Iterable[Sequence[str]]]
) -> Score:
    """Score a segmentation. A word is right if both its ends are, with no boundary between."""
    right = guessed = wanted = 0
    for number, sides in enumerate(zip(found, true, strict=True)):
        ours, theirs = ([0, *accumulate(map(len, words))] for words in sides)
        if ours[-1] != theirs[-1]:
            raise ValueError(f"utterance {number} has {ours[-1]} sounds, but truly {theirs[-1]}")
        right += len(set(pairwise(ours)) & set(pairwise(theirs)))
        guessed, wanted = guessed + len(ours) - 1, wanted + len(theirs) - 1
    return Score(right / (guessed or 1), right / (wanted or 1), 2 * right / (guessed + wanted or 1))


def find_vowels(utterances: Sequence[Sequence[str]]) -> list[str]:
    """The sounds that act as vowels: one side of the split that neighbours cross most often.

    The split is the signs of the lowest eigenvector of the graph of neighbours. The vowels are
    the side with fewer sounds, each counted by its share (the exponential of the entropy).
    """
    sounds = sorted(set(chain.from_iterable(utterances)))
    if len(sounds) > _MOST_SOUNDS_OF_SPEECH:
        return []
    index = {sound: i for i, sound in enumerate(sounds)}
    pairs = [(index[a], index[b]) for u in utterances for a, b in pairwise(u) if a != b]
    if not pairs:
        return []
    graph = np.zeros((len(sounds), len(sounds)))
    np.add.at(graph, tuple(np.transpose(pairs)), 1)
    graph += graph.T
    degrees = np.maximum(graph.sum(axis=0), 1)
    side = np.linalg.eigh(graph / np.sqrt(np.outer(degrees, degrees))).eigenvectors[:, 0] > 0
    vowels = min(side, ~side, key=lambda members: _entropy(degrees[members]))
    return [sound for sound, is_vowel in zip(sounds, vowels, strict=True) if is_vowel]


def _entropy(counts: NDArray[Any]) -> float:
    shares = counts / counts.sum()
    return float(-shares @ np.log2(shares))


def segment[Utterance: Sequence[str]](
    utterances: Iterable[Utterance],
    vowels: Iterable[str] | None = None,
    runs: int = RUNS,
    seed: int = 0,
    progress: Callable[[float], None] = lambda _: None,
) -> list[list[Utterance]]:
    """The words of each utterance: the cuts that most runs make in coding the whole briefly.

    Every word holds one of the `vowels`, which by default are found from the utterances; pass ""
    for no such rule. `progress` is called with 1 after each run.
    """
    utterances = checked_utterances(utterances)
    checked_integer(runs, "runs", least=1)
    speech = _speech([utterance for utterance in utterances if utterance], vowels)
    votes = np.zeros(len(speech.sounds))
    generators = np.random.default_rng(checked_integer(seed, "seed")).spawn(runs)
    for generator, first_order in zip(generators, cycle(_FIRST_ORDERS)):
        votes += _run(speech, generator, first_order)
        progress(1)
    is_end = np.split(votes > runs / 2, np.cumsum([len(u) for u in utterances]))
    return [cut(u, np.flatnonzero(own) + 1) for u, own in zip(utterances, is_end, strict=False)]


def checked_utterances[Utterance: Sequence[str]](
    utterances: Iterable[Utterance],
) -> list[Utterance]:
    """The utterances as a list, if none is too long."""
    listed = checked_list(utterances, "utterances")
    for number, utterance in enumerate(listed):
        if len(utterance) > LONGEST_UTTERANCE:
            raise ValueError(
                f"utterance {number} has {len(utterance):,} sounds: "
                f"the most is {LONGEST_UTTERANCE:,}"
            )
    return listed


def cut(utterance: Any, ends: Iterable[int]) -> list[Any]:
    """The slices of the utterance that end at these positions."""
    return [utterance[start:stop] for start, stop in pairwise([0, *ends])]


def _speech(utterances: Sequence[Sequence[str]], vowels: Iterable[str] | None) -> Speech:
    index: dict[str, int] = {}
    sounds = [index.setdefault(sound, len(index)) for sound in chain.from_iterable(utterances)]
    vowels = set(find_vowels(utterances) if vowels is None else vowels)
    if vowels and vowels.isdisjoint(index):
        raise ValueError(f"none of the vowels {sorted(vowels)} occurs in the utterances")
    return Speech(
        sounds=np.array(sounds, np.int64),
        offsets=np.cumsum([0, *map(len, utterances)]),
        is_vowel=np.array([sound in vowels or not vowels for sound in index], bool),
    )


def _run(speech: Speech, generator: np.random.Generator, first_order: int) -> Floats:
    """How often each sound ends a word, over the later passes of one run from an empty lexicon."""
    counts, chart, votes = (
        Table(ROW),
        sampler.new_chart(speech, LEVELS),
        np.zeros(len(speech.sounds)),
    )
    lengths = np.diff(speech.offsets)
    for number in range(PASSES):
        chart.order[0] = ORDER if number else first_order
        generator.random(out=chart.uniforms)
        for chosen in _batches(counts, generator.permutation(len(lengths)), lengths):
            sampler.recut_utterances(counts.rows, chart, chosen)
        generator.random(out=chart.uniforms)
        phrases = generator.permutation(np.flatnonzero(counts.data["level"]))
        for chosen in _batches(counts, phrases, counts.data["length"]):
            sampler.recut_phrases(counts.rows, chart, chosen)
        if number >= PASSES // 2:
            sampler.mark_words(counts.rows, chart)
            votes += chart.ends[0]
    return votes / (PASSES - PASSES // 2)


def _batches(
    counts: Table, order: NDArray[np.int64], lengths: NDArray[Any]
) -> Iterator[NDArray[np.int64]]:
    """The order in pieces short enough for Ctrl-C, each with room made for all that it may add."""
    for chosen in np.array_split(order, lengths[order].sum() // _SOUNDS_PER_CALL + 1):
        counts.reserve(_ROWS_PER_SOUND * int(lengths[chosen].sum() + 1), 0)
        yield chosen
