"""Feature structures, with unification and its complement, generalisation.

A structure is a rooted graph: an atom, or features that lead to further structures. Two paths may
lead to one node, which is how a word passes meaning to and from its neighbours. Under subsumption
structures form a lattice, with unification as the join and generalisation as the meet.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping
from typing import Any, Self

type Path = tuple[str, ...]
type _Value = str | int
"""An atom, or the number of a node."""
type _Features = Callable[[Any], Mapping[str, Any]]


class FeatureStructure:
    """Made from nested dicts with str atoms. A dict that appears twice is one shared node.

    `a | b` is the unification, or None if they clash; `a & b` is the generalisation; `a <= b` says
    that `a` subsumes `b`, which holds all that `a` does. Equal atoms are always one node.
    """

    __slots__ = ("nodes", "root")

    def __init__(self, value: Mapping[str, Any] | str) -> None:
        held: dict[int, Mapping[str, Any]] = {}

        def key(item: object) -> _Value:
            if isinstance(item, str):
                return item
            if not isinstance(item, Mapping) or not all(isinstance(name, str) for name in item):
                raise ValueError(
                    f"a feature's value must be a string or a dict of features, not {item!r}"
                )
            held[id(item)] = item
            return id(item)

        self.root, self.nodes = _numbered(key(value), held.__getitem__, key)

    @classmethod
    def _made(cls, root: Any, features: _Features, key: Callable[[Any], Hashable]) -> Self:
        structure = object.__new__(cls)
        structure.root, structure.nodes = _numbered(key(root), features, key)
        return structure

    __iter__ = None  # `__getitem__` takes features, so it is no sequence

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, FeatureStructure):
            return False
        return self.root == other.root and self.nodes == other.nodes

    def __hash__(self) -> int:
        return hash(tuple(tuple(node.items()) for node in self.nodes))

    def __repr__(self) -> str:
        arrivals = Counter([self.root, *(to for node in self.nodes for to in node.values())])
        tags: dict[int, str] = {}

        def shown(at: _Value) -> str:
            if isinstance(at, str) or at in tags:
                return at if isinstance(at, str) else tags[at]
            if arrivals[at] > 1:
                tags[at] = f"#{len(tags) + 1}"
            features = ", ".join(f"{f}: {shown(to)}" for f, to in self.nodes[at].items())
            return f"{tags.get(at, '')}[{features}]"

        return shown(self.root)

    def __getitem__(self, path: str | Path) -> Self:
        """The structure under a feature or a path."""
        at = self.root
        for feature in (path,) if isinstance(path, str) else path:
            at = self.features(at)[feature]
        return self._made(at, self.features, lambda value: value)

    def __and__(self, other: FeatureStructure) -> Self:
        def common(pair: tuple[_Value, _Value]) -> dict[str, tuple[_Value, _Value]]:
            ours, theirs = self.features(pair[0]), other.features(pair[1])
            return {f: (to, theirs[f]) for f, to in ours.items() if f in theirs}

        def key(pair: tuple[_Value, _Value]) -> Hashable:
            return pair[0] if isinstance(pair[0], str) and pair[0] == pair[1] else pair

        return self._made((self.root, other.root), common, key)

    def __or__(self, other: FeatureStructure) -> Self | None:
        return self.unify(other)

    def __le__(self, other: FeatureStructure) -> bool:
        return self & other == self

    def unify(self, other: FeatureStructure, at: Path = ()) -> Self | None:
        """The least structure that holds this one and, at the path, the other. None on a clash."""
        nodes = [dict(node) for node in self.nodes]

        def shifted(value: _Value) -> _Value:
            return value if isinstance(value, str) else value + len(self.nodes)

        nodes += [{f: shifted(to) for f, to in node.items()} for node in other.nodes]
        root = shifted(other.root)
        for feature in reversed(at):
            nodes.append({feature: root})
            root = len(nodes) - 1
        merged: dict[_Value, _Value] = {}

        def find(value: _Value) -> _Value:
            while value in merged:
                value = merged[value]
            return value

        pending = [(self.root, root)]
        while pending:
            ours, theirs = map(find, pending.pop())
            if ours == theirs:
                continue
            if isinstance(ours, str):
                ours, theirs = theirs, ours
            if isinstance(ours, str) or (isinstance(theirs, str) and nodes[ours]):
                return None
            merged[ours] = theirs
            pending += [(to, nodes[int(theirs)].setdefault(f, to)) for f, to in nodes[ours].items()]
        return self._made(self.root, nodes.__getitem__, find)

    def features(self, value: _Value) -> dict[str, _Value]:
        """Where each feature of a node leads. An atom has none."""
        return {} if isinstance(value, str) else self.nodes[value]

    def facts(self) -> dict[Path, str]:
        """The atom at the end of each path. Paths that go round a cycle are left out."""

        def below(at: _Value, path: Path, passed: frozenset[int]) -> Iterator[tuple[Path, str]]:
            if isinstance(at, str):
                yield path, at
            elif at not in passed:
                for feature, to in self.nodes[at].items():
                    yield from below(to, (*path, feature), passed | {at})

        return dict(below(self.root, (), frozenset()))

    def to_dict(self) -> dict[str, Any]:
        """Its facts as nested dicts."""
        if isinstance(self.root, str):
            raise ValueError(f"a meaning needs features, and {self!r} is an atom")
        return nested(self.facts())[()]

    def bare(self) -> FeatureStructure:
        """Its facts alone: without sharing, and without features that lead to no atom."""
        return FeatureStructure(self.to_dict())


def nested(facts: Mapping[Path, str]) -> dict[Path, dict[str, Any]]:
    """Nested dicts that hold the facts: the one at each path."""
    nodes: dict[Path, dict[str, Any]] = {(): {}}
    for path, atom in facts.items():
        for depth in range(1, len(path)):
            nodes[path[:depth]] = nodes[path[: depth - 1]].setdefault(path[depth - 1], {})
        nodes[path[:-1]][path[-1]] = atom
    return nodes


def _numbered(
    root: Hashable, features: _Features, key: Callable[[Any], Hashable]
) -> tuple[_Value, list[dict[str, _Value]]]:
    """A graph's root and nodes, numbered breadth first so that equal graphs are equal.

    `key` gives the atom, or else the identity of the node, that a feature's value stands for.
    """
    keys: list[Hashable] = []
    numbers: dict[Hashable, int] = {}

    def number(at: Hashable) -> _Value:
        if isinstance(at, str):
            return at
        if numbers.setdefault(at, len(keys)) == len(keys):
            keys.append(at)
        return numbers[at]

    first = number(root)
    return first, [{f: number(key(to)) for f, to in sorted(features(at).items())} for at in keys]
