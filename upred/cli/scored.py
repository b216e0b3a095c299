"""The results of `upred score`, as text, CSV and JSON."""

import math
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from upred.cli.inputs import alphabet_json, described, extent, listed, shown, spelled, unseen_remark
from upred.cli.output import print_json, print_rows
from upred.core.alphabet import Symbol
from upred.evaluation.scores import Positions, ScoreResult
from upred.printing import counted, note, print_table, printable
from upred.readers import Origin

_SYMBOL_COLUMNS = ("position", "symbol", "unit", "bits", "unseen", "entropy")
_PEAK_COLUMNS = ("peak_bits", "peak_position", "peak_symbol")
_MOST_LINES = 30  # that a terminal gets unasked; beyond, it gets the most surprising
_MOST_SURPRISING = 10
_LONGEST_TEXT = 200  # symbols quoted from a whole file or record, and characters in a table


@dataclass(frozen=True)
class Report:
    """Everything that one run of the command found."""

    model: str
    names: list[str]
    results: list[ScoreResult]

    def print_json(self, lines: bool, symbols: bool) -> None:
        """The totals, each input's, and if they are wanted each line's and each symbol's."""
        corpora = [result.corpus for result in self.results]
        inputs = list(map(_totals, self.names, self.results, strict=True))
        units = {corpus.unit for corpus in corpora}
        rates = _rates(sum(map(len, corpora)), sum(row["bits"] for row in inputs))
        trained = [] if (train := self.results[0].train) is None else [train]
        report = {
            "model": self.model,
            "unit": corpora[0].unit if len(units) == 1 else None,
            **(rates if len(units) == 1 else dict.fromkeys(rates)),
            "accuracy": self._accuracy(),
            "trained_files": sum(len(corpus.files) for corpus in trained),
            "trained_symbols": sum(map(len, trained)),
            "tested_files": sum(row["files"] for row in inputs),
            "unseen": dict(self._unseen()),
            "inputs": inputs,
            "notes": [remark for corpus in trained + corpora for remark in corpus.notes],
        }
        if lines:
            report["lines"] = [row for r in self.results for row in _lines(r, symbols=symbols)]
        print_json(report)

    def print_csv(self, symbols: bool) -> None:
        """A row for each line or symbol, with the summary on standard error."""
        for line in self._summary():
            note(line)
        if symbols:
            print_rows((*self._places(), *_SYMBOL_COLUMNS), self._symbol_rows(spelled))
            return
        spoken = any(len(r.corpus) and r.corpus.origin(0).speaker for r in self.results)
        columns = [*self._places(), *(("speaker", "age_months") if spoken else ()), "text", "unit"]
        columns += [*_rates(0, 0), "unseen"]
        columns += () if self.results[0].corpus.is_events else _PEAK_COLUMNS
        rows = (
            row
            | {"unit": result.corpus.unit, "unseen": listed(row["unseen"])}
            | _peak_as_text(row, result, spelled)
            for result in self.results
            for row in _lines(result)
        )
        print_rows(columns, (map(row.get, columns) for row in rows))

    def print_text(self, lines: bool, symbols: bool) -> None:
        """The summary, after a table of the lines if there was training or it was asked for."""
        if symbols:
            print_table((*self._places(), *_SYMBOL_COLUMNS), self._symbol_rows(shown))
            print()
        elif lines or self.results[0].train is not None:
            for result in self.results:
                _print_lines(result, everything=lines)
            print()
        if len(self.results) > 1:
            columns = "input", "unit", "symbols", "bits", "bits_per_symbol", "perplexity"
            header = (*(column.replace("_", " ") for column in columns), "alphabet")
            rows = [
                (*map(_totals(name, r).get, columns), described(r.choice, r.corpus.unit))
                for name, r in zip(self.names, self.results, strict=True)
            ]
            print_table(header, rows)
            print()
        print(*self._summary(), sep="\n")

    def _summary(self) -> Iterator[str]:
        first = self.results[0]
        if len(self.results) == 1:
            yield _headline(first)
        if accuracy := self._accuracy():
            yield "Accuracy: " + ", ".join(f"top {k} {p:.2%}" for k, p in accuracy.items())
        if first.train is None:
            within = " in its input" if len(self.results) > 1 else ""
            yield f"Trained on 0 files: each symbol was predicted from those before it{within}"
        else:
            yield f"Trained on {extent(first.train)}"
        if len(self.results) == 1:
            yield f"Tested on {extent(first.corpus)}"
            yield f"Alphabet: {described(first.choice, first.corpus.unit)}{_listing_cost(first)}"
        else:
            yield f"Tested on {counted(sum(len(r.corpus.files) for r in self.results), 'file')}"
        if unseen := self._unseen():
            yield unseen_remark([symbol for symbol, _ in unseen], first.corpus.unit)
        yield f"Model: {printable(self.model)}"
        for rival, size, bits, regret in first.guarantees if len(self.results) == 1 else ():
            best = f"the best {rival} in hindsight ({size}, {bits:,.1f} bits in all)"
            yield f"Proven: at most {math.ceil(regret):,} bits above {best}"

    def _places(self) -> tuple[str, ...]:
        """The columns that say where a row is from."""
        return "file", "line", *(["group"] if self.results[0].corpus.groups else [])

    def _accuracy(self) -> dict[int, float]:
        symbols = sum(len(result.corpus) for result in self.results)
        ks = self.results[0].hits if symbols else ()
        return {k: sum(int(r.hits[k].sum()) for r in self.results) / symbols for k in ks}

    def _unseen(self) -> list[tuple[Symbol, int]]:
        return sum((result.unseen for result in self.results), Counter[Symbol]()).most_common()

    def _symbol_rows(self, write: Callable[[object, object], str]) -> Iterator[tuple[object, ...]]:
        for result in self.results:
            corpus, unseen = result.corpus, result.unseen
            for index, (start, stop) in enumerate(pairwise(_edges(result).tolist())):
                file, line, *_ = _origin(result, index)
                group = corpus.groups[index] if corpus.groups else None
                place = (file, line or None, group)[: len(self._places())]
                values = zip(
                    corpus[start:stop], *_by_symbol(result, start, stop).values(), strict=True
                )
                for position, (symbol, bits, entropy) in enumerate(values):
                    text = write(symbol, corpus.end)
                    yield *place, position, text, corpus.unit, bits, symbol in unseen, entropy


