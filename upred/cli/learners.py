"""The commands of the specialised learners: phonotactics, segment, identify and words."""

import json
from collections.abc import Callable
from statistics import median
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Context, Option

from upred.characters import characters
from upred.cli import options
from upred.cli.options import Encoding, Files, Json, Lines, Reading, Seed, refuse
from upred.cli.output import print_json
from upred.printing import counted, note, print_table, printable, progress

if TYPE_CHECKING:
    from upred.language.subregular import Judgement, Phonotactics
    from upred.language.words import FeatureStructure


Phonemes = Annotated[
    bool | None,
    Option(
        "--phonemes/--letters",
        help="Symbols are separated by spaces, or each character is one. By default they are "
        "phonemes if there are spaces and most pieces have one or two characters.",
    ),
]


_LONGEST_USUAL_PHONEME = 2
_MOST_PHONEMES = 256


def _look_like_phonemes(lines: Lines) -> bool:
    pieces = [piece for text, _ in lines for piece in text.split()]
    spaced = len(pieces) > sum(bool(text) for text, _ in lines)
    short = spaced and median(map(len, pieces)) <= _LONGEST_USUAL_PHONEME
    return short and len(set(pieces)) <= _MOST_PHONEMES


def _words(lines: Lines, phonemes: bool, spaces_allowed: bool) -> list[list[str]]:
    for text, origin in lines:
        if "\t" in text:
            raise ValueError(
                f"{origin}: {text!r} holds a tab: name the words' column with --column"
            )
        if len(text.split()) > 1 and not (phonemes or spaces_allowed):
            raise ValueError(
                f"{origin}: {text!r} holds a space: give --phonemes if spaces separate symbols, "
                "or --letters if a space is a symbol"
            )
    return [text.split() if phonemes else list(characters(text)) for text, _ in lines]


def _listed(symbols: str | None, phonemes: bool) -> list[str] | str | None:
    """Symbols that are written as a word is."""
    return symbols.split() if symbols is not None and (phonemes or " " in symbols) else symbols


def phonotactics(
    context: Context,
    files: Files,
    test: Annotated[
        str | None, Option(metavar="FILE", help="New words to judge, one a line.")
    ] = None,
    kind: Annotated[
        list[str] | None, Option(metavar="NAME", help="Only local, tier or piecewise constraints.")
    ] = None,
    k: Annotated[int, Option("-k", "--k", min=1, help="The most symbols in a constraint.")] = 6,
    tier: Annotated[
        str | None, Option(metavar="SYMBOLS", help="The tier, written as a word is.")
    ] = None,
    tolerance: Annotated[
        float, Option(help="A ban is broken at most this often for each time that it would be.")
    ] = 0.05,
    top: Annotated[int, Option(min=0, help="How many constraints to print; 0 is all.")] = 20,
    phonemes: Phonemes = None,
    column: options.Column = None,
    test_column: options.TestColumn = None,
    test_format: options.TestFormat = None,
    no_header: options.NoHeader = False,
    encoding: Encoding = "utf-8",
    as_json: Json = False,
) -> None:
    """Learn the constraints on a word list, and judge new words."""
    from upred.language.subregular import learn
    from upred.language.subregular.grammar import CLASSES

    if test is None:
        refuse(context, "without --test", *options.TESTS_ONLY)
    if kind and "tier" not in kind:
        refuse(context, "without --kind tier", "tier")
    if as_json:
        refuse(context, "with --json, which gives every constraint", "top")
    reading = Reading(column=column, no_header=no_header, encoding=encoding)
    lines = reading.read_lines(files)
    given = phonemes is not None
    phonemes = _look_like_phonemes(lines) if phonemes is None else phonemes
    words, new, new_words = _words(lines, phonemes, given), [], []
    if test is not None:
        new = reading.for_tests(test_column, test_format).read_lines([test])
        new_words = _words(new, phonemes, given)
    grammar = learn(words, kind or CLASSES, k, tier=_listed(tier, phonemes), tolerance=tolerance)
    rows = [_verdict(t, grammar.judge(word)) for (t, _), word in zip(new, new_words, strict=True)]
    report = _report(grammar, len(words), "phonemes" if phonemes else "letters")
    if as_json:
        print_json(report | {"test": rows})
        return
    _print_grammar(grammar, report, top)
    if test is not None:
        cells = [[r["word"], r["accepted"], r["bits"], ", ".join(r["reasons"])] for r in rows]
        print()
        title = f"{sum(row['accepted'] for row in rows):,} of {len(rows):,} new words accepted"
        print_table(["word", "accepted", "bits", "why not"], cells, title)


