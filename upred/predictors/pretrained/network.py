"""A causal language model of Hugging Face's, with its tokenizer and its key-value cache."""

from functools import cached_property, lru_cache
from itertools import takewhile
from operator import eq
from typing import Any, Self

import numpy as np

from upred.kernels.arrays import Floats

Tokens = list[int]

_ROWS_KEPT = 16  # a tokenizer revises only the last few tokens when a text grows
_UNSTATED_WINDOW = 2048


@lru_cache(maxsize=1)
def network_named(name: str) -> CausalNetwork:
    """The network in this folder, or of this name on the hub. None of its own code is run."""
    try:
        import torch
        import transformers
    except ImportError:
        message = f"hf:{name} needs the extra upred[hf]: pip install torch transformers"
        raise ImportError(message) from None
    try:
        model = transformers.AutoModelForCausalLM.from_pretrained(
            name, dtype=torch.float32, trust_remote_code=False
        )
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    except (OSError, ValueError) as error:
        cause = str(error).partition("\n")[0]
        raise ValueError(f"cannot load hf:{name} as a causal language model: {cause}") from None
    return CausalNetwork(name, model, tokenizer)


class CausalNetwork:
    """Gives the next token's probabilities. It runs only the tokens that its last call lacked."""

    def __init__(self, name: str, model: Any, tokenizer: Any) -> None:
        self.name, self._model, self._tokenizer = name, model, tokenizer
        starts = tokenizer.bos_token_id, tokenizer.eos_token_id
        if (start := next((token for token in starts if token is not None), None)) is None:
            raise ValueError(f"hf:{name} has no token that starts a text: is it a causal model?")
        self.start: int = start
        self.window: int = getattr(model.config, "max_position_embeddings", _UNSTATED_WINDOW)
        """How many tokens it takes at once."""
        self._tokens: Tokens = []
        self._cache: Any = None
        self._rows: dict[int, Floats] = {}  # by the position of the last token before them
        self._check_causal()

    def __deepcopy__(self, memo: object) -> Self:
        return self  # its cache changes no answer

    def __reduce__(self) -> tuple[Any, ...]:
        return network_named, (self.name,)

    @cached_property
    def texts(self) -> list[str]:
        """What each token adds to a text. Some tokenizers drop a space if it is decoded alone."""
        anchor = self.encode("a")
        texts: list[str] = self._tokenizer.batch_decode(
            [[*anchor, token] for token in range(len(self._tokenizer))],
            skip_special_tokens=True,
            clean_up_tokenization_spaces=False,
        )
        return [text.partition("a")[2] for text in texts]

    def encode(self, text: str, after: str = "") -> Tokens:
        """The tokens of a text, as they are after another text if the two do not merge."""
        options = {"add_special_tokens": False, "split_special_tokens": True, "verbose": False}
        tokens: Tokens = self._tokenizer.encode(after + text, **options)
        before = self.encode(after) if after else []
        return tokens[len(before) :] if tokens[: len(before)] == before else self.encode(text)

    def rows(self, tokens: Tokens, count: int = 1) -> list[Floats]:
        """The next token's distribution after each of the last `count` tokens."""
        shared = sum(takewhile(bool, map(eq, self._tokens, tokens, strict=False)))
        wanted = range(len(tokens) - count, len(tokens))
        if missing := [at for at in wanted if at >= shared or at not in self._rows]:
            self._run(tokens, min(shared, missing[0]), missing[0])
            self._rows = {at: row for at, row in self._rows.items() if at > wanted[0] - _ROWS_KEPT}
        return [self._rows[at] for at in wanted]

    def _run(self, tokens: Tokens, kept: int, first: int) -> None:
        """Keep so many tokens in the cache, run the rest, and note the rows from `first` on."""
        import torch
        from transformers import DynamicCache

        cache, surplus = self._cache if kept else DynamicCache(), len(self._tokens) - kept
        rows = {at: row for at, row in self._rows.items() if at < kept}
        self._tokens, self._rows = [], {}  # what an interrupted call leaves is not trusted
        with torch.inference_mode():
            if kept and surplus:
                cache.crop(-surplus)
            count, new = len(tokens) - first, torch.tensor([tokens[kept:]])
            output = self._model(new, cache=cache, use_cache=True, logits_to_keep=count)
            chances = output.logits[0, -count:].double().softmax(-1).numpy()
        self._cache, self._rows = cache, rows | dict(enumerate(chances, first))
        self._tokens = tokens

    def _check_causal(self) -> None:
        """Refuse a network that looks ahead, as BERT does, or that does not use the cache."""
        tokens = [self.start, *self.encode("a b c")]
        together = self.rows(tokens, len(tokens))
        self._tokens = []
        for length, row in enumerate(together, 1):
            if np.abs(self.rows(tokens[:length])[0] - row).sum() > 1e-3:
                raise ValueError(f"hf:{self.name} is not a causal model with a key-value cache")
