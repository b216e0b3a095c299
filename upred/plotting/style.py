"""What every figure shares: its look, its colours, and how it is saved."""

import re
from collections.abc import Iterable, Sequence
from itertools import cycle
from pathlib import Path
from typing import Any

from matplotlib import rc_context, rcParams
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, get_font

from upred.files import PathLike, replacing, write_csv

# Okabe and Ito's colour-blind-safe palette, then two colours of Paul Tol's.
BLUE, ORANGE, GREEN, VERMILION, PURPLE, SKY, INDIGO, OLIVE = PALETTE = (
    "#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#332288", "#999933",
)  # fmt: skip
GREY = "#666666"

_MODEL_COLOURS = {
    "universal": BLUE,
    "ctw": ORANGE,
    "programs": GREEN,
    "zstd": VERMILION,
    "kt": PURPLE,
    "contextmixer": SKY,
    "solomonoff": INDIGO,
    "brotli": OLIVE,
    "lz4": GREY,
}
# Beside known models, a stranger must not be taken for the most common ones.
_BESIDE_MODELS = PURPLE, OLIVE, INDIGO, SKY, VERMILION, GREEN, ORANGE, BLUE

without_tex = rc_context({"text.usetex": False, "text.parse_math": True})
"""Decorates what draws or saves a PNG: labels are not written for TeX, which may be absent too."""


def colours(labels: Iterable[str]) -> dict[str, str]:
    """A colour for each label. A label that starts with a model's name gets that model's."""
    labels = list(labels)
    chosen: dict[str, str] = {}
    for label in labels:
        own = _MODEL_COLOURS.get(re.split(r"\W", label.lower())[0])
        if own and own not in chosen.values():
            chosen[label] = own
    order = _BESIDE_MODELS if chosen else PALETTE
    spare = cycle([colour for colour in order if colour not in chosen.values()] or order)
    return {label: chosen.get(label) or next(spare) for label in labels}


def literal(text: object) -> str:
    """Users' text for a label, with no formula read into it and no empty box for a character."""
    return re.sub(r"[^\n -~]", _drawable, str(text)).replace("$", r"\$")


def _drawable(match: re.Match[str]) -> str:
    """The character if one of the fonts in use has it, or else its code point."""
    code = ord(match[0])
    fonts = (
        get_font(findfont(FontProperties(family=[family]))) for family in rcParams["font.family"]
    )
    return match[0] if any(font.get_char_index(code) for font in fonts) else f"U+{code:04X}"


def new_figure(
    title: str,
    rows: int = 1,
    columns: int = 1,
    panel: tuple[float, float] = (4.2, 3.2),
    **grid: Any,
) -> tuple[Figure, Any]:
    """A titled figure and its rows × columns array of axes, each `panel` inches in size."""
    figure = Figure((max(columns * panel[0], 7), rows * panel[1] + 0.6), layout="constrained")
    figure.suptitle(literal(title), fontweight="bold", wrap=True)
    axes = figure.subplots(rows, columns, squeeze=False, **grid)
    for ax in axes.flat:
        ax.spines[["top", "right"]].set_visible(False)
        ax.grid(alpha=0.25, linewidth=0.5)
        ax.set_axisbelow(True)
    return figure, axes


def write_out_ticks(ax: Any) -> None:
    """Label a logarithmic x axis with plain numbers, at its powers of ten alone."""
    ax.xaxis.set_major_formatter("{x:,.10g}")
    ax.xaxis.minorticks_off()


def legend_below(figure: Figure, entries: Sequence[tuple[Any, str]]) -> None:
    """One legend of (artist, label) pairs under all the panels, in as few rows as will fit."""
    artists, labels = zip(*entries, strict=True)
    for columns in range(len(entries), 0, -1):
        legend = figure.legend(
            artists, labels, loc="outside lower center", ncols=columns, frameon=False
        )
        if columns == 1 or legend.get_window_extent().width < figure.bbox.width:
            return
        legend.remove()


def rounded(cell: object) -> object:
    """A cell of a figure's CSV, with no more digits than anyone reads."""
    return float(f"{cell:.6g}") if isinstance(cell, float) else cell


@without_tex
def save_png(figure: Figure, path: PathLike) -> None:
    """Write the figure, whole or not at all."""
    with replacing(path) as partial:
        figure.savefig(partial, dpi=110, metadata={"Software": None})


def save(
    figure: Figure, path: PathLike, header: Sequence[str], rows: Iterable[Iterable[object]]
) -> None:
    """Write the figure as a PNG, and beside it the CSV that it was drawn from."""
    write_csv(Path(path).with_suffix(".csv"), header, rows)
    save_png(figure, path)