def _report(grammar: Phonotactics, words: int, unit: str) -> dict[str, Any]:
    from upred.language.subregular import class_name

    return {
        "words": words,
        "unit": unit,
        "symbols": len(grammar.alphabet) - 1,
        "bits": grammar.bits,
        "class": class_name(grammar.constraints),
        "class_of_bans": class_name(grammar.bans),
        "tier": grammar.tier,
        "harmony": grammar.harmony and grammar.harmony._asdict(),
        "constraints": [constraint._asdict() for constraint in grammar.constraints],
    }


def _verdict(word: str, judgement: Judgement) -> dict[str, Any]:
    reasons = [ban.text for ban in judgement.bans] + [f"unknown {s}" for s in judgement.unknown]
    return {
        "word": word,
        "accepted": judgement.accepted,
        "bits": judgement.bits,
        "reasons": reasons,
    }


def _print_grammar(grammar: Phonotactics, report: dict[str, Any], top: int) -> None:
    symbols = counted(report["symbols"], report["unit"].removesuffix("s"))
    words = counted(report["words"], "word")
    print(f"{words} over {symbols}, described in {grammar.bits:,.0f} bits")
    print(f"Constraints: {len(grammar.constraints):,} ({report['class']})")
    exceptions = f"broken {sum(ban.observed for ban in grammar.bans):,} times in the list"
    print(f"Bans among them: {len(grammar.bans):,} ({report['class_of_bans']}), {exceptions}")
    if grammar.tier:
        print(printable(f"Tier: {' '.join(map(str, grammar.tier))}"))
    if harmony := grammar.harmony:
        sets = " against ".join(" ".join(map(str, members)) for members in harmony.sets)
        shares = f"{harmony.agreeing:.0%} of neighbours agree, {harmony.by_chance:.0%} by chance"
        print(printable(f"Harmony: {sets} ({shares})"))
    if shown := grammar.constraints[: top or None]:
        header = ["constraint", "kind", "ban", "observed", "expected", "bits saved"]
        print()
        print_table(
            header, [[c.text, c.kind, c.ban, c.observed, c.expected, c.saving] for c in shown]
        )
    if len(shown) < len(grammar.constraints):
        print(f"and {len(grammar.constraints) - len(shown):,} more: --top 0 prints all")


