"""Measured errors against their bounds: panels for each source, with the models overlaid."""

import math
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from numpy.typing import NDArray

from upred.core.checks import checked_integer
from upred.evaluation.errors import Errors, multiples_of_b, printed_multiples
from upred.evaluation.result import CSV_HEADER, Result
from upred.evaluation.single_runs import SingleRuns
from upred.files import PathLike
from upred.kernels.arrays import Floats
from upred.plotting import style

type Results = Result | Mapping[str, Result] | Mapping[str, Mapping[str, Result]]
"""One result, results by model, or results by source and then by model."""

TITLE = "Do the errors stay under their bounds?"
ERRORS = "squared_error", "overgeneralisation", "undergeneralisation"
POINTS = 2000
"""The most lengths at which a curve is drawn."""

_HEADINGS = Errors(
    "squared error", "overgeneralisation", "undergeneralisation (f = {f:g})", "KL in bits"
)._asdict()
_LINES: dict[str, dict[str, Any]] = {
    "proven bound": {"linestyle": (0, (1, 1.2)), "linewidth": 2},
    "the paper's looser bound": {"linestyle": (0, (1, 2)), "linewidth": 1, "alpha": 0.5},
    "yardstick: Universal's bound, not proven here": {"linestyle": "--", "linewidth": 1.2},
    "one run": {"linewidth": 0.5, "alpha": 0.35},
    "a run stays under this, at 95%": {"linestyle": "-.", "linewidth": 1.2},
}
_PROVEN, _PRINTED, _YARDSTICK, _RUN, _RUN_LINE = _LINES
_BAND_ALPHA = 0.2
_HEADROOM = 1.5  # over the highest line: the band of a few runs would flatten every curve
_MOST_COLUMNS = 4


def plot(
    results: Results,
    title: str = TITLE,
    errors: Sequence[str] = ERRORS,
    yardstick: bool = True,
    single_runs: bool = False,
) -> Figure:
    """The errors as they add up, in 95% bands: a row for each source, or a grid for one error.

    A proven bound is dotted in its model's colour. If a model has none, and `Universal` is not
    there itself, the line that `Universal` is held to is dashed as a yardstick. `single_runs` adds
    the runs themselves, and the line that each stays under with probability 95%.
    """
    return _draw(_by_source(results, yardstick, POINTS), title, errors, single_runs)


@style.without_tex
def save_plot(
    results: Results,
    path: PathLike,
    title: str = TITLE,
    errors: Sequence[str] = ERRORS,
    points: int = POINTS,
    single_runs: bool = False,
) -> None:
    """Write `plot`'s figure as a PNG, and beside it the CSV of the points that it shows."""
    groups = _by_source(results, True, checked_integer(points, "points", least=2))
    header = "source", "model", *CSV_HEADER, "yardstick_bits"
    rows = (row for group in groups for row in group.table())
    style.save(_draw(groups, title, errors, single_runs), path, header, rows)


def drawn_steps(n: int, points: int) -> NDArray[np.intp]:
    """The indices at which to draw a curve of length n: all, or some spread along a log axis."""
    if n <= points:
        return np.arange(n)
    return np.unique(np.geomspace(1, n, points).round().astype(np.intp)) - 1


def label_lengths(ax: Axes) -> None:
    """Make the x axis the number of symbols seen, on a log scale."""
    ax.set(xscale="log", xlabel="symbols seen")
    style.write_out_ticks(ax)


class _Group:
    """The results on one source."""

    def __init__(self, name: str, results: Mapping[str, Result], yardstick: bool, points: int):
        self.name = style.literal(textwrap.fill(str(name), 24, max_lines=2, placeholder="…"))
        self._name, self.results, self._points = name, results, points
        self._longest = max(results.values(), key=lambda result: result.n)
        self._yardstick = self._universal_bits() if yardstick else None

    def draw(self, ax: Axes, name: str, colours: Mapping[str, str], single_runs: bool) -> None:
        """Draw one error of every model, with its bounds."""
        for label, result in self.results.items():
            self._draw_curve(ax, result, name, colours[label], label)
            if (bound := result.curves[name].bound) is not None:
                self._draw_line(ax, _PROVEN, bound, colours[label])
            printed = printed_multiples(result.f).get(name)
            if printed and (bits := result.kl.bound) is not None:
                self._draw_line(ax, _PRINTED, bits * printed, colours[label])
            if single_runs and name in result.single_runs:
                self._draw_runs(ax, result.single_runs[name], colours[label])
        if self._yardstick is not None:
            multiple = getattr(multiples_of_b(self._longest.f), name)
            self._draw_line(ax, _YARDSTICK, self._yardstick * multiple, "black")
        highest = max(np.asarray(line.get_ydata()).max(initial=0) for line in ax.lines)
        top = min(ax.get_ylim()[1], _HEADROOM * highest or math.inf)
        ax.set_ylim(-0.02 * top, top)
        label_lengths(ax)

    def table(self) -> Iterator[tuple[object, ...]]:
        """The rows of the figure's CSV."""
        for label, result in self.results.items():
            steps = drawn_steps(result.n, self._points)
            bits = [None] * len(steps) if self._yardstick is None else self._yardstick[steps]
            for numbers, last in zip(result.rows(steps), bits, strict=True):
                yield self._name, label, *map(style.rounded, (*numbers, last))

    def _draw_curve(self, ax: Axes, result: Result, name: str, colour: str, label: str) -> None:
        """One of the result's errors, in its 95% band."""
        curve, steps = result.curves[name], drawn_steps(result.n, self._points)
        finite = steps[np.isfinite(curve.cumulative[steps])]
        mean, margin = curve.cumulative[finite], result.margin(curve)[finite]
        marker = "o" if len(finite) == 1 else None
        width = 1.6 if ax.lines else 2.6  # the first curve still shows under an equal one
        ax.plot(finite + 1, mean, color=colour, lw=width, marker=marker, label=style.literal(label))
        if result.runs > 1:
            low = np.maximum(mean - margin, 0)
            ax.fill_between(finite + 1, low, mean + margin, color=colour, alpha=_BAND_ALPHA, lw=0)
        if len(finite) < len(steps):
            where = (steps[len(finite)] + 1, 0.9)
            ax.annotate("∞", where, xycoords=ax.get_xaxis_transform(), color=colour, size="x-large")

    def _draw_runs(self, ax: Axes, runs: SingleRuns, colour: str) -> None:
        for totals in runs.totals:
            ax.plot(runs.lengths, totals, color=colour, label=_RUN, **_LINES[_RUN])
        self._draw_line(ax, _RUN_LINE, runs.line, colour)

    def _draw_line(self, ax: Axes, kind: str, values: Floats, colour: str) -> None:
        steps = drawn_steps(len(values), self._points)
        ax.plot(steps + 1, values[steps], color=colour, label=kind, **_LINES[kind])

    def _universal_bits(self) -> Floats | None:
        unproven = [result for result in self.results.values() if not result.proven]
        if not unproven or any(r.model.startswith("Universal") for r in self.results.values()):
            return None
        from upred.predictors.universal import Universal  # its kernels load only if it is needed

        source = unproven[0].source
        return Universal(source.alphabet).bound(source, self._longest.n).bits


