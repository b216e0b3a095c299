"""Methods side by side: one row of bar charts for each input."""

import math
from collections.abc import Mapping
from typing import Any

from matplotlib.figure import Figure

from upred.evaluation.comparison import Performance
from upred.files import PathLike
from upred.plotting import style

type Comparison = Mapping[str, Mapping[str, Performance]]
"""Scores by input, and then by method."""

WHOLE = ", whole input"
"""The ending of a method's name that marks it as a compressor run once, not a predictor."""

_AXES = {
    "bits_per_symbol": "bits per symbol (less is better)",
    "squared_error": "total squared error (less is better)",
    "symbols_per_second": "symbols per second (more is better)",
}
_LONGEST_NAME = 40


def draw(comparison: Comparison) -> Figure:
    """Bits, the squared error where a source is known, and speed, with the fewest bits on top."""
    scores = [score for row in comparison.values() for score in row.values()]
    fields = [name for name in _AXES if any(getattr(s, name) is not None for s in scores)]
    height = 0.9 + 0.24 * max(map(len, comparison.values()))
    title = "Which method needs the fewest bits, and how fast is it?"
    figure, axes = style.new_figure(
        title, len(comparison), len(fields), (4.2, height), sharey="row"
    )
    colours = style.colours(
        dict.fromkeys(m for row in comparison.values() for m in _predictors(row))
    )
    for panels, (name, row) in zip(axes, comparison.items(), strict=True):
        methods = sorted(row, key=lambda method: -row[method].bits_per_symbol)
        fills = [colours.get(method, "0.8") for method in methods]
        panels[0].set_title(_short(name), loc="left")
        panels[0].set_yticks(range(len(methods)), map(_short, methods))
        for ax, field in zip(panels, fields, strict=True):
            _draw_bars(ax, [getattr(row[method], field) for method in methods], fills, field)
    return figure


@style.without_tex
def save(comparison: Comparison, path: PathLike) -> None:
    """Write the figure, and its CSV beside it."""
    rows = [
        (name, method, *map(style.rounded, score))
        for name, row in comparison.items()
        for method, score in row.items()
    ]
    style.save(draw(comparison), path, ("input", "method", *Performance._fields), rows)


def _predictors(row: Mapping[str, Performance]) -> list[str]:
    return [method for method in row if not method.endswith(WHOLE)]


def _draw_bars(ax: Any, values: list[Any], fills: list[str], field: str) -> None:
    if None in values:
        ax.set_axis_off()
        return
    speed = field == "symbols_per_second"
    lengths = [value if math.isfinite(value) else 0 for value in values]
    bars = ax.barh(range(len(values)), lengths, color=fills, log=speed)
    labels = [f"{float(f'{value:.2g}'):,.0f}" if speed else f"{value:.4g}" for value in values]
    ax.bar_label(bars, labels, padding=3, fontsize="small")
    if speed:
        ax.set_xlim(min(lengths) / 10, max(lengths) * 30)
    ax.margins(x=0.18, y=0.02)
    ax.set_xlabel(_AXES[field])
    ax.grid(axis="y", visible=False)


def _short(name: str) -> str:
    return style.literal(name if len(name) <= _LONGEST_NAME else "…" + name[1 - _LONGEST_NAME :])
