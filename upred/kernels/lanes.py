"""Sixteen floats as one value in a kernel, and a few other instructions that numba lacks.

numba does not vectorise loops as short as the mixer's, so these go to LLVM as vector instructions,
which it maps to whatever the processor has. They work in compiled code only.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

LANES = 16

type Lanes = Any
"""Supports +, − and ×, with other lanes or with a number on the right."""

_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_INTEGERS = ir.VectorType(ir.IntType(32), LANES)
_LANES = type("LanesType", (types.Type,), {})("Lanes")
register_model(type(_LANES))(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def _instruction(result: Any) -> Callable[[Callable[..., Any]], Any]:
    """Make a function for kernels out of `emit(context, builder, types, *values)`."""

    def define(emit: Callable[..., Any]) -> Any:
        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            value = emit(context, builder, signature.args, *values)
            return context.get_dummy_value() if result is types.void else value

        type_callable(emit)(lambda _: lambda first, second=None: result)
        lower_builtin(emit, types.VarArg(types.Any))(lower)
        return emit

    return define


def _address(context: Any, builder: Any, kind: Any, array: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(data, _FLOATS.as_pointer())


def _shuffle(builder: Any, vector: Any, lanes: list[int]) -> Any:
    mask = ir.Constant(ir.VectorType(ir.IntType(32), len(lanes)), lanes)
    return builder.shuffle_vector(vector, vector, mask)


@_instruction(_LANES)
def load(context: Any, builder: Any, kinds: Any, array: Any) -> Any:
    """load(array): the contents of a float32 array of `LANES` elements."""
    return builder.load(_address(context, builder, kinds[0], array), align=4)


@_instruction(types.void)
def store(context: Any, builder: Any, kinds: Any, array: Any, lanes: Any) -> None:
    """store(array, lanes): the reverse of `load`."""
    builder.store(lanes, _address(context, builder, kinds[0], array), align=4)


@_instruction(types.float32)
def total(context: Any, builder: Any, kinds: Any, lanes: Any) -> Any:
    """total(lanes): their sum, added in the same order on every processor."""
    while half := lanes.type.count // 2:
        low, high = list(range(half)), list(range(half, 2 * half))
        lanes = builder.fadd(_shuffle(builder, lanes, low), _shuffle(builder, lanes, high))
    return builder.extract_element(lanes, ir.IntType(32)(0))


@_instruction(_LANES)
def stretch(context: Any, builder: Any, kinds: Any, p: Any) -> Any:
    """stretch(p): ln(p / (1 − p)) to within 0.06, since a float's bits are nearly its logarithm."""
    q = builder.fsub(_FLOATS([1.0] * LANES), p)
    difference = builder.sub(builder.bitcast(p, _INTEGERS), builder.bitcast(q, _INTEGERS))
    return builder.fmul(builder.sitofp(difference, _FLOATS), _FLOATS([math.log(2) / 2**23] * LANES))


@_instruction(types.float32)
def rough_exp(context: Any, builder: Any, kinds: Any, x: Any) -> Any:
    """rough_exp(x): e^x of a float32 to within 6%, by the reverse of that trick."""
    scaled = builder.fptosi(builder.fmul(x, x.type(2**23 / math.log(2))), ir.IntType(32))
    return builder.bitcast(builder.add(scaled, scaled.type(127 << 23)), x.type)


@_instruction(types.uint64)
def lowest_bit(context: Any, builder: Any, kinds: Any, bits: Any) -> Any:
    """lowest_bit(bits): the position of the lowest 1 in an int64 that has one."""
    return builder.cttz(bits, ir.IntType(1)(1))


@_instruction(types.void)
def prefetch(context: Any, builder: Any, kinds: Any, target: Any, index: Any = None) -> None:
    """prefetch(record) or prefetch(vector, index): start to bring it into the cache."""
    if index is not None:
        target = builder.gep(context.make_array(kinds[0])(context, builder, target).data, [index])
    flag = ir.IntType(32)
    signature = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, flag, flag, flag])
    hint = cgutils.get_or_insert_function(builder.module, signature, "llvm.prefetch.p0")
    for_reading, keep_close, as_data = flag(0), flag(3), flag(1)
    address = builder.bitcast(target, cgutils.voidptr_t)
    builder.call(hint, [address, for_reading, keep_close, as_data])


def _define_arithmetic(operation: Callable[..., Any], instruction: str) -> None:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        left, right = values
        if signature.args[1] != _LANES:
            number = context.cast(builder, right, signature.args[1], types.float32)
            first = builder.insert_element(_FLOATS(None), number, ir.IntType(32)(0))
            right = _shuffle(builder, first, [0] * LANES)
        return getattr(builder, instruction)(left, right)

    type_callable(operation)(lambda _: lambda left, right: _LANES if left == _LANES else None)
    lower_builtin(operation, type(_LANES), types.Any)(lower)


_define_arithmetic(operator.add, "fadd")
_define_arithmetic(operator.sub, "fsub")
_define_arithmetic(operator.mul, "fmul")