def _by_source(results: Any, yardstick: bool, points: int) -> list[_Group]:
    if isinstance(results, Result):
        results = {results.model.partition("(")[0]: results}
    if _holds(results, Result):
        results = {"": results}
    if not (_holds(results, Mapping) and all(_holds(row, Result) for row in results.values())):
        raise ValueError("expected what measure or sweep returns, or a dict of results by model")
    return [_Group(name, row, yardstick, points) for name, row in results.items()]


def _holds(values: object, kind: type) -> bool:
    return isinstance(values, Mapping) and {isinstance(v, kind) for v in values.values()} == {True}


def _draw(groups: list[_Group], title: str, errors: Sequence[str], single_runs: bool) -> Figure:
    errors = [errors] if isinstance(errors, str) else errors
    if not errors or not set(errors) <= _HEADINGS.keys():
        raise ValueError(f"errors must name some of {', '.join(_HEADINGS)}, not {errors!r}")
    results = [result for group in groups for result in group.results.values()]
    if len(factors := {result.f for result in results}) > 1:
        raise ValueError(f"results that share a figure must share f, not {sorted(factors)}")
    headings = [_HEADINGS[name].format(f=results[0].f) for name in errors]
    figure, axes = (_table if len(errors) > 1 else _grid)(groups, title, headings)
    colours = style.colours(dict.fromkeys(label for group in groups for label in group.results))
    for group, panels in zip(groups, axes, strict=True):
        for ax, name in zip(panels, errors, strict=True):
            group.draw(ax, name, colours, single_runs)
    for ax in figure.axes:
        ax.xaxis.label.set_visible(ax.get_subplotspec().is_last_row())  # type: ignore[union-attr]
    _legend(figure, colours, sampled=any(result.runs > 1 for result in results))
    return figure


def _table(groups: list[_Group], title: str, headings: list[str]) -> tuple[Figure, Any]:
    """A row of panels for each source, and a column for each error."""
    panel = 3.7, 3.4 if len(groups) == 1 else 2.3
    figure, axes = style.new_figure(title, len(groups), len(headings), panel, sharex=True)
    for ax, heading in zip(axes[0], headings, strict=True):
        ax.set_title(heading, fontsize="medium")
    for ax, group in zip(axes[:, 0], groups, strict=True):
        label = ax.set_ylabel("expected total")
        ax.annotate(
            group.name, (-0.4, 0.5), xycoords=label, rotation=90, ha="right", va="center",
            fontweight="bold", multialignment="center",
        )  # fmt: skip
    return figure, axes


def _grid(groups: list[_Group], title: str, headings: list[str]) -> tuple[Figure, Any]:
    """One panel for each source, wrapped into rows."""
    rows = math.ceil(len(groups) / _MOST_COLUMNS)
    figure, axes = style.new_figure(title, rows, math.ceil(len(groups) / rows), (3.2, 2.9))
    for ax in axes[:, 0]:
        ax.set_ylabel(f"expected total {headings[0]}")
    for ax, group in zip(axes.flat, groups, strict=False):
        ax.set_title(group.name, fontsize="medium")
    for ax in axes.flat[len(groups) :]:
        ax.remove()
    return figure, axes.reshape(-1, 1)[: len(groups)]


def _legend(figure: Figure, colours: Mapping[str, str], sampled: bool) -> None:
    entries: list[tuple[Any, str]] = [
        (Line2D([], [], color=colour, linewidth=2.5), style.literal(label))
        for label, colour in colours.items()
    ]
    lines = [line for ax in figure.axes for line in ax.lines]
    for kind, look in _LINES.items():
        if used := {line.get_color() for line in lines if line.get_label() == kind}:
            colour = used.pop() if len(used) == 1 else "black"
            entries.append((Line2D([], [], color=colour, **look), kind))
    if sampled:
        entries.append((Patch(color=style.GREY, alpha=_BAND_ALPHA, linewidth=0), "95% band"))
    style.legend_below(figure, entries)
