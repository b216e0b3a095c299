"""Items with labels: the rows of a table, or the files in a folder for each label."""

import logging
import sys
import unicodedata
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from upred.cli.options import Reading
from upred.readers import Corpus, Input, Origin
from upred.readers.columns import NoColumnError
from upred.readers.corpus import Run
from upred.readers.inputs import STANDARD_INPUT, files_below


class Item(NamedTuple):
    """A sequence, where it stands, and its label, which is empty if it has none."""

    symbols: Run
    origin: Origin
    label: str = ""


def items_of(corpus: Corpus) -> list[Item]:
    """Each line, record or file, without a label."""
    pieces = map(corpus.join, corpus.pieces) if corpus.unit == "character" else corpus.pieces
    return [Item(*each) for each in zip(pieces, corpus.origins, strict=True)]


def in_folders(folder: str, reading: Reading) -> list[Item]:
    """The items of the files below a folder. A file's label is the subfolder that it lies in."""
    files = files_below(Path(folder))
    parts = {file.name: Path(file.name).relative_to(folder).parts for file in files}
    labels = {name: _composed(own[0]) for name, own in parts.items() if len(own) > 1}
    if labels and (loose := [name for name in parts if name not in labels]):
        logging.getLogger("upred").warning(
            "%s: left out, as it is in no label's folder (%d in all)", loose[0], len(loose)
        )
    items = in_files([file for file in files if file.name in labels] or files, reading)
    return [item._replace(label=labels.get(item.origin.file, "")) for item in items]


def in_files(files: Iterable[str | Input], reading: Reading) -> list[Item]:
    """Each file or record or, if the options name a column or sentences, each row or line."""
    if reading.column is not None or reading.no_header:
        return items_of(reading.read_sentences(files, "char"))
    return items_of(reading.read(files))


def in_table(path: str, reading: Reading, label: str, required: bool) -> list[Item]:
    """The rows of a table, with the labels in a column. Unless `required`, that may be missing."""
    file = Input("standard input", sys.stdin.buffer.read()) if path == STANDARD_INPUT else path
    corpus, log = reading.read_sentences([file], "char"), logging.getLogger("upred")
    cells = Reading("cell", column=label, keep_empty=True, encoding=reading.encoding)
    cells = replace(cells, no_header=reading.no_header, format=reading.format)

    def is_new(record: logging.LogRecord) -> bool:
        return record.getMessage() not in corpus.notes

    log.addFilter(is_new)
    try:
        column = cells.read([file])
    except NoColumnError:
        if required:
            raise
        log.warning("%s has no column %r, so its items have no labels", corpus.files[0], label)
        return items_of(corpus)
    finally:
        log.removeFilter(is_new)
    labels = {column.event_origin(row): str(cell) for row, cell in enumerate(column)}
    return [item._replace(label=labels[item.origin]) for item in items_of(corpus)]


def _composed(name: str) -> str:
    return unicodedata.normalize("NFC", name)  # as text is read; macOS decomposes names
