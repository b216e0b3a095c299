"""`upred compare`: models and compressors side by side, on files and on sources."""

from contextlib import nullcontext
from typing import TYPE_CHECKING, Annotated

from typer import Context, Option

from upred.cli import inputs, options, output, specs
from upred.cli.held_out import compare_held_out
from upred.cli.options import Reading
from upred.predictors.names import make_model, saved_file
from upred.printing import counted, note, print_table, printable, progress

if TYPE_CHECKING:
    from upred import Alphabet, Corpus, Model
    from upred.evaluation.comparison import Performance
    from upred.plotting.comparison import Comparison


MODELS = ["universal", "contextmixer", "ctw", "kt"]
BACKENDS = ["zstd", "lz4", "brotli"]
SOURCE_LENGTH = 500
MOST_FOR_BACKENDS = 150_000  # symbols, which take the three about a minute

_HEADER = {
    "bits_per_symbol": "bits/symbol",
    "excess": "over entropy",
    "squared_error": "squared error",
    "overgeneralisation": "over",
    "undergeneralisation": "under",
    "symbols_per_second": "symbols/s",
}

Length = Annotated[
    int | None,
    Option(
        "-n",
        metavar="N",
        min=1,
        help=f"The symbols to use: by default all of a file, and {SOURCE_LENGTH} from a source.",
    ),
]
Runs = Annotated[
    int, Option("--runs", metavar="R", min=1, help="The sequences from a random source.")
]
Whole = Annotated[
    bool,
    Option("--whole/--no-whole", help="Also compress each file whole, with every backend's best."),
]


def compare(
    context: Context,
    reading: Reading,
    files: inputs.AnyFiles = None,
    source: options.Sources = None,
    model: options.Models = None,
    train: inputs.Train = None,
    holdout: inputs.Holdout = None,
    top: inputs.Top = None,
    test_column: options.TestColumn = None,
    test_format: options.TestFormat = None,
    n: Length = None,
    runs: Runs = 2,
    seed: options.Seed = 0,
    whole: Whole = True,
    out: options.Out = options.DEFAULT_OUT,
    json: options.Json = False,
) -> None:
    """Compare models and compressors: bits, errors and speed.

    --source and --model may be repeated. By default the models are universal, contextmixer, ctw and
    kt, and on sources and short files also zstd, lz4 and brotli as predictors. With --train or
    --holdout they are tested on held-out data, beside the Markov chain of the best order.
    """
    if not (files or source):
        raise ValueError("nothing to compare on: give a FILE or --source NAME")
    given = inputs.Inputs(files, None, train, test_column, test_format)
    if train or holdout is not None:
        compare_held_out(context, given, reading, model, holdout, seed, top, json)
        return
    options.refuse(context, "without --train or --holdout", "top", *options.TESTS_ONLY)
    if not source:
        options.refuse(context, "without --source", "runs", "seed")
    if not files:
        options.refuse(context, "without a FILE", "whole", *options.READING)
    corpora = {file: reading.read([file]) for file in dict.fromkeys(files or ())}
    options.check_out(out)

    from upred.evaluation.comparison import time_on_source
    from upred.plotting.comparison import save
    from upred.readers.alphabets import choose_alphabet

    chosen = {name: choose_alphabet([], [corpus]) for name, corpus in corpora.items()}
    with output.compiling_announced():
        # Every model and source is made first, so that a bad name is refused before the work.
        sources = {name: specs.make_source(name) for name in source or ()}
        on_files = {f: _file_models(f, corpora[f], chosen[f].alphabet, model, n) for f in corpora}
        on_sources = {
            name: {spec: make_model(spec, made.alphabet) for spec in model or MODELS + BACKENDS}
            for name, made in sources.items()
        }
        comparison = {name: _on_file(corpora[name], on_files[name], n, whole) for name in corpora}
        for name, models in on_sources.items():
            row = comparison[f"{name} (source)" if name in corpora else name] = {}
            with progress(name, len(models)) as advance:
                for spec, made in models.items():
                    row[spec] = time_on_source(made, sources[name], n or SOURCE_LENGTH, runs, seed)
                    advance(1)
    save(comparison, figure := out / "compare.png")
    written = {"figure": str(figure), "csv": str(figure.with_suffix(".csv"))}
    listings = {name: choice.listing_bits for name, choice in chosen.items()}
    if json:
        rows = [
            {"input": name, "method": method, **score._asdict()}
            for name, row in comparison.items()
            for method, score in row.items()
        ]
        output.print_json({**written, "listing_bits": listings, "results": rows})
    else:
        _print_tables(comparison, {name: corpus.unit for name, corpus in corpora.items()}, listings)
        print(f"Wrote {printable(' and '.join(written.values()))}")


def _file_models(
    name: str, corpus: Corpus, alphabet: Alphabet, names: list[str] | None, n: int | None
) -> dict[str, Model]:
    from upred.predictors.quick import check_unit

    if not (count := min(len(corpus), n or len(corpus))):
        raise ValueError(f"{name} holds no {corpus.unit} to compare on")
    if not names and count > MOST_FOR_BACKENDS:
        note(
            f"{printable(name)} is long for backends as predictors: "
            f"add them with -n {MOST_FOR_BACKENDS} or --model zstd."
        )
    names = names or MODELS + BACKENDS * (count <= MOST_FOR_BACKENDS)
    for path, _ in filter(None, map(saved_file, names)):
        check_unit(path, [corpus])
    return {spec: make_model(spec, alphabet) for spec in names}


def _on_file(
    corpus: Corpus, models: dict[str, Model], n: int | None, whole: bool
) -> dict[str, Performance]:
    from upred import backends
    from upred.evaluation.comparison import time_backend, time_model
    from upred.plotting.comparison import WHOLE

    symbols = corpus[:n]
    row = {}
    with progress("comparing", len(models) * len(symbols)) as advance:
        for spec, model in models.items():
            row[spec] = time_model(model, symbols, lambda *_: nullcontext(advance))
    data = symbols if isinstance(symbols, bytes) else corpus.join(symbols).encode()
    for name in backends.installed() if whole else ():
        row[name + WHOLE] = time_backend(backends.strongest(name), data, len(symbols))
    return row


def _print_tables(
    comparison: Comparison, units: dict[str, str], listings: dict[str, float]
) -> None:
    for name, row in comparison.items():
        ranked = sorted(row.items(), key=lambda item: item[1].bits_per_symbol)
        best = ranked[0][1]
        fields = [field for field in _HEADER if getattr(best, field) is not None]
        print_table(
            ["method", *(_HEADER[field] for field in fields)],
            [[method, *(getattr(score, field) for field in fields)] for method, score in ranked],
            f"{name}: {counted(best.symbols, units.get(name, 'symbol'))}",
        )
        if listing := listings.get(name):
            print(
                "The models were told which symbols occur, and the whole-input rows were not: "
                f"listing them takes {listing / best.symbols:.3g} bits a symbol more."
            )
        print()
