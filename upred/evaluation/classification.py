"""`upred.classify` and `upred.distances`: strings are alike if one shortens the other's code."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from itertools import chain

import numpy as np

from upred.core.alphabet import Alphabet, Symbols
from upred.core.model import Model
from upred.evaluation.conditional import Strings, conditional
from upred.evaluation.scoring import ProgressBar, no_progress
from upred.kernels.arrays import Floats
from upred.predictors.backoff import Backoff
from upred.predictors.context_mixer import ContextMixer
from upred.predictors.context_tree import CTW
from upred.predictors.names import ModelLike
from upred.readers.corpus import Corpus

_BYTES = 256  # more symbols are words
# On a fifth of Reuters R8's training stories, depth 4 labels within a point of ContextMixer in a
# third of the time. A smaller alphabet gets as many bits of context.
_LEAST_DEPTH, _CONTEXT_BITS = 4, 20
_BATCH = 32  # items between two steps of a progress bar


@dataclass(frozen=True, eq=False)
class Classification:
    """The label of each item, and the code lengths that chose it."""

    labels: list[Hashable]
    bits: Floats
    """By item and label: the item's code length given the label's examples."""
    classes: list[Hashable]
    """The label of each column of `bits`, in the order of the examples."""
    tied: list[int]
    """The positions of the items on which the best labels tie."""
    in_training: list[int]
    """The positions of the items that are also among the examples."""

    def __repr__(self) -> str:
        more = ", …" * (len(self.labels) > 10)
        return f"Classification(labels=[{', '.join(map(repr, self.labels[:10]))}{more}])"


def classify(
    items: Iterable[Symbols],
    examples: Mapping[Hashable, Iterable[Symbols]],
    model: ModelLike | None = None,
    *,
    progress: ProgressBar = no_progress,
) -> Classification:
    """Give each item the label whose examples make its code shortest.

    `examples` maps each label to a list of sequences. A tie goes to the label with most examples,
    and then to the first. `model` is as in `predict`, but by default a shallow `CTW`, or on words
    `Backoff`. A backend, such as "zstd", compresses each item whole.
    """
    if not isinstance(examples, Mapping) or len(examples) < 2:
        raise ValueError("classifying needs the examples of at least two labels")
    strings = _strings(items, "the items")
    histories = [_strings(own, f"the examples of {label!r}") for label, own in examples.items()]
    for label, history in zip(examples, histories, strict=True):
        if not any(history):
            raise ValueError(f"the label {label!r} has no examples")
    given = conditional(_classifier if model is None else model, [*chain(*histories), *strings])
    bits = np.empty((len(strings), len(histories)))
    with progress("classifying", bits.size) as advance:
        for column, history in zip(bits.T, histories, strict=True):
            code_lengths = given(history)
            for start in range(0, len(strings), _BATCH):
                batch = strings[start : start + _BATCH]
                column[start : start + _BATCH] = code_lengths(batch)
                advance(len(batch))
    best, classes = bits == bits.min(axis=1, keepdims=True), list(examples)
    chosen = (best * [len(history) for history in histories]).argmax(axis=1)
    known = set(chain(*histories))
    return Classification(
        labels=[classes[column] for column in chosen],
        bits=bits,
        classes=classes,
        tied=np.flatnonzero(best.sum(axis=1) > 1).tolist(),
        in_training=[position for position, string in enumerate(strings) if string in known],
    )


def distances(items: Iterable[Symbols], model: ModelLike | None = None) -> Floats:
    """The normalised compression distance of each pair (Li et al. 2004), as a symmetric matrix.

    It is max(C(x | y), C(y | x)) / max(C(x), C(y)): near 0 for copies, near 1 for unrelated items,
    and 0 on the diagonal. `model` is as in `classify`, but by default `ContextMixer`.
    """
    if not (strings := _strings(items, "the items")):
        return np.zeros((0, 0))
    given = conditional(ContextMixer if model is None else model, strings)
    alone, after = given([])(strings), np.zeros((len(strings), len(strings)))
    for i, string in enumerate(strings):
        after[i, np.arange(len(strings)) != i] = given([string])([*strings[:i], *strings[i + 1 :]])
    longer = np.maximum.outer(alone, alone)
    ratios: Floats = np.maximum(after, after.T).clip(0) / np.where(longer > 0, longer, 1)
    return ratios


def _classifier(alphabet: Alphabet) -> Model:
    if len(alphabet) > _BYTES:
        return Backoff(alphabet)
    return CTW(alphabet, max(_LEAST_DEPTH, _CONTEXT_BITS // max(len(alphabet) - 1, 1).bit_length()))


def _strings(sequences: Iterable[Symbols], what: str) -> Strings:
    """Each sequence as a str, bytes or a tuple. A `Corpus` gives its pieces."""
    if isinstance(sequences, Corpus):
        sequences = sequences.pieces
    if isinstance(sequences, str | bytes | Mapping) or not isinstance(sequences, Iterable):
        raise ValueError(f"{what} must be a list of sequences, not {sequences!r:.40}")
    strings = []
    for sequence in sequences:
        if not isinstance(sequence, Iterable):
            raise ValueError(f"{what} must be sequences, and {sequence!r} is not one")
        symbols = sequence.tolist() if isinstance(sequence, np.ndarray) else sequence
        strings.append(symbols if isinstance(symbols, str | bytes) else tuple(symbols))
    return strings
