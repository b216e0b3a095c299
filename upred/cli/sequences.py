"""The commands on users' own sequences: predict and generate."""

from functools import partial
from itertools import islice, takewhile
from math import prod
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

from typer import Context, Option

from upred.cli import inputs, saved
from upred.cli.inputs import Inputs, Open
from upred.cli.options import MODEL_HELP, Json, OneModel, Reading, Seed
from upred.cli.output import compiling_announced, for_stdout, hinted, print_json
from upred.cli.saved import Save
from upred.predictors.names import saved_file
from upred.printing import counted, note, print_table, printable, progress

if TYPE_CHECKING:
    from upred import Corpus, Hypothesis, Model
    from upred.readers.alphabets import AlphabetChoice


_LONGEST_OUTPUT = 10_000_000
_HYPOTHESES = 3
_NEGLIGIBLE = 0.001  # a hypothesis with less of the posterior is not worth a line

Length = Annotated[
    int,
    Option("-n", min=0, max=_LONGEST_OUTPUT, metavar="N", help="How many symbols to go on for."),
]


_MODEL_HELP = f"{MODEL_HELP} By default universal, beside formulas for numbers and letters."


class _Input(NamedTuple):
    """What was read, in the order of learning."""

    corpora: list[Corpus]
    has_prompt: bool
    """Whether the last corpus is a prompt, whose last sentence is unfinished."""


class _Learned(NamedTuple):
    """What a model has been fed. With no choice of alphabet, any integer may come."""

    name: str
    seen: int
    corpora: list[Corpus]
    choice: AlphabetChoice | None

    def heading(self) -> str:
        unit = self.corpora[0].unit
        alphabet = inputs.described(self.choice, unit) if self.choice else "all the integers"
        return printable(
            f"After {counted(self.seen, unit)}; model {self.name}; alphabet: {alphabet}"
        )

    def as_json(self) -> dict[str, Any]:
        return {
            "unit": self.corpora[0].unit,
            "model": self.name,
            "alphabet": self.choice and inputs.alphabet_json(self.choice),
            "symbols_read": self.seen,
            "notes": [remark for corpus in self.corpora for remark in corpus.notes],
        }


class _Answer(NamedTuple):
    """What `predict` shows."""

    learned: _Learned
    likeliest: dict[Any, float]
    continuation: list[Any]
    probability: float
    hypotheses: list[Hypothesis]


def predict(
    context: Context,
    given: Inputs,
    reading: Reading,
    model: Annotated[str | None, Option("--model", metavar="NAME", help=_MODEL_HELP)] = None,
    n: Length = 20,
    top: Annotated[int, Option(min=1, metavar="K", help="How many symbols to list.")] = 10,
    open: Open = None,
    save: Save = None,
    json: Json = False,
) -> None:
    """Show what comes next, and the program that explains the input."""
    if save and not (given.train or (given.files and not saved_file(model))):
        raise ValueError("--save needs something to learn from: --train, or a new model's FILE")
    read, answer = _read(context, given, reading, model), None
    is_plain = not (reading.unit or reading.alphabet or given.train or save or open is not None)
    if is_plain and model in (None, "integers") and len(read.corpora) == 1:
        from upred.readers.numbers import as_list

        read = read._replace(corpora=[as_list(read.corpora[0])])
        answer = _by_formulas(read.corpora[0], model, top, n)
    answer = answer or _by_model(read, model or "universal", open, save, top, n)
    (_print_as_json if json else _print)(answer)


def _by_formulas(corpus: Corpus, name: str | None, top: int, n: int) -> _Answer | None:
    """The answer for numbers or letters, unless the input is something else."""
    from upred.predictors.quick import forecast_for
    from upred.readers.alphabets import choose_alphabet
    from upred.readers.numbers import can_be_written

    with compiling_announced():
        if not (forecast := forecast_for(corpus, may_be_labels=name is None)):
            return None
        steps = takewhile(lambda step: can_be_written(step[0]), islice(forecast.steps(), n))
        symbols, chances = list(zip(*steps, strict=True)) or ((), ())
    likeliest = forecast.top(top)
    if not all(map(can_be_written, likeliest)):
        raise ValueError("the next number has too many digits to be written")
    choice = None if forecast.labels is None else choose_alphabet([corpus])
    learned = _Learned("universal" if choice else "integers", len(corpus), [corpus], choice)
    return _Answer(learned, likeliest, list(symbols), prod(chances), forecast.explain(_HYPOTHESES))


def _by_model(
    read: _Input, name: str, open: bool | None, save: Path | None, top: int, n: int
) -> _Answer:
    model, learned = _learned(read, name, open, save)
    likeliest, hypotheses = model.top(top), model.explain(_HYPOTHESES)
    symbols, end = list(model.continuation(n)), model.alphabet.end
    if end in symbols:
        del symbols[symbols.index(end) + 1 :]
    return _Answer(learned, likeliest, symbols, 2 ** -model.code_length(symbols), hypotheses)


