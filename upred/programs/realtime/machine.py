"""One step of a program, as kernels run it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from upred.descriptions import Device
from upred.kernels.jit import inline, natural

type Record = Any
type Bytes = NDArray[np.uint8]
type Cells = NDArray[np.int32]

MAX_SYMBOLS = 16
MAX_STATES = 12
MAX_DEVICES = 3
MAX_MOVE = 3
MAX_CELLS = 1024  # rules and contexts of one program

COUNTER, STACK, HEAD = int(Device.COUNTER), int(Device.STACK), int(Device.HEAD)
NOTHING, SYMBOL, MARK, VIEW, BOTH = range(5)  # in the order of `descriptions.Key`
NO_SYMBOL = -1

# A rule is one of these two, or a byte for its next state and a byte for each device's move.
UNSET, RESTART = -1, -2

HEADER = [
    ("size", np.int16),  # of the alphabet. As a symbol, it is the blank
    ("end", np.int16),  # the alphabet's end, or NO_SYMBOL
    ("states", np.int16),
    ("devices", np.int16),
    ("kind", np.int16, MAX_DEVICES),
    ("key", np.int16),
    ("mark", np.int16),  # NO_SYMBOL unless the key is MARK
    ("last", np.int16),  # whether the context includes the previous symbol
    ("separator", np.int16),  # a symbol that always restarts the program, or NO_SYMBOL
    ("guesses", np.int16),  # whether a hidden coin may move it from state 0 to state 1
    # Set by `lay_out`:
    ("views", np.int32),  # how many things the memory can show
    ("symbol_stride", np.int32),
    ("view_stride", np.int32),
    ("keys", np.int32),  # rules per state
    ("rules", np.int32),
    ("contexts", np.int32),
    # Kept by `prior.add_rule`:
    ("reached", np.int16),  # a bit for each state that a rule leads to
    ("moved", np.int16),  # a bit for each device that a rule moves
    ("bits", np.float64),  # the length of the header and the rules so far
]
PROGRAM = np.dtype(HEADER, align=True)

REGISTERS = [
    ("state", np.int32),
    ("previous", np.int32),
    ("value", np.int64, MAX_DEVICES),  # a count, a stack's depth or a head's position
    ("stack", np.int64),  # where the stack starts: with a blank, then its symbols
]


@inline
def radix(program: Record, device: int) -> int:
    """How many things a device can show."""
    return 3 if program.kind[device] == COUNTER else program.size + 1


@inline
def lay_out(program: Record) -> None:
    """Work out the sizes of a program's tables from its header."""
    views = 1
    for device in range(program.devices):
        views *= radix(program, device)
    by_view = program.key == VIEW or program.key == BOTH
    by_symbol = program.key == SYMBOL or program.key == BOTH
    program.views, program.view_stride = views, by_view
    keys = views if by_view else 1
    program.symbol_stride = keys * by_symbol
    program.keys = 2 if program.key == MARK else keys * program.size if by_symbol else keys
    program.rules = program.states * program.keys
    program.contexts = program.states * views * (program.size + 1 if program.last else 1)


@inline
def has_stack(program: Record) -> bool:
    """Whether one of the devices is a stack."""
    return count_devices(program, STACK) > 0


@inline
def count_devices(program: Record, kind: int) -> int:
    """How many of the devices are of this kind."""
    count = 0
    for device in range(program.devices):
        count += program.kind[device] == kind
    return count


@inline
def next_state(rule: int) -> int:
    """The state that a rule leads to."""
    return rule & 255


@inline
def move(rule: int, device: int) -> int:
    """What a rule does to a device."""
    return (((rule >> 8 * (device + 1)) & 255) ^ 4) - 4  # three bits with a sign


@inline
def with_state(rule: int, state: int) -> int:
    """The rule, leading to another state."""
    return (rule & ~255) | state


@inline
def with_move(rule: int, device: int, amount: int) -> int:
    """The rule, with another move for this device."""
    shift = 8 * (device + 1)
    return (rule & ~(255 << shift)) | ((amount & 7) << shift)


@inline
def restart(program: Record, run: Record, time: int) -> None:
    """Return to state 0 with an empty memory and every head at the present."""
    run.state = 0
    for device in range(MAX_DEVICES):
        if device == program.devices:
            break
        run.value[device] = time if program.kind[device] == HEAD else 0


@inline
def start(program: Record, run: Record) -> None:
    """Prepare for the first symbol, as if it came after a separator."""
    restart(program, run, 0)
    run.previous = program.size if program.separator == NO_SYMBOL else program.separator


@inline
def view(program: Record, run: Record, stacks: Bytes, history: Bytes, time: int) -> int:
    """What the memory shows, as one number, when the history has `time` symbols."""
    shown = 0
    for device in range(MAX_DEVICES):
        if device == program.devices:
            break
        kind, value = program.kind[device], run.value[device]
        if kind == COUNTER:
            shown = 3 * shown + (value > 0) + 2 * (value < 0)
        elif kind == STACK:
            shown = (program.size + 1) * shown + stacks[natural(run.stack + value)]
        else:
            symbol = history[natural(value)] if value < time else program.size
            shown = (program.size + 1) * shown + symbol
    return shown


@inline
def context(program: Record, run: Record, stacks: Bytes, history: Bytes, time: int) -> int:
    """The context in which symbol number `time` is predicted."""
    index: int = run.state * program.views + view(program, run, stacks, history, time)
    return index * (program.size + 1) + run.previous if program.last else index


@inline
def rule_at(program: Record, state: int, symbol: int, shown: int) -> int:
    """Where the rule for this state, symbol and view is in the program's table."""
    key = symbol * program.symbol_stride + (symbol == program.mark) + shown * program.view_stride
    return state * program.keys + key  # type: ignore[no-any-return]


@inline
def rule_due(program: Record, run: Record, stacks: Bytes, history: Bytes, time: int) -> int:
    """Where the rule is that answers the last of `time` symbols."""
    shown = view(program, run, stacks, history, time) if program.view_stride else 0
    return rule_at(program, run.state, history[natural(time - 1)], shown)


@inline
def apply(program: Record, run: Record, rule: int, stacks: Bytes, symbol: int, time: int) -> None:
    """Carry out a rule on the last of `time` symbols."""
    run.previous = symbol
    if rule == RESTART:
        restart(program, run, time)
        return
    run.state = next_state(rule)
    for device in range(MAX_DEVICES):
        if device == program.devices:
            break
        value = run.value[device] + move(rule, device)
        if program.kind[device] == STACK:
            above = natural(run.stack + run.value[device] + 1)  # it shows only after a push
            stacks[above] = symbol
            value = max(value, 0)
        run.value[device] = value
