"""Short vectors for kernels: one operation acts on every lane at once.

numba vectorises only long, simple loops, and a tree's nodes or a box of plots are short. These
values stay in the processor's vector registers and take `+ - * / > >= & | ^ << >>`, with a number
on the right standing for itself in every lane. LLVM maps them to whatever instructions the
processor has.

Nothing here checks bounds. numba's cache does not see this file: after changing it, delete the
`__pycache__` folders under `core`.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

SIMD_WIDTH = 16


class Vector(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Vector({dtype})")


@register_model(Vector)
class _InRegisters(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Vector) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, SIMD_WIDTH))


def _shuffle(builder: Any, vector: Any, picks: list[int]) -> Any:
    """The lanes `picks` of `vector`; a pick past its end gives zero."""
    positions = ir.Constant(ir.VectorType(ir.IntType(32), len(picks)), picks)
    return builder.shuffle_vector(vector, ir.Constant(vector.type, None), positions)


def _as_lanes(context: Any, builder: Any, value: Any, given: Any, wanted: Vector) -> Any:
    if isinstance(given, Vector):
        return value
    number = context.cast(builder, value, given, wanted.dtype)
    empty = ir.Constant(context.get_value_type(wanted), None)
    first = builder.insert_element(empty, number, ir.IntType(32)(0))
    return _shuffle(builder, first, [0] * SIMD_WIDTH)


def _address(context: Any, builder: Any, signature: Any, arguments: Any, lanes: Vector) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    element = builder.gep(array.data, [arguments[1]])
    return builder.bitcast(element, context.get_value_type(lanes).as_pointer())


@intrinsic
def load(_: Any, array: Any, start: Any) -> Any:
    """The elements of a contiguous `array` from the flat position `start`."""
    lanes = Vector(array.dtype)

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments, lanes), align=1)

    return lanes(array, types.intp), build


@intrinsic
def spread(_: Any, number: Any) -> Any:
    """`number` in every lane."""
    lanes = Vector(number)

    def build(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return _as_lanes(context, builder, arguments[0], number, lanes)

    return lanes(number), build


@intrinsic
def store(_: Any, array: Any, start: Any, lanes: Any) -> Any:
    """Write `lanes` to a contiguous `array` of their type, from the flat position `start`."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments, lanes), 1)

    return types.void(array, types.intp, Vector(array.dtype)), build


@intrinsic
def where(_: Any, mask: Any, chosen: Any, otherwise: Any) -> Any:
    """Like `np.where`; `chosen` may be a number."""

    def build(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        lanes = _as_lanes(context, builder, arguments[1], chosen, otherwise)
        return builder.select(arguments[0], lanes, arguments[2])

    return otherwise(mask, chosen, otherwise), build


@intrinsic
def running_sum(_: Any, lanes: Any) -> Any:
    """Like `np.cumsum`, in log₂(lanes) additions."""

    def build(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        total, step = arguments[0], 1
        while step < SIMD_WIDTH:
            picks = [lane - step if lane >= step else SIMD_WIDTH for lane in range(SIMD_WIDTH)]
            total = builder.fadd(total, _shuffle(builder, total, picks))
            step *= 2
        return total

    return lanes(lanes), build


@intrinsic
def last(_: Any, lanes: Any) -> Any:
    """The last lane, in every lane."""

    def build(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        return _shuffle(builder, arguments[0], [SIMD_WIDTH - 1] * SIMD_WIDTH)

    return lanes(lanes), build


def _define(operation: Any, instruction: Callable[..., Any], gives_mask: bool = False) -> None:
    @type_callable(operation)
    def _result_type(_: Any) -> Any:
        def result(left: Any, right: Any) -> Vector | None:
            if not isinstance(left, Vector):
                return None
            return Vector(types.boolean) if gives_mask else left

        return result

    @lower_builtin(operation, Vector, types.Any)
    def _build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        right = _as_lanes(context, builder, arguments[1], signature.args[1], signature.args[0])
        return instruction(builder, arguments[0], right)


# Arithmetic and order are for lanes of floats, the bit operations for masks and integers.
_define(operator.add, ir.IRBuilder.fadd)
_define(operator.sub, ir.IRBuilder.fsub)
_define(operator.mul, ir.IRBuilder.fmul)
_define(operator.truediv, ir.IRBuilder.fdiv)
_define(operator.gt, lambda builder, *pair: builder.fcmp_ordered(">", *pair), gives_mask=True)
_define(operator.ge, lambda builder, *pair: builder.fcmp_ordered(">=", *pair), gives_mask=True)
_define(operator.and_, ir.IRBuilder.and_)
_define(operator.or_, ir.IRBuilder.or_)
_define(operator.xor, ir.IRBuilder.xor)
_define(operator.lshift, ir.IRBuilder.shl)
_define(operator.rshift, ir.IRBuilder.lshr)
