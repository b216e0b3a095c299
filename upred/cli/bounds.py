"""`upred bounds` and `upred sources`: errors on computable sources, against their bounds."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Annotated, Any

from typer import Context, Option

import upred
from upred.cli import options, output, specs
from upred.printing import counted, note, print_table, printable, progress

DEFAULT_SOURCES = ["anbn", "dyck2", "thue_morse"]
DEFAULT_MODELS = ["universal", "ctw"]

type Results = Mapping[str, Mapping[str, upred.Result]]

_COLUMNS = {
    "squared_error": "error",
    "overgeneralisation": "over",
    "undergeneralisation": "under",
}
_PARTS = "total", "bound"
_SHOWN_SYMBOLS = 36

Length = Annotated[int, Option("-n", metavar="N", help="The symbols in each sequence.")]
Runs = Annotated[int, Option("--runs", metavar="R", help="The sequences from a random source.")]
Factor = Annotated[
    float, Option("-f", metavar="F", help="The underestimate that is an undergeneralisation.")
]
Exact = Annotated[bool, Option("--exact", help="Sum over every sequence. Only for small N.")]
SingleRuns = Annotated[
    bool, Option("--single-runs", help="Draw the runs, and the line that each stays under at 95%.")
]
Workers = Annotated[
    int | None,
    Option("--workers", metavar="W", min=1, help="Local processes. By default one for each core."),
]
Scheduler = Annotated[
    str | None, Option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster instead.")
]
Resume = Annotated[
    bool, Option("--resume/--no-resume", help="Keep finished runs in DIR/runs, and use them again.")
]


def bounds(
    context: Context,
    source: options.Sources = None,
    model: options.Models = None,
    n: Length = 1000,
    runs: Runs = 8,
    seed: options.Seed = 0,
    f: Factor = 4.0,
    exact: Exact = False,
    single_runs: SingleRuns = False,
    out: options.Out = options.DEFAULT_OUT,
    workers: Workers = None,
    scheduler: Scheduler = None,
    resume: Resume = True,
    json: options.Json = False,
) -> None:
    """Plot errors on computable sources against proven bounds.

    --source and --model may be repeated. By default universal and ctw predict anbn, dyck2 and
    thue_morse. `upred sources` lists the names; a source may also be a grammar file.
    """
    if exact:
        options.refuse(context, "with --exact, which draws nothing", "runs", "seed", "single_runs")
    if scheduler is not None:
        options.refuse(context, "with --scheduler", "workers")
    options.check_out(out)

    from upred.plotting.errors import save_plot

    with output.compiling_announced():
        sources = {spec: specs.make_source(spec) for spec in source or DEFAULT_SOURCES}
        with _progress_shown() as progress:
            results = upred.sweep(
                model or DEFAULT_MODELS, sources, n, runs, seed, f, exact,
                workers=workers, scheduler=scheduler, progress=progress,
                store=out / "runs" if resume else None,
            )  # fmt: skip
        save_plot(results, figure := out / "bounds.png", single_runs=single_runs)
    files = {"figure": str(figure), "csv": str(figure.with_suffix(".csv"))}
    if json:
        rows = [{"source": s, "model": m, **result.summary()} for s, m, result in _each(results)]
        output.print_json({"n": n, "runs": runs, "seed": seed, "f": f, **files, "results": rows})
    else:
        _print_results(results, n)
        _print_sentences(results)
        if single_runs:
            _print_single_runs(results)
        print(f"\nWrote {printable(' and '.join(files.values()))}")
    for source_name, model_name, result in _each(results):
        if result.violations:
            broken = f"{model_name} on {source_name} breaks its bound"
            note(f"upred: {broken} ({', '.join(result.violations)}): the bound is wrong")


def sources(json: options.Json = False) -> None:
    """List the named sources, each with the start of a sample."""
    samples = {
        name: upred.sources.get(name).sample(_SHOWN_SYMBOLS, seed=1)
        for name in upred.sources.names()
    }
    if json:
        output.print_json([{"name": name, "sample": sample} for name, sample in samples.items()])
    else:
        rows = ((name, _joined(list(map(str, sample)))) for name, sample in samples.items())
        print_table(["source", "sample"], rows)


def _joined(symbols: list[str]) -> str:
    words = any(len(symbol) > 1 for symbol in symbols)
    return " ".join(symbols[: _SHOWN_SYMBOLS // 3]) if words else "".join(symbols)


def _each(results: Results) -> Iterator[tuple[str, str, upred.Result]]:
    return ((source, model, row[model]) for source, row in results.items() for model in row)


def _print_results(results: Results, n: int) -> None:
    header = ["source", "model", *(x for name in _COLUMNS.values() for x in (name, "bound"))]
    rows = []
    for source, model, result in _each(results):
        summary = result.summary()
        numbers = (summary[name][part] for name in _COLUMNS for part in _PARTS)
        rows.append([source, model, *numbers, result.proven])
    symbols = counted(n, "symbol")
    print(f"Expected squared error, over- and undergeneralisation in {symbols}\n")
    print_table([*header, "proven"], rows)
    print()
    for source, model, result in _each(results):
        verdict = f"B = {result.bound_bits:,.1f} bits" if result.proven else "not proven"
        print(printable(f"{source}, {model}: {verdict}: {result.bound_reason}"))
        if result.vacuous:
            names = ", ".join(result.vacuous).replace("_", " ")
            print(f"  In {symbols} it says nothing about: {names}")


def _print_sentences(results: Results) -> None:
    rows = [
        [source, model, *(c.summary()[part] for c in result.sentences for part in _PARTS)]
        for source, model, result in _each(results)
        if result.sentences
    ]
    if rows:
        header = "source", "model", "over", "bound", "under", "bound", "production", "bound"
        print("\nBy whole sentences\n")
        print_table(header, rows)


def _print_single_runs(results: Results) -> None:
    rows = [
        [source, model, _COLUMNS[name], float(runs.line[-1]), runs.crossed, result.runs]
        for source, model, result in _each(results)
        for name, runs in result.single_runs.items()
    ]
    if rows:
        print("\nOne run stays under each line with probability 95%\n")
        print_table(("source", "model", "total", "line", "crossed", "runs"), rows)
    else:
        note("No line is proven for single runs of these models on these sources.")


@contextmanager
def _progress_shown() -> Iterator[Any]:
    """A `progress` for `sweep`, whose bar appears once the number of jobs is known."""
    with ExitStack() as stack:
        advance = None

        def report(done: int, total: int) -> None:
            nonlocal advance
            if advance:
                return advance(1)
            if done:
                note(f"Resuming: {done:,} of {total:,} jobs are already done.")
            advance = stack.enter_context(progress("Measuring", total))
            advance(done)

        yield report
