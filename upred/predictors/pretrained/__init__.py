"""A pretrained causal language model as a predictor: `hf:NAME_OR_FOLDER`."""

import numpy as np

from upred.core.alphabet import Alphabet, AlphabetLike
from upred.core.checks import checked_integer
from upred.core.state import Parameter, Predictor
from upred.kernels.arrays import Floats, Indices
from upred.predictors.function import window_start
from upred.predictors.pretrained.network import CausalNetwork
from upred.predictors.pretrained.tokenisation import CharacterTokens, WordTokens


class Pretrained(Predictor):
    """The network's prediction, given that the next symbol is one of the alphabet's.

    It learns only from its context, which is at most the last `window` symbols: by default, as many
    as it takes tokens.
    """

    network = Parameter[CausalNetwork]()
    window = Parameter[int]()
    _opens = False  # it would see slots, not symbols

    def __init__(
        self, alphabet: AlphabetLike, network: CausalNetwork, window: int | None = None
    ) -> None:
        super().__init__(alphabet)
        if self.alphabet == Alphabet(256):
            raise ValueError(f"hf:{network.name} reads characters or words, not bytes")
        window = None if window is None else checked_integer(window, "window", least=1)
        self.network, self.window = network, window or network.window
        tokenisation = CharacterTokens if self.alphabet.is_characters else WordTokens
        self._tokenisation = tokenisation(self.alphabet, network)
        self._block_size = tokenisation.block_size

    def __repr__(self) -> str:
        return f"hf:{self.network.name}"

    def _reset(self) -> None:
        """The history is all its state."""

    def _predict(self) -> Floats:
        return self._tokenisation.predict(self._context(self.seen))

    def _feed(self, indices: Indices, costs: Floats, predictions: Floats | None) -> None:
        contexts = [self._context(self.seen + t) for t in range(len(indices))]
        if isinstance(self._tokenisation, WordTokens):
            self._tokenisation.prefetch(contexts[0], contexts[-1])
        if predictions is None:
            costs[:] = list(self._tokenisation.chances(contexts, indices))
        else:
            predictions[:] = list(map(self._tokenisation.predict, contexts))
            costs[:] = predictions[np.arange(len(indices)), indices]
        costs[:] = 0.0 - np.log2(costs)

    def _context(self, position: int) -> Indices:
        return self._kept_history.read(window_start(position, self.window), position)
