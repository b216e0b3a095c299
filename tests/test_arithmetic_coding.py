"""Code lengths are real: a range coder reaches them, and a decoder follows it."""

import numpy as np
import pytest

import upred

constriction = pytest.importorskip("constriction", reason="it has no build for Python 3.15")

PREDICTORS = {
    "KT": lambda alphabet: upred.KT(alphabet, order=1),
    "CTW": upred.CTW,
    "Programs": lambda alphabet: upred.Programs(alphabet, max_bits=12),
    "Search": upred.Search,
    "Solomonoff": lambda alphabet: upred.Solomonoff(alphabet, max_length=6),
    "Automata": upred.Automata,
    "Backoff": upred.Backoff,
    "Mixture": lambda alphabet: upred.Mixture([upred.KT(alphabet), upred.CTW(alphabet)]),
    "Universal": upred.Universal,
    "ContextMixer": upred.ContextMixer,
    "Compressor": upred.Compressor,
    "raw Compressor": lambda alphabet: upred.Compressor(alphabet, "lz4", raw=True),
}
NOT_LEARNERS = {"Model", "FunctionModel", "Grammar"}
INFINITE = {"Integers"}  # the coder needs a finite alphabet
CODER_BITS = 64  # it writes whole 32-bit words, and may need one more to finish
FAMILY = constriction.stream.model.Categorical(perfect=False)


def encode(model, symbols):
    """Uses the block route, in which a model could cheat by looking ahead."""
    encoder = constriction.stream.queue.RangeEncoder()
    encoder.encode(model.alphabet.encode(symbols), FAMILY, model.feed_predictions(symbols))
    return encoder.get_compressed()


def decode(model, words, n):
    decoder, symbols = constriction.stream.queue.RangeDecoder(words), []
    for _ in range(n):
        (index,) = decoder.decode(FAMILY, model.predict()[None])
        symbols.append(model.alphabet.symbols[index])
        model.update(symbols[-1])
    return symbols


def check_round_trip(make, alphabet, symbols):
    words = encode(make(alphabet), symbols)
    assert decode(make(alphabet), words, len(symbols)) == symbols
    assert 32 * len(words) == pytest.approx(make(alphabet).feed(symbols).sum(), abs=CODER_BITS)


@pytest.mark.parametrize("name", PREDICTORS)
def test_a_source_is_decoded_at_the_stated_length(name):
    source = upred.sources.get("dyck1")
    check_round_trip(PREDICTORS[name], source.alphabet, list(source.sample(300, seed=1)))


@pytest.mark.parametrize("name", ["CTW", "Backoff", "Universal", "ContextMixer", "Compressor"])
def test_bytes_are_decoded_at_the_stated_length(name):
    check_round_trip(PREDICTORS[name], 256, list(__doc__.encode() * 2))


def test_every_public_predictor_is_covered():
    public = {name: getattr(upred, name) for name in upred.__all__}
    models = {n for n, c in public.items() if isinstance(c, type) and issubclass(c, upred.Model)}
    assert models - NOT_LEARNERS - INFINITE <= PREDICTORS.keys()


def test_a_model_that_looks_ahead_is_not_decoded():
    class Cheat(upred.Model):
        def _predict(self):
            return [0.5, 0.5]

        def _update(self, index):
            pass

        def _feed(self, indices, costs, predictions):
            costs[:], predictions[:] = 1, 0.1 + 0.8 * np.eye(2)[indices]

    symbols = np.random.default_rng(0).integers(0, 2, 100).tolist()
    assert decode(Cheat(2), encode(Cheat(2), symbols), len(symbols)) != symbols