def _edges(result: ScoreResult) -> Positions:
    """Where each line starts: each event or sentence, or failing those each record or file."""
    return result.costs.cuts if result.corpus.is_events else result.corpus.offsets


def _origin(result: ScoreResult, line: int) -> Origin:
    return (result.corpus.event_origin if result.corpus.is_events else result.corpus.origin)(line)


def _totals(name: str, result: ScoreResult) -> dict[str, Any]:
    return {
        "input": name,
        "files": len(result.corpus.files),
        "unit": result.corpus.unit,
        **_rates(len(result.corpus), result.bits),
        "accuracy": result.accuracy,
        "alphabet": alphabet_json(result.choice),
        "alphabet_bits": result.choice.listing_bits,
        "guarantees": [guarantee._asdict() for guarantee in result.guarantees],
    }


def _lines(
    result: ScoreResult, chosen: Iterable[int] | None = None, symbols: bool = False
) -> Iterator[dict[str, Any]]:
    """A row for each line. With `symbols`, the costs must have been cut at every symbol."""
    corpus, edges = result.corpus, _edges(result)
    bits = result.costs.between(edges)
    for index in range(len(bits)) if chosen is None else chosen:
        start, stop = edges[index : index + 2].tolist()
        last = stop - 1 if corpus.end else min(stop, start + _LONGEST_TEXT)
        run = corpus[start:stop] if result.unseen or symbols else ()
        file, line, speaker, age = _origin(result, index)
        yield {
            "file": file,
            "line": line or None,
            **({"group": corpus.groups[index]} if corpus.groups else {}),
            **({"speaker": speaker, "age_months": age} if speaker else {}),
            "text": corpus.join(corpus[start:last]) + "…" * (not corpus.end and last < stop),
            **_rates(stop - start, float(bits[index])),
            "unseen": list(dict.fromkeys(filter(result.unseen.__contains__, run))),
            **({} if corpus.is_events else _peak(result, index)),
            **({"tokens": list(run), **_by_symbol(result, start, stop)} if symbols else {}),
        }


