"""Programs for people: as text and as a state diagram, and from a source's description."""

import math
from collections.abc import Hashable, Sequence
from itertools import product
from types import SimpleNamespace
from typing import Any

from upred.core.alphabet import Alphabet
from upred.core.hypotheses import Diagram, Edge, Hypothesis
from upred.descriptions import RESTART, Device, Key, Machine, Rule
from upred.programs.realtime import machine, prior
from upred.programs.realtime.machine import NO_SYMBOL, PROGRAM, UNSET, Bytes
from upred.programs.realtime.population import Program
from upred.programs.realtime.summary import summary

_SIGNS = 0, 1, -1  # a counter's views
_ANY_OTHER = -1


def end_index(alphabet: Alphabet) -> int:
    """The index of the alphabet's end, for a program's header."""
    return NO_SYMBOL if alphabet.end is None else alphabet.index(alphabet.end)


def description_bits(source: Machine, alphabet: Alphabet) -> float:
    """The length of the described program, or infinity if the enumeration leaves it out."""
    plain = source.states == 1 and not source.memory
    if len(source.memory) > machine.MAX_DEVICES or source.states > machine.MAX_STATES:
        return math.inf
    marked = source.key == Key.MARK and not plain
    program = SimpleNamespace(
        size=len(alphabet),
        end=end_index(alphabet),
        states=source.states,
        devices=len(source.memory),
        kind=[int(device) for device in source.memory],
        key=machine.NOTHING if plain else list(Key).index(source.key),
        mark=alphabet.index(source.mark) if marked else NO_SYMBOL,
        last=source.last,
        separator=NO_SYMBOL if source.separator is None else alphabet.index(source.separator),
        guesses=False,
    )
    prior.begin(program)
    for rule in source.rules.values():
        if any(abs(amount) > machine.MAX_MOVE for amount in rule.moves):
            return math.inf
        prior.add_rule(program, _packed(rule))
    return float(program.bits) if _uses_everything(source) else math.inf


def _packed(rule: Rule) -> int:
    if rule == RESTART:
        return machine.RESTART
    packed = rule.state
    for device, amount in enumerate(rule.moves):
        packed = machine.with_move(packed, device, amount)
    return packed


def _uses_everything(source: Machine) -> bool:
    """Whether every state can be reached and every counter and stack moves."""
    reached = {0}
    for _ in range(source.states):
        reached |= {max(rule.state, 0) for key, rule in source.rules.items() if key[0] in reached}
    moved = {d for rule in source.rules.values() for d, amount in enumerate(rule.moves) if amount}
    idle = [kind for d, kind in enumerate(source.memory) if d not in moved]
    return len(reached) == source.states and all(kind == Device.HEAD for kind in idle)


def hypothesis(
    program: Program, symbols: Sequence[Hashable], posterior: float, history: Bytes | None = None
) -> Hypothesis:
    """The pattern learned from the history, if it is short, then the program, and its diagram.

    Equivalent numberings give the same text. The name `...` stands for several symbols.
    """
    listing = _Listing(program, symbols)
    text = listing.text()
    if history is not None and len(history) and symbols[int(history.max())] is not ...:
        text = "\n".join(filter(None, [summary(program, history, symbols), text]))
    return Hypothesis(text, listing.header.bits, posterior, listing.diagram())


