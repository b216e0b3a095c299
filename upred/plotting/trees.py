"""Parse trees, drawn with their words in a row at the bottom."""

from collections.abc import Sequence
from typing import NamedTuple

from matplotlib.axes import Axes

from upred.files import PathLike
from upred.plotting import style
from upred.readers.trees import Tree

TITLE = "What is each sentence's likeliest tree?"

_LETTER, _LEVEL = 0.09, 0.42  # inches
_MOST_INCHES = 60


class _PlacedNode(NamedTuple):
    text: str
    x: float  # in letters
    height: int  # 0 for a word
    children: list[_PlacedNode]


def _layout(tree: Tree) -> list[_PlacedNode]:
    """The nodes, each above the middle of its children, and the root last."""
    nodes: list[_PlacedNode] = []
    opened: list[tuple[str, list[_PlacedNode]]] = [("", [])]
    room = 2 + max(len(node.label) for node in tree.walk() if isinstance(node, Tree))
    right = 0.0
    for node in tree.walk():
        if isinstance(node, Tree):
            opened.append((node.label, []))
            if node.children:
                continue
            node = "ε"
        if node is None:
            label, below = opened.pop()
            height = 1 + max(child.height for child in below)
            nodes.append(_PlacedNode(label, (below[0].x + below[-1].x) / 2, height, below))
        else:
            width = max(room, len(node) + 2)
            nodes.append(_PlacedNode(node, right + width / 2, 0, []))
            right += width
        opened[-1][1].append(nodes[-1])
    return nodes


def _draw(ax: Axes, nodes: list[_PlacedNode], width: float) -> None:
    for text, x, height, children in nodes:
        colour = style.BLUE if height else "black"
        ax.text(x, height, style.literal(text), color=colour, ha="center", va="center")
        for child in children:
            ax.plot([x, child.x], [height - 0.22, child.height + 0.25], color=style.GREY, lw=0.8)
    ax.set(xlim=(0, width), ylim=(-0.5, nodes[-1].height + 0.5))
    ax.set_axis_off()


@style.without_tex
def save_trees(trees: Sequence[Tree], path: PathLike, title: str = TITLE) -> None:
    """Write the figure of some trees, one above another, and a CSV of them as text."""
    layouts = [_layout(tree) for tree in trees]
    width = max(node.x + len(node.text) for nodes in layouts for node in nodes)
    width = max(width, 60)
    heights = [nodes[-1].height + 2 for nodes in layouts]
    size = min(width * _LETTER, _MOST_INCHES), min(sum(heights) * _LEVEL, _MOST_INCHES) / len(trees)
    figure, axes = style.new_figure(title, len(trees), panel=size, height_ratios=heights)
    for ax, nodes, tree in zip(axes.flat, layouts, trees, strict=True):
        _draw(ax, nodes, width)
        ax.set_title(f"{tree.bits:,.1f} bits", loc="left", fontsize="medium", color=style.GREY)
    style.save(figure, path, ("tree", "bits"), ((str(t), style.rounded(t.bits)) for t in trees))
