"""The conditional code length C(x | history) of whole strings, from a model or a backend.

The history is a list of sequences. Each of them, and x, is followed by an end.
"""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from upred.backends import Backend, given_in_pieces
from upred.core.alphabet import Alphabet
from upred.core.model import Model
from upred.kernels.arrays import Floats
from upred.predictors.compressor import Compressor
from upred.predictors.compressor.textbook import byte_codes
from upred.predictors.names import ModelLike, make_model
from upred.readers.alphabets import choose_alphabet
from upred.readers.corpus import END, Corpus

type Strings = Sequence[Sequence[Any]]
type CodeLengths = Callable[[Strings], Floats]
"""The bits of each string, all after the same history."""


def conditional(model: ModelLike, strings: Strings) -> Callable[[Strings], CodeLengths]:
    """The function from a history to code lengths. `strings` are all that either may hold.

    A `Compressor` stands for its backend, which takes each string in one call.
    """
    alphabet = _alphabet(strings)
    made = make_model(model, alphabet)
    if isinstance(made, Compressor):
        return partial(_backend_given, made.library, _to_bytes(strings, alphabet))
    return partial(_model_given, made)


def _model_given(model: Model, history: Strings) -> CodeLengths:
    model = model.copy()
    if model.alphabet.end is None:  # a model that was made elsewhere may have no end
        for string in history:
            model.feed(string)
        return lambda strings: np.array([model.code_length(string) for string in strings])
    model.feed_sentences(history)
    return model.score_sentences


def _backend_given(
    backend: Backend, to_bytes: Callable[[Any], bytes], history: Strings
) -> CodeLengths:
    code_length = given_in_pieces(backend, b"".join(map(to_bytes, history)))
    return lambda strings: np.array([code_length(to_bytes(string)) for string in strings], float)


def _alphabet(strings: Strings) -> Alphabet:
    """All bytes, or else the symbols that occur, with a line's end as the end."""
    if _all(strings, bytes):
        return Alphabet(256, ord(END))
    if {str, bytes} <= set(map(type, strings)):
        raise ValueError("the sequences mix text and bytes: make them all one or the other")
    joined = END.join(map(str, strings)) if _all(strings, str) else chain(*strings, END)
    return Alphabet(choose_alphabet([Corpus.of(joined)], open=False).alphabet.known, END)


def _to_bytes(strings: Strings, alphabet: Alphabet) -> Callable[[Any], bytes]:
    """How a backend gets a string and its end: text in UTF-8, and other symbols by their index."""
    if _all(strings, bytes):
        return lambda string: string + END.encode()
    if _all(strings, str):
        return lambda string: (string + END).encode(errors="surrogatepass")
    if _all(alphabet.known, str):
        gap = "" if alphabet.is_characters else " "
        return lambda string: (gap.join(string) + END).encode(errors="surrogatepass")
    codes = byte_codes(alphabet)
    return lambda string: b"".join([codes[i] for i in alphabet.encode([*string, END]).tolist()])


def _all(things: Sequence[object], kind: type) -> bool:
    return all(isinstance(thing, kind) for thing in things)
