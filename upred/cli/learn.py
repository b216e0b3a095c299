"""`upred learn`: from a list of strings to the programs and automata that explain it."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Context, Option

import upred
from upred.cli import options
from upred.cli.options import DEFAULT_OUT, Files, Json, Out, Reading, Seed, check_out, refuse
from upred.cli.output import compiling_announced, print_json
from upred.files import replacing
from upred.printing import counted, print_table, printable, progress

if TYPE_CHECKING:
    from upred.language.induction import LearnedLanguage


_HYPOTHESES = 3

Tests = Annotated[
    list[str] | None, Option("--test", metavar="FILE", help="Strings to judge, one a line.")
]
Effort = Annotated[
    int | None, Option(min=1, help="How long to search: 5 by default; the time is in proportion.")
]
Top = Annotated[int, Option(min=0, metavar="K", help="How many of the likeliest strings to list.")]


def learn(
    context: Context,
    files: Files,
    reading: Reading,
    test: Tests = None,
    test_column: options.TestColumn = None,
    test_format: options.TestFormat = None,
    effort: Effort = None,
    top: Top = 10,
    seed: Seed = 0,
    out: Out = DEFAULT_OUT,
    json: Json = False,
) -> None:
    """Learn a language from strings, one a line, and judge new ones."""
    from upred.predictors.universal import LEARNING_EFFORT

    if not test:
        refuse(context, "without --test", *options.TESTS_ONLY)
    check_out(out)
    corpus = reading.read_sentences(files, unit=None)
    testing = reading.for_tests(test_column, test_format)
    tests = testing.read_sentences(test, unit=None, like=corpus) if test else None
    strings = corpus.sentences
    with compiling_announced(), progress("Learning", len(strings)) as advance:
        language = upred.learn(strings, effort or LEARNING_EFFORT, seed, advance)
    result = {
        "unit": corpus.unit,
        "strings": len(strings),
        "exceptions": [
            {"string": corpus.join(strings[i]), "place": str(corpus.origin(i))}
            for i in language.exceptions
        ],
        "hypotheses": [
            {"text": h.text, "bits": h.bits, "posterior": h.posterior}
            for h in language.hypotheses(_HYPOTHESES)
        ],
        "likeliest": [
            {"string": corpus.join(string), "probability": probability}
            for string, probability in language.likeliest(top).items()
        ],
        "judgements": [_judged(language, tests, s) for s in tests.sentences] if tests else [],
        "diagram": _draw(language, out / "hypotheses.png"),
    }
    (print_json if json else _print)(result)


def _judged(language: LearnedLanguage, corpus: upred.Corpus, string: Any) -> dict[str, Any]:
    bits, position = language.judge(string)
    cause = None
    if position is not None:
        found = repr(string[position]) if position < len(string) else "the end"
        cause = f"{found} after {corpus.join(string[:position])!r}"
    return {"string": corpus.join(string), "bits": bits, "accepted": cause is None, "fault": cause}


def _draw(language: LearnedLanguage, path: Path) -> str | None:
    hypotheses = language.hypotheses(_HYPOTHESES)
    if not any(hypothesis.diagram for hypothesis in hypotheses):
        return None
    from upred.plotting.diagram import draw_hypotheses
    from upred.plotting.style import save_png

    save_png(draw_hypotheses(hypotheses, "Which machines explain the strings best?"), path)
    for rank, hypothesis in enumerate(hypotheses, 1):
        if hypothesis.diagram:
            with replacing(path.with_name(f"hypothesis-{rank}.dot")) as partial:
                partial.write_text(hypothesis.diagram.dot(), encoding="utf-8")
    return str(path)


def _print(result: dict[str, Any]) -> None:
    print(f"Learned from {counted(result['strings'], 'string')}, by {result['unit']}.")
    for exception in result["exceptions"]:
        print(printable(f"Set aside as an exception: {exception['string']} ({exception['place']})"))
    for rank, hypothesis in enumerate(result["hypotheses"], 1):
        print(f"\n{rank}. {hypothesis['bits']:.1f} bits, posterior {hypothesis['posterior']:.3g}")
        for line in hypothesis["text"].split("\n"):
            print(f"   {printable(line)}")
    if rows := [(row["string"] or "(empty)", row["probability"]) for row in result["likeliest"]]:
        print()
        print_table(("likeliest string", "probability"), rows)
    if rows := [tuple(row.values()) for row in result["judgements"]]:
        print()
        print_table(("test string", "bits", "accepted", "fault"), rows)
    if result["diagram"]:
        print(f"\nState diagrams: {printable(result['diagram'])}, and DOT files beside it")