class _Listing:
    """A program's rules, with states numbered in order of reach and counters that first go up."""

    def __init__(self, program: Program, symbols: Sequence[Hashable]) -> None:
        fields = {name: program.header[name][0].tolist() for name in PROGRAM.names or ()}
        self.header = header = SimpleNamespace(**fields)
        self.symbols = [repr(symbol) for symbol in symbols]
        self.kinds = [Device(kind) for kind in header.kind[: header.devices]]
        self.signs = [0] * header.devices
        self.order = [0, 1] if header.guesses else [0]
        found = []
        for state in self.order:
            for symbol, shown, index in self._cases(state):
                if (rule := int(program.rules[index])) != UNSET:
                    self._note(rule)
                    found.append((self.order.index(state), symbol, shown, rule))
        self.edges = [
            Edge(state, self._target(rule), self._label(symbol, shown, rule))
            for state, symbol, shown, rule in found
        ]

    def text(self) -> str:
        header, count = self.header, len(self.order)
        parts = [f"{count} state{'s' * (count > 1)}", *map(self._device, range(header.devices))]
        shown = ["state"] * (count > 1) + ["memory"] * bool(self.kinds)
        shown += ["last symbol"] * header.last
        basis = "predicts from " + (", ".join(shown) or "frequencies")
        clauses = [f"program with {', '.join(parts)}: {basis}"]
        for source, target, label in self.edges + self._implicit_edges():
            if count > 1:
                clauses.append(f"{source}→{target} {label}" if source >= 0 else label)
            elif self.kinds:
                clauses.append(label)
        return "; ".join(clauses)

    def diagram(self) -> Diagram:
        states = range(len(self.order))
        edges = list(self.edges)
        for edge in self._implicit_edges():
            edges += [edge] if edge.source >= 0 else [edge._replace(source=s) for s in states]
        return Diagram(tuple(map(str, states)), tuple(edges))

    def _implicit_edges(self) -> list[Edge]:
        """What the header adds to the rules. A source of -1 stands for every state."""
        edges = [Edge(0, 1, "by a hidden guess")] * self.header.guesses
        if self.header.separator != NO_SYMBOL:
            edges.append(Edge(-1, 0, f"on {self.symbols[self.header.separator]}: restart"))
        return edges

    def _cases(self, state: int) -> list[tuple[int | None, tuple[int, ...] | None, int]]:
        """Each symbol and view that has a rule of its own, and where that rule is."""
        header = self.header
        symbols: Sequence[int | None] = range(header.size) if header.symbol_stride else [None]
        if header.key == machine.MARK:
            symbols = [_ANY_OTHER, header.mark]
        radices = [range(machine.radix(header, device)) for device in range(header.devices)]
        views: list[Any] = list(product(*radices)) if header.view_stride else [None]
        return [
            (symbol, shown, machine.rule_at(header, state, self._stand_in(symbol), number))
            for symbol in symbols
            for number, shown in enumerate(views)
        ]

    def _stand_in(self, symbol: int | None) -> int:
        return self.header.size if symbol is None or symbol == _ANY_OTHER else symbol

    def _note(self, rule: int) -> None:
        if rule == machine.RESTART:
            return
        if machine.next_state(rule) not in self.order:
            self.order.append(machine.next_state(rule))
        for device, kind in enumerate(self.kinds):
            if not self.signs[device] and (amount := machine.move(rule, device)):
                self.signs[device] = -1 if kind == Device.COUNTER and amount < 0 else 1

    def _target(self, rule: int) -> int:
        return 0 if rule == machine.RESTART else self.order.index(machine.next_state(rule))

    def _name(self, device: int) -> str:
        kind = self.kinds[device]
        number = f" {self.kinds[: device + 1].count(kind)}" * (self.kinds.count(kind) > 1)
        return kind.name.lower() + number

    def _device(self, device: int) -> str:
        name = self._name(device)
        return name if name[-1].isdigit() else f"a {name}"

    def _label(self, symbol: int | None, shown: tuple[int, ...] | None, rule: int) -> str:
        tests = [self._test(device, value) for device, value in enumerate(shown or ())]
        if symbol is not None:
            other = f"not {self.symbols[self.header.mark]}"
            tests.insert(0, other if symbol == _ANY_OTHER else self.symbols[symbol])
        condition = "on " + (" and ".join(tests) or "any symbol")
        if rule == machine.RESTART:
            return f"{condition}: restart"
        moves = [(d, machine.move(rule, d)) for d in range(len(self.kinds))]
        actions = [self._action(device, amount) for device, amount in moves if amount]
        if not actions and len(self.order) > 1:
            return condition
        return f"{condition}: {', '.join(actions) or 'no move'}"

    def _test(self, device: int, value: int) -> str:
        name = self._name(device)
        if self.kinds[device] == Device.COUNTER:
            return f"{name} {'=><'[_SIGNS[value] * (self.signs[device] or 1)]} 0"
        return f"{name} shows {self.symbols[value] if value < self.header.size else 'nothing'}"

    def _action(self, device: int, amount: int) -> str:
        if self.kinds[device] == Device.STACK:
            return "push" if amount > 0 else "pop"
        if self.kinds[device] == Device.HEAD:
            return f"advance {self._name(device)}"
        return f"{self._name(device)} {amount * self.signs[device]:+d}"
