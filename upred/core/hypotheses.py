"""Explanations as plain data: models give them, and commands and figures show them."""

from collections.abc import Callable
from typing import NamedTuple

_DOT_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;", "\0": "\\\\x00"})


class Edge(NamedTuple):
    """An arrow between two states, by their numbers. Its label may have several lines."""

    source: int
    target: int
    label: str


class Diagram(NamedTuple):
    """A label for each state, of which the first is initial, and the arrows between them.

    Arrows with the same ends are drawn as one, with their labels on separate lines.
    """

    states: tuple[str, ...]
    edges: tuple[Edge, ...]

    def arrows(self) -> dict[tuple[int, int], list[str]]:
        """The lines of the label of each arrow, by its ends."""
        lines: dict[tuple[int, int], list[str]] = {}
        for source, target, label in self.edges:
            if not (0 <= source < len(self.states) and 0 <= target < len(self.states)):
                raise ValueError(f"edge {source}→{target} leaves the {len(self.states)} states")
            lines.setdefault((source, target), []).extend(label.split("\n"))
        return lines

    def dot(self) -> str:
        """The diagram in Graphviz's DOT language."""
        lines = ["rankdir=LR", "node [shape=circle]", "start [shape=point]", "start -> 0"]
        lines += [f"{state} {_label(text.splitlines())}" for state, text in enumerate(self.states)]
        lines += [f"{a} -> {b} {_label(label)}" for (a, b), label in self.arrows().items()]
        return "digraph {\n" + "".join(f"  {line}\n" for line in lines) + "}\n"


def _label(lines: list[str]) -> str:
    """A DOT attribute that shows these lines as they are."""
    escaped = "\\n".join(line.translate(_DOT_ESCAPES) for line in lines)
    return f'[label="{escaped}"]'


class Hypothesis(NamedTuple):
    """One explanation of the history: its text, its length under the prior, and its share now."""

    text: str
    bits: float
    posterior: float
    diagram: Diagram | None = None

    def reworded(self, reword: Callable[[str], str]) -> Hypothesis:
        """The same hypothesis, with its text and its diagram's labels rewritten."""
        if self.diagram is None:
            return self._replace(text=reword(self.text))
        edges = tuple(Edge(a, b, reword(label)) for a, b, label in self.diagram.edges)
        diagram = Diagram(tuple(map(reword, self.diagram.states)), edges)
        return self._replace(text=reword(self.text), diagram=diagram)
