"""Worden's segmenter: find the common words by their statistics, and the rest by what is left."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise

from upred.language.words.sampler import LONGEST
from upred.language.words.segmentation import checked_utterances, cut

type _Sounds = tuple[str, ...]


def segment_in_two_phases[Utterance: Sequence[str]](
    utterances: Iterable[Utterance],
) -> list[list[Utterance]]:
    """The words of each utterance: the common words in it, and what lies between them."""
    listed = checked_utterances(utterances)
    sounds = [tuple(utterance) for utterance in listed]
    common = common_words(sounds)
    cuts = {utterance: _partition(utterance, common) for utterance in dict.fromkeys(sounds)}
    # Phase 2: what the common words leave is a word, unless it is made of other such leftovers.
    found = Counter(u[a:b] for u in sounds for a, b in pairwise(cuts[u]))
    parts = {word: _parts(word, found) for word in found if word not in common}
    ends = {
        u: [a + end for a, b in pairwise(own) for end in parts.get(u[a:b], [b - a])]
        for u, own in cuts.items()
    }
    return [cut(utterance, ends[tuple(utterance)]) for utterance in listed]


def common_words(utterances: list[_Sounds]) -> dict[_Sounds, int]:
    """Phase 1: the sequences that no split into two explains as coincidence, with their counts.

    The evidence against each split must exceed the bits that spell the sequence. A piece of a word
    passes that test too, so a word must also be free: no one sound is beside most of its uses.
    """
    counts = Counter(
        utterance[start:stop]
        for utterance in utterances
        for start in range(len(utterance))
        for stop in range(start + 1, min(start + LONGEST + 1, len(utterance)) + 1)
    )
    total = sum(map(len, utterances))
    spelling = math.log2(sum(len(sequence) == 1 for sequence in counts) + 1)
    most_extended: defaultdict[_Sounds, int] = defaultdict(int)
    for sequence, count in counts.items():
        for part in sequence[1:], sequence[:-1]:
            most_extended[part] = max(most_extended[part], count)

    def is_word(sequence: _Sounds, count: int) -> bool:
        if not 1 < len(sequence) <= LONGEST or 2 * most_extended[sequence] > count:
            return False
        splits = (counts[sequence[:i]] * counts[sequence[i:]] for i in range(1, len(sequence)))
        return _excess_bits(count, max(splits) / total) > spelling * len(sequence)

    free = {sequence: count for sequence, count in counts.items() if is_word(sequence, count)}
    return {word: count for word, count in free.items() if len(_parts(word, free)) == 1}


def _excess_bits(observed: int, expected: float) -> float:
    """The evidence that a Poisson count has a higher mean than expected."""
    if observed <= expected:
        return 0.0
    return observed * math.log2(observed / expected) - (observed - expected) / math.log(2)


def _parts(sequence: _Sounds, words: Mapping[_Sounds, int]) -> list[int]:
    """Where the parts end if the sequence is a run of shorter words, and else just its end."""
    ends: dict[int, list[int]] = {0: []}
    for stop in range(1, len(sequence) + 1):
        for start in range(max(stop - LONGEST, stop == len(sequence)), stop):
            if start in ends and sequence[start:stop] in words:
                ends.setdefault(stop, [*ends[start], stop])
    return ends.get(len(sequence), [len(sequence)])


def _partition(utterance: _Sounds, words: Mapping[_Sounds, int]) -> list[int]:
    """The cuts, with both ends, round the words that cover most sounds, and are the fewest."""
    best: list[tuple[int, int, tuple[int, ...]]] = [(0, 0, (0,))]  # sounds left over, words, cuts
    for stop in range(1, len(utterance) + 1):
        options = [(best[-1][0] + 1, *best[-1][1:])]
        for start in range(max(stop - LONGEST, 0), stop):
            if utterance[start:stop] in words:
                left, count, cuts = best[start]
                options.append((left, count + 1, (*cuts, start, stop)))
        best.append(min(options))
    return sorted({*best[-1][2], len(utterance)})