def segment(
    context: Context,
    files: Files,
    two_phases: Annotated[
        bool, Option("--two-phases", help="Use Worden's two phases, not description length.")
    ] = False,
    vowels: Annotated[
        str | None,
        Option(
            metavar="SYMBOLS", help='Each word holds one. Found by default; "" for no such rule.'
        ),
    ] = None,
    runs: Annotated[int, Option(min=1, help="How many runs vote on the cuts.")] = 5,
    phonemes: Phonemes = None,
    column: options.Column = None,
    no_header: options.NoHeader = False,
    speakers: options.Speakers = None,
    encoding: Encoding = "utf-8",
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Print each line with spaces put between its words.

    Spaces that are there already, unless they separate phonemes, are taken out first and used
    only to score the result.
    """
    from upred.language import words
    from upred.language.words.segmentation import LONGEST_UTTERANCE

    if two_phases:
        refuse(context, "with --two-phases", "vowels", "runs", "seed")
    reading = Reading(
        column=column, no_header=no_header, speakers=speakers, encoding=encoding, keep_empty=True
    )
    lines = reading.read_lines(files)
    phonemes = _look_like_phonemes(lines) if phonemes is None else phonemes
    pieces = [text.split() for text, _ in lines]
    utterances = pieces if phonemes else [list(characters("".join(parts))) for parts in pieces]
    for (_, origin), utterance in zip(lines, utterances, strict=True):
        if len(utterance) > LONGEST_UTTERANCE:
            raise ValueError(f"{origin}: a line has at most {LONGEST_UTTERANCE:,} symbols")
    if two_phases:
        found = words.segment_in_two_phases(utterances)
    else:
        given = _listed(vowels, phonemes)
        chosen = words.find_vowels(utterances) if given is None else given
        unit = "Phonemes" if phonemes else "Letters"
        note(printable(f"{unit} taken for vowels: {' '.join(chosen) or 'none'}"))
        with progress("segmenting", runs) as advance:
            found = words.segment(utterances, chosen, runs, seed, advance)
    spaced = not phonemes and any(len(parts) > 1 for parts in pieces)
    score = words.token_score(found, pieces) if spaced else None
    written = [[("." if phonemes else "").join(word) for word in utterance] for utterance in found]
    if as_json:
        print_json({"lines": written, "score": score and score._asdict()})
        return
    for utterance in written:
        print(printable(" ".join(utterance)))
    if score:
        note(
            "Against the input's spaces: precision {:.3f}, recall {:.3f}, token F {:.3f}".format(
                *score
            )
        )


def identify(
    context: Context,
    patterns: Annotated[
        list[str], Argument(metavar="PATTERN...", help="The family's languages, such as 'a(ba)*'.")
    ],
    chain: Annotated[
        list[str] | None,
        Option(metavar="PATTERN", help="Add this language's first sentence, first two, and so on."),
    ] = None,
    train: Annotated[
        str | None, Option(metavar="FILE", help="A text for Gold's learners, a sentence a line.")
    ] = None,
    encoding: Encoding = "utf-8",
    as_json: Json = False,
) -> None:
    """Check whether text can identify a family of languages."""
    from upred.language import gold

    if train is None:
        refuse(context, "without --train", "encoding")
    family = gold.Family(patterns, chain or ())
    tell_tales = {language.name: family.tell_tale(language) for language in family.listed}
    listed = {name: None if found is None else sorted(found) for name, found in tell_tales.items()}
    lines = [] if train is None else Reading(encoding=encoding).read_lines([train])
    sentences = [text for text, _ in lines]
    for text, origin in lines:
        if not any(text in language for language in family.listed + family.chains):
            raise ValueError(f"{origin}: {text!r} is in no language of the family")
    guesses = []
    for name, learner in gold.LEARNERS.items() if sentences else ():
        *earlier, last = learner(family).follow(sentences)
        since = 1 + max((n for n, guess in enumerate(earlier, 1) if guess != last), default=0)
        guesses.append({"learner": name, "guess": last and last.name, "since": since})
    if as_json:
        print_json({"learnable": family.learnable(), "tell_tales": listed, "guesses": guesses})
        return
    print(f"The family {'can' if family.learnable() else 'cannot'} be identified from text.")
    rows = [
        [name, "none" if found is None else "{" + ", ".join(s or "()" for s in found) + "}"]
        for name, found in listed.items()
    ]
    print_table(["language", "tell-tale"], rows)
    if guesses:
        print()
        print_table(["learner", "guess", "since sentence"], [list(row.values()) for row in guesses])


def words(
    files: Files,
    understand: Annotated[
        list[str] | None, Option(metavar="SENTENCE", help="Print this sentence's meanings.")
    ] = None,
    produce: Annotated[
        list[str] | None, Option(metavar="JSON", help="Print a sentence with this meaning.")
    ] = None,
    encoding: Encoding = "utf-8",
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Learn words from utterances paired with their meanings.

    Each line is JSON, such as {"utterance": "a dog ran", "meaning": {"act": "run", ...}}.
    """
    from upred.language.words import learn
    from upred.language.words.lexicon import as_structure

    lines = Reading(format="text", encoding=encoding).read_lines(files)
    examples = [_from_json(text, origin, _example) for text, origin in lines]
    wanted = {text: _from_json(text, f"--produce {text}", as_structure) for text in produce or ()}
    lexicon = learn(examples, seed)
    heard = sorted({word for utterance, _ in examples for word in utterance})
    meanings = {word: lexicon.meaning(word) for word in heard}
    understood = {sentence: lexicon.understand(sentence) for sentence in understand or ()}
    produced = {text: lexicon.produce(meaning) for text, meaning in wanted.items()}
    if as_json:
        print_json({
            "words": {word: meaning and meaning.to_dict() for word, meaning in meanings.items()},
            "understood": {s: [m.to_dict() for m in found] for s, found in understood.items()},
            "produced": produced,
        })  # fmt: skip
        return
    title = f"{len(lexicon.constructions):,} of {len(heard):,} words learned"
    print_table(["word", "meaning"], list(meanings.items()), title)
    for sentence, found in understood.items():
        print(printable(f"{sentence}: {' or '.join(map(repr, found)) or 'not understood'}"))
    for text, said in produced.items():
        print(printable(f"{text}: {said or 'cannot be said'}"))


def _example(pair: Any) -> tuple[tuple[str, ...], FeatureStructure]:
    from upred.language.words.lexicon import as_structure, as_words

    if not (
        isinstance(pair, dict) and isinstance(pair.get("utterance"), str) and "meaning" in pair
    ):
        raise ValueError('expected {"utterance": "...", "meaning": {...}}')
    return as_words(pair["utterance"]), as_structure(pair["meaning"])


def _from_json[T](text: str, where: object, convert: Callable[[Any], T]) -> T:
    try:
        return convert(json.loads(text))
    except json.JSONDecodeError as error:
        cause = f"{error.msg}, at character {error.colno}"
        raise ValueError(f"{where}: not one JSON object ({cause})") from None
    except ValueError as error:
        raise ValueError(f"{where}: {error}") from None
