"""`upred.predict`: what comes next, in one call."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import upred
from upred.core.alphabet import Alphabet, AlphabetLike, Symbol, Symbols
from upred.core.model import Model
from upred.core.saving.archive import summary
from upred.predictors.names import ModelLike, make_model, saved_file
from upred.readers.alphabets import AlphabetChoice, choose_alphabet
from upred.readers.corpus import Corpus

if TYPE_CHECKING:
    from upred.predictors.forecast import Forecast

# Longer sequences of symbols that recur are labels, and `Universal` has enough of them to learn.
_MOST_LETTERS = 100
_MOST_LABELS = 10_000
_SMALL_ALPHABET = 16
_UNSEEN_LISTED = 10


def predict(
    sequence: Symbols, alphabet: AlphabetLike | None = None, model: ModelLike | None = None
) -> dict[Symbol, float]:
    """The probability of each symbol coming next, likeliest first.

    By default whole numbers and letters may follow a formula, which can give one that has not
    occurred, and anything else is read by `Universal` on the symbols that occur. `model` is a
    name, or a class or function that takes the alphabet, or a model, which is left unchanged.
    """
    corpus = Corpus.of(sequence)
    is_default = alphabet is None and model is None and not isinstance(sequence, bytes | bytearray)
    if is_default and (forecast := forecast_for(corpus)):
        return forecast.top()
    if alphabet is None:
        learner, _ = model_for(model, [corpus])
    else:
        learner = make_model(model, alphabet := Alphabet.of(alphabet))
        if isinstance(model, Model) and set(alphabet) != set(model.alphabet):
            raise ValueError(f"the model has {model.alphabet!r}, not {alphabet!r}")
    learner.feed(sequence if isinstance(sequence, str) else corpus.symbols)
    return learner.top(max(len(learner.alphabet), _UNSEEN_LISTED * learner.names_unseen))


def forecast_for(corpus: Corpus, may_be_labels: bool = True) -> Forecast | None:
    """What formulas and `Universal` say together, if the symbols are such as a formula may give."""
    distinct, length = corpus.vocabulary, len(corpus)
    if corpus.given_alphabet or corpus.unit == "byte" or not length:
        return None
    if all(type(s) is int or (type(s) is float and s.is_integer()) for s in distinct):
        most = _MOST_LETTERS if len(distinct) <= _SMALL_ALPHABET else _MOST_LABELS
        is_plainly_labels = length > most and len(distinct) < 0.9 * length
        symbol: Callable[[Any], Any] = int
    elif may_be_labels and all(
        isinstance(s, str) and len(s) == 1 and s.isalnum() for s in distinct
    ):
        is_plainly_labels, symbol = length > _MOST_LETTERS, str
    else:
        return None
    if may_be_labels and (is_plainly_labels or length < 3 or len(distinct) < 2):
        return None
    from upred.predictors.forecast import Forecast

    return Forecast(list(map(symbol, corpus)), may_be_labels)


def check_unit(path: str, corpora: Sequence[Corpus]) -> None:
    """Refuse data that was read in another unit than a saved model's training data."""
    _, learned = summary(path)
    if learned and (others := {corpus.unit for corpus in corpora} - {learned, "symbol"}):
        raise ValueError(f"{path} was trained by {learned}, and this is read by {others.pop()}")


def model_for(
    model: ModelLike | None,
    train: Sequence[Corpus],
    tests: Sequence[Corpus] = (),
    open: bool | None = None,
) -> tuple[Model, AlphabetChoice]:
    """A model on the alphabet that `choose_alphabet` gives, unless it comes with its own."""
    if isinstance(model, Model):
        return model.copy(), AlphabetChoice(model.alphabet, "of the model")
    if file := saved_file(model):
        check_unit(file[0], [*train, *tests])
        loaded = make_model(model, Alphabet((), open=True))
        return loaded, AlphabetChoice(loaded.alphabet, "of the saved model")
    choice = choose_alphabet(train, tests, open)
    if model in (None, "universal", upred.Universal) and any(c.is_cases for c in (*train, *tests)):
        model = "universal:independent=true"
    made = make_model(model, choice.alphabet)
    is_same = set(made.alphabet) == set(choice.alphabet)
    return made, choice if is_same else AlphabetChoice(made.alphabet, "of the model")
