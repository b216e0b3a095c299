"""`upred language learnability`: the years of input that a restriction needs."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Context, Option

import upred
from upred.cli.options import DEFAULT_OUT, READING, Json, Out, Reading, by_stem, check_out, refuse
from upred.cli.output import print_json
from upred.printing import note, print_records, print_table

if TYPE_CHECKING:
    from upred.language.learnability import Learnability


_FIGURES = "seen", "cost_bits", "saving_bits", "saving_stderr", "occurrences", "per_year", "years"
_SETTINGS = "words", "code", "probability_bits", "words_per_year"
_VARIED = "code", "words_per_year", "cost_bits", "occurrences", "years"
_TITLE = "In {words:,.0f} words, under the {code} code, at {words_per_year:,.0f} words a year"


def learnability(
    context: Context,
    reading: Reading,
    files: Annotated[list[str] | None, Argument(metavar="[FILE...]", help="The corpus.")] = None,
    general: Annotated[
        list[Path] | None, Option(metavar="FILE", help="An over-general grammar.")
    ] = None,
    restricted: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="The restricted grammar, for each --general."),
    ] = None,
    table: Annotated[
        Path | None, Option(metavar="CSV", help="Constructions, with counts or patterns.")
    ] = None,
    words: Annotated[
        float | None,
        Option(help="The words that the counts were made in. By default the corpus's."),
    ] = None,
    ratings: Annotated[
        Path | None, Option(metavar="CSV", help="Acceptability ratings, for a third panel.")
    ] = None,
    code: Annotated[
        str, Option(metavar="NAME", help="How rules are coded: geometric, uniform or frequency.")
    ] = "geometric",
    probability_bits: Annotated[
        float | None, Option(help="The cost of a free probability. By default log2 100.")
    ] = None,
    words_per_year: Annotated[
        float | None, Option(help="The words that a child hears in a year. By default 6e6.")
    ] = None,
    fit: Annotated[bool, Option(help="Fit the probabilities of your grammars first.")] = True,
    out: Out = DEFAULT_OUT,
    json: Json = False,
) -> None:
    """Estimate the years of input that a restriction needs."""
    from upred.language.constructions import rated_points, rating_correlation, read_ratings
    from upred.plotting.learnability import save_learnability

    general, restricted = general or [], restricted or []
    if len(general) != len(restricted) or not (general or table):
        raise ValueError("give --table, or a --restricted grammar for each --general one")
    if not files and (general or words is None):
        raise ValueError("give the files of a corpus or, with a --table of counts, --words")
    if not files:
        refuse(context, "without a FILE", *READING)
    if not general:
        refuse(context, "without --general", "fit")
    check_out(out)
    sentences = reading.read_sentences(files).sentences if files else []
    given = {"probability_bits": probability_bits, "words_per_year": words_per_year}
    options: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    options |= {"code": code, "words": sum(map(len, sentences)) if words is None else words}
    results = _from_table(table, sentences, options) if table else {}
    for wide, (name, narrow) in zip(general, by_stem(restricted).items(), strict=True):
        grammars = upred.Grammar.from_file(wide), upred.Grammar.from_file(narrow)
        key = str(narrow) if name in results else name
        results[key] = upred.learnability(*grammars, sentences, fit=fit, **options)
    gaps = read_ratings(ratings, results) if ratings else {}
    save_learnability(results, out / "learnability.png", gaps)
    _report(results, rating_correlation(rated_points(results, gaps).values()), json)
    note(f"Wrote learnability.png and learnability.csv to {out}")


def _from_table(
    path: Path, sentences: list[Any], options: dict[str, Any]
) -> dict[str, Learnability]:
    from upred.language.constructions import read_constructions

    results = {}
    for name, construction in read_constructions(path, sentences).items():
        if exceptions := construction.exceptions:
            note(f"{name!r}: its ungrammatical forms occur ({exceptions:g}), so they stay possible")
        results[name] = construction.learnability(**options)
    return results


def _report(results: dict[str, Learnability], correlation: float | None, json: bool) -> None:
    """Print each construction's figures, and how its years move with the assumptions."""
    rows = [
        {"construction": name} | {figure: getattr(result, figure) for figure in _FIGURES}
        for name, result in results.items()
    ]
    cases = {name: result.sensitivity() for name, result in results.items()}
    first = next(iter(results.values()))
    settings = {name: getattr(first, name) for name in _SETTINGS}
    if json:
        for row, own in zip(rows, cases.values(), strict=True):
            row["sensitivity"] = [{name: getattr(c, name) for name in _VARIED} for c in own]
        print_json(settings | {"constructions": rows, "rating_correlation": correlation})
        return
    print_records(rows, _TITLE.format(**settings))
    print()
    rates = list(dict.fromkeys(case.words_per_year for case in first.sensitivity()))
    years = [
        (name, code, *(case.years for case in own if case.code == code))
        for name, own in cases.items()
        for code in dict.fromkeys(case.code for case in own)
    ]
    header = "construction", "code", *(f"{rate:,.0f}" for rate in rates)
    print_table(header, years, "Years, by code and by words per year")
    if correlation is not None:
        print(f"\nLearnability and the gap in ratings correlate at r = {correlation:.2f}.")