def _by_symbol(result: ScoreResult, start: int, stop: int) -> dict[str, Any]:
    arrays = {"surprisal": result.costs.bits, "entropy": result.entropies}
    return {name: array[start:stop].tolist() for name, array in arrays.items() if array is not None}


def _peak(result: ScoreResult, piece: int) -> dict[str, Any]:
    """The piece's most surprising symbol, if it has any."""
    if (position := result.peaks.positions.item(piece)) < 0:
        return dict.fromkeys(_PEAK_COLUMNS)
    at = result.corpus.offsets.item(piece) + position
    values = result.peaks.bits.item(piece), position, result.corpus[at : at + 1][0]
    return dict(zip(_PEAK_COLUMNS, values, strict=True))


def _peak_as_text(
    row: dict[str, Any], result: ScoreResult, write: Callable[[object, object], str]
) -> dict[str, str]:
    symbol = row.get("peak_symbol")
    return {} if symbol is None else {"peak_symbol": write(symbol, result.corpus.end)}


def _rates(symbols: int, bits: float) -> dict[str, Any]:
    rate = bits / symbols if symbols else None
    perplexity = rate and (2**rate if rate < sys.float_info.max_exp else math.inf)
    return {
        "symbols": symbols,
        "bits": bits,
        "bits_per_symbol": rate,
        "perplexity": 1.0 if rate == 0 else perplexity,
    }


def _headline(result: ScoreResult) -> str:
    totals, unit = _rates(len(result.corpus), result.bits), result.corpus.unit
    if not totals["symbols"]:
        return f"0 bits: the input holds no {unit}"
    rate, perplexity, bits = totals["bits_per_symbol"], totals["perplexity"], totals["bits"]
    digits = ",.0f" if 1e3 <= perplexity < 1e15 else ".4g"
    return f"{rate:.4g} bits per {unit}, perplexity {perplexity:{digits}} ({bits:,.1f} bits in all)"


def _listing_cost(result: ScoreResult) -> str:
    """What the figure would be, had the model not been told which symbols to expect."""
    if not result.choice.listing_bits:
        return ""
    rate = (result.bits + result.choice.listing_bits) / max(len(result.corpus), 1)
    return f"; with the cost of listing them, {rate:.4g} bits per {result.corpus.unit}"


def _print_lines(result: ScoreResult, everything: bool) -> None:
    chosen, title, edges = None, "", _edges(result)
    if not everything and len(edges) - 1 > _MOST_LINES:
        rates = result.costs.between(edges) / np.maximum(np.diff(edges), 1)
        surprise = result.peaks.bits if result.corpus.is_cases else rates
        chosen = np.argsort(-surprise, kind="stable")[:_MOST_SURPRISING].tolist()
        title = (
            f"The {_MOST_SURPRISING} most surprising of {len(rates):,} "
            f"{'cases, by their peaks' if result.corpus.is_cases else 'lines'} "
            "(--csv, --json or --per line gives all):"
        )
    by_line = len(result.corpus.files) == 1 and (result.corpus.end or result.corpus.is_events)
    where = ("group",) if result.corpus.groups else ("line",) if by_line else ("file", "line")
    peak = () if result.corpus.is_events else _PEAK_COLUMNS
    columns = (*where, "bits", "bits_per_symbol", *peak)
    header = (*where, "bits", f"per {result.corpus.unit}", *("peak", "at", "on")[: len(peak)])
    header += "text", "unseen"
    rows = [
        (
            *map((row | _peak_as_text(row, result, shown)).get, columns),
            _clipped(row["text"]),
            _clipped(listed(row["unseen"])),
        )
        for row in _lines(result, chosen)
    ]
    shown_columns = slice(None if any(row[-1] for row in rows) else -1)
    print_table(header[shown_columns], [row[shown_columns] for row in rows], title)


def _clipped(text: str) -> str:
    return text[:_LONGEST_TEXT] + "…" * (len(text) > _LONGEST_TEXT)
