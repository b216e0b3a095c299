"""The commands on grammars: parsing, fitting and comparing them."""

from enum import StrEnum
from itertools import compress
from math import inf, isinf
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Context, Option

import upred
from upred.cli.options import (
    DEFAULT_OUT,
    Files,
    Json,
    Out,
    Reading,
    Seed,
    by_stem,
    check_out,
    refuse,
)
from upred.cli.output import for_stdout, print_json
from upred.printing import counted, note, print_records, print_table, progress

if TYPE_CHECKING:
    from upred.language.comparison import GrammarScore
    from upred.language.comparison.levels import Levels
    from upred.readers.trees import Bracketing


_MOST_TREES_DRAWN = 8

GrammarFile = Annotated[Path, Argument(metavar="GRAMMAR", help="A grammar in NLTK's format.")]


class By(StrEnum):
    """How a corpus is cut into growing levels."""

    WHOLE = "whole"
    FREQUENCY = "frequency"
    AGE = "age"


def parse(
    context: Context,
    grammar_file: GrammarFile,
    files: Files,
    reading: Reading,
    keep_going: Annotated[
        bool, Option("--keep-going", help="List the sentences that fail, instead of stopping.")
    ] = False,
    trees: Annotated[bool, Option("--trees", help="Give each likeliest tree too.")] = False,
    plot: Annotated[
        bool, Option("--plot", help=f"Draw the first {_MOST_TREES_DRAWN} trees to trees.png.")
    ] = False,
    out: Out = DEFAULT_OUT,
    json: Json = False,
) -> None:
    """Give each sentence's bits under a grammar, and its tree."""
    if plot:
        check_out(out)
    else:
        refuse(context, "without --plot", "out")
    grammar, corpus = upred.Grammar.from_file(grammar_file), reading.read_sentences(files)
    bits = _parsed(grammar, corpus, strict=not keep_going)
    parsed = list(compress(corpus.sentences, [cost < inf for cost in bits]))
    found = grammar.parse_sentences(parsed if trees else parsed[: _MOST_TREES_DRAWN * plot])
    rows, texts = [], map(str, found)
    for origin, words, cost in zip(corpus.origins, corpus.sentences, bits, strict=True):
        rows.append({"place": str(origin), "sentence": corpus.join(words), "bits": cost})
        if trees:
            rows[-1]["tree"] = None if isinf(cost) else next(texts)
        if keep_going or json:
            rows[-1]["failure"] = grammar.failure(words) if isinf(cost) else ""
    if json:
        print_json(rows)
    else:
        header = ["place", "sentence", "bits", *["tree"] * trees, *["failure"] * keep_going]
        print_table(header, [list(row.values()) for row in rows])
    if plot:
        from upred.plotting.trees import save_trees

        if not found:
            raise ValueError("no sentence can be parsed, so there is no tree to draw")
        save_trees(found[:_MOST_TREES_DRAWN], out / "trees.png")
        note(f"Wrote trees.png and trees.csv to {out}")


def fit(
    grammar_file: GrammarFile,
    files: Files,
    reading: Reading,
    smoothing: Annotated[float, Option(min=0, help="Added to every rule's count.")] = 0.0,
    iterations: Annotated[int, Option(min=1, help="The most iterations of EM.")] = 100,
    json: Json = False,
) -> None:
    """Print a grammar with its probabilities fitted to a corpus."""
    grammar, corpus = upred.Grammar.from_file(grammar_file), reading.read_sentences(files)
    before = sum(_parsed(grammar, corpus, strict=True))
    fitted = grammar.fit(corpus.sentences, iterations, smoothing)
    after = fitted.score_sentences(corpus.sentences).sum()
    if json:
        print_json({"grammar": str(fitted), "bits_before": before, "bits": after})
    else:
        note(f"The corpus cost {before:,.1f} bits, and now costs {after:,.1f}.")
        print(for_stdout(str(fitted)))


def _parsed(grammar: upred.Grammar, corpus: upred.Corpus, strict: bool) -> list[float]:
    bits: list[float] = grammar.score_sentences(corpus.sentences, strict=False).tolist()
    if strict and inf in bits:
        first = bits.index(inf)
        raise ValueError(f"{corpus.origin(first)}: {grammar.failure(corpus.sentences[first])}")
    return bits