def _print_as_json(answer: _Answer) -> None:
    from upred import UNSEEN

    learned, likeliest, symbols, probability, hypotheses = answer
    text = learned.corpora[0].join(symbols)
    result = {
        "next": [
            {"symbol": None if s is UNSEEN else s, "probability": p} for s, p in likeliest.items()
        ],
        "continuation": {"text": text, "symbols": symbols, "probability": probability},
        "explanations": [
            {"text": h.text, "bits": h.bits, "posterior": h.posterior} for h in hypotheses
        ],
    }
    print_json(learned.as_json() | result)


def _print(answer: _Answer) -> None:
    from upred import UNSEEN

    learned, likeliest, symbols, probability, hypotheses = answer
    corpus, alphabet = learned.corpora[0], learned.choice and learned.choice.alphabet
    end = alphabet.end if alphabet else None
    shown = str if corpus.unit == "number" else partial(inputs.shown, end=end)
    rows = [("(something new)" if s is UNSEEN else shown(s), p) for s, p in likeliest.items()]
    rest = max(0.0, 1 - sum(likeliest.values()))
    if not alphabet:
        rows.append(("(any other)", rest))
    elif others := sum(symbol not in likeliest for symbol in alphabet):
        rows.append((f"({counted(others, 'other')})", rest))
    print(learned.heading(), end="\n\n")
    print_table(("next", "probability"), [(s, _probability(p)) for s, p in rows])
    if symbols:
        continuation = corpus.join(symbols)
        if corpus.unit not in ("character", "byte", "number"):
            continuation = inputs.listed(symbols, end)
        elif end in symbols:
            continuation = continuation[:-1] + inputs.spelled(end, end)
        print(f"\nLikely continuation (probability {_probability(probability)}):")
        print(f"  {printable(continuation)}")
    for rank, hypothesis in enumerate(hypotheses):
        if not rank or hypothesis.posterior >= _NEGLIGIBLE:
            share = f"{hypothesis.bits:.1f} bits, posterior {_probability(hypothesis.posterior)}"
            print(f"\n{'Or' if rank else 'Best explanation'} ({share}):")
            print(*(f"  {printable(line)}" for line in hypothesis.text.split("\n")), sep="\n")


def generate(
    context: Context,
    given: Inputs,
    reading: Reading,
    model: OneModel = "universal",
    n: Length = 200,
    seed: Seed = 0,
    json: Json = False,
) -> None:
    """Continue the input at random, by the model's probabilities."""
    learner, learned = _learned(_read(context, given, reading, model), model, open=None)
    symbols = list(learner.sample(n, seed))
    sample = learned.corpora[0].join(symbols)
    if json:
        print_json(learned.as_json() | {"seed": seed, "text": sample, "symbols": symbols})
        return
    note(learned.heading())
    print(for_stdout(sample.removesuffix("\n")))


def _read(context: Context, given: Inputs, reading: Reading, name: str | None) -> _Input:
    given.check(context)
    known = saved.as_training(context, name, reading)
    if known is None and not (given.train or given.files or given.text):
        raise ValueError("no input: give a FILE (- for standard input), --text or --train")
    first = trained = given.read_training(reading, known)
    corpora = [] if trained is None else [trained]
    if given.files:
        prompting = reading.for_tests(given.test_column, given.test_format)
        corpora.append(prompting.read(given.files, like=trained))
        first = corpora[0]
    if given.text:
        corpora.append(
            given.read_text(reading, first, reading.sentences if first is None else False)
        )
    if not any(corpus.alphabet.known for corpus in corpora):
        raise ValueError(f"the input holds no {corpora[0].unit}, and no --alphabet was given")
    symbols = {symbol for corpus in corpora for symbol in corpus.vocabulary}
    if trained is not None and (unseen := sorted(symbols - set(trained.vocabulary), key=str)):
        note(inputs.unseen_remark(unseen, trained.unit))
    return _Input(corpora, corpora[-1] is not trained and (bool(given.text) or trained is not None))


def _learned(
    read: _Input, name: str, open: bool | None, save: Path | None = None
) -> tuple[Model, _Learned]:
    """A model that has learned all the input. It is saved after the first corpus."""
    from upred.evaluation.scoring import feed_corpus
    from upred.predictors.quick import model_for

    with compiling_announced(), hinted(*inputs.CLOSED_HINT):
        open = saved.is_open(open, save, first := read.corpora[0])
        model, choice = model_for(name, [first] if save else read.corpora, open=open)
        for corpus in read.corpora:
            prompt = corpus is read.corpora[-1] and read.has_prompt
            with saved.kept(save if corpus is first else None, model, corpus.unit):
                feed_corpus(model, corpus, len(corpus) - bool(prompt and corpus.end), progress)
    return model, _Learned(name, model.seen, read.corpora, choice)


def _probability(p: float) -> str:
    """Four digits, and never a rounded 1 for what is less than certain."""
    return "> 0.9999" if 0.9999 < p < 1 else f"{p:.4g}"