def grammars(
    files: Files,
    reading: Reading,
    grammar: Annotated[
        list[Path] | None, Option(metavar="FILE", help="A grammar of your own to compare too.")
    ] = None,
    by: Annotated[By, Option(help="Also compare on growing parts of the corpus.")] = By.WHOLE,
    tokens: Annotated[
        bool, Option("--tokens/--types", help="Count every sentence, or each different one once.")
    ] = False,
    probes: Annotated[
        Path | None, Option(metavar="FILE", help="Sentences to try on the final grammars.")
    ] = None,
    treebank: Annotated[
        list[str] | None,
        Option(metavar="FILE", help="Score brackets against Penn trees, or transcripts' %gra."),
    ] = None,
    steps: Annotated[int, Option(min=0, help="How many tries each local search gets.")] = 10,
    seed: Seed = 0,
    out: Out = DEFAULT_OUT,
    json: Json = False,
) -> None:
    """Compare flat, regular and context-free grammars."""
    from upred.language.comparison import bracket_scores, compare_grammars
    from upred.plotting.grammars import save_comparison

    check_out(out)
    corpus = reading.read_sentences(files)
    own = {name: upred.Grammar.from_file(path) for name, path in by_stem(grammar or []).items()}
    tried = Reading(unit=_probe_unit(corpus)).read_sentences([probes]).sentences if probes else []
    truth = _treebank(treebank, reading, corpus) if treebank else []
    levels, scores = _levels(corpus, by), {}
    with progress("Searching", len(levels)) as advance:
        for name, level in levels.items():
            scores[name] = compare_grammars(level, own, tokens, steps, seed)
            advance(1)
    *_, final = scores.values()
    save_comparison(scores, out / "grammars.png")
    _save_grammars(final, out)
    brackets = bracket_scores({s.name: s.grammar for s in final}, truth, tokens) if truth else {}
    report = {
        "scores": [_row(name, s, levels) for name in levels for s in scores[name]],
        "probes": [_probe(sentence, corpus, final) for sentence in tried],
        "brackets": [{"grammar": name} | score._asdict() for name, score in brackets.items()],
    }
    if json:
        print_json(report)
        return
    kind = "tokens" if tokens else "types"
    print_records(report["scores"], f"Bits of the sentence {kind}: the least posterior wins")
    if tried:
        print()
        print_records(report["probes"], "Bits of each probe; inf if it cannot be parsed")
    if truth:
        print()
        print_records(report["brackets"], "Brackets of the likeliest trees against the treebank's")
    note(f"Wrote grammars.png, grammars.csv and {counted(len(final), 'grammar')} to {out}")


def _treebank(paths: list[str], reading: Reading, corpus: upred.Corpus) -> list[Bracketing]:
    """The true trees, in the corpus's unit: for Penn trees, whichever of words and tags it uses."""
    from upred.language.grammar.viterbi import MAX_LENGTH
    from upred.readers.treebanks import read_treebank

    speakers, known = ",".join(reading.speakers or ()), set(corpus.vocabulary)
    examples = []
    for categories in [True] if corpus.unit == "category" else [False, True]:
        truth = read_treebank(paths, categories, speakers, reading.ages or None, reading.encoding)
        if (longest := max(len(own.words) for own in truth)) > MAX_LENGTH:
            raise ValueError(f"a tree of {longest:,} words exceeds the limit of {MAX_LENGTH}")
        if any(own.spans and known.issuperset(own.words) for own in truth):
            return truth
        examples.append(" ".join(truth[0].words))
    raise ValueError(
        f"no tree in {paths[0]} is made of the corpus's words: its first is {examples[0]!r}"
    )


def _probe_unit(corpus: upred.Corpus) -> str:
    return "char" if corpus.unit == "character" else "word"


def _levels(corpus: upred.Corpus, by: By) -> Levels:
    from upred.language.comparison import age_levels, frequency_levels
    from upred.language.grammar.model import count_sentences

    if by is By.AGE:
        return age_levels(corpus.sentences, [origin.age for origin in corpus.origins])
    if by is By.FREQUENCY:
        return frequency_levels(corpus.sentences)
    return {"all": count_sentences(corpus.sentences)}


def _row(level: str, score: GrammarScore, levels: Levels) -> dict[str, Any]:
    from upred.language.comparison import coverage

    *_, whole = levels.values()
    row = {
        "level": level,
        "grammar": score.name,
        "rules": len(score.grammar.named.probabilities),
        "prior": score.prior_bits,
        "likelihood": score.likelihood_bits,
        "posterior": score.posterior_bits,
        "probability": round(score.probability, 6),
    }
    if len(levels) > 1:
        shares = coverage(score.grammar, whole, levels[level])._asdict()
        row |= {f"{name}_parsed": share for name, share in shares.items()}
    return row


def _probe(sentence: Any, corpus: upred.Corpus, scores: list[GrammarScore]) -> dict[str, Any]:
    bits = {s.name: float(s.grammar.score_sentences([sentence], strict=False)[0]) for s in scores}
    return {"sentence": corpus.join(sentence), "in_corpus": sentence in corpus.sentences} | bits


def _save_grammars(scores: list[GrammarScore], out: Path) -> None:
    from upred.files import replacing

    for score in scores:
        with replacing(out / f"fitted-{score.name.replace(', ', '-')}.pcfg") as partial:
            partial.write_text(f"{score.grammar}\n", encoding="utf-8")
