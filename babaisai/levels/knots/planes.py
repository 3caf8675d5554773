"""A plane: a set of cells as one wide integer, which compiled code keeps in registers.

Numba has no integer of more than 64 bits, but LLVM does. An array of planes is a NumPy array of
records, and their size picks the width, so `kernel.py` is written once for every board size.
Numba's cache does not see an edit to this file: touch `kernel.py` after one.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

Plane = Any  # it exists only in compiled code
_intrinsic: Any = intrinsic  # its own type counts the typing context as an argument


class PlaneType(types.Type):
    def __init__(self, size: int) -> None:
        self.side = math.isqrt(8 * size)
        self.integer = ir.IntType(8 * size)
        super().__init__(f"Plane{self.side}")

    def without_column(self, x: int) -> ir.Constant:
        cells = (cell for cell in range(self.side**2) if cell % self.side != x)
        return self.integer(sum(1 << cell for cell in cells))


register_model(PlaneType)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.integer))


def _operation(result: Any = None) -> Callable[[Callable[..., Any]], Any]:
    """Make a compiled function of one that builds its instructions from a plane and one value."""

    def define(build: Callable[..., Any]) -> Any:
        def typed(_: Any, plane: Any, other: Any) -> Any:
            signature = (result or plane)(plane, types.unliteral(other))
            return signature, lambda _, builder, __, values: build(builder, plane, *values)

        typed.__qualname__ = typed.__name__ = build.__name__
        return intrinsic(typed)

    return define


def _operator(symbol: Any, operation: Any) -> None:
    overload(symbol)(
        lambda a, b: (lambda a, b: operation(a, b)) if isinstance(a, PlaneType) else None
    )


@_operation()
def _both(builder: Any, _: PlaneType, a: Any, b: Any) -> Any:
    return builder.and_(a, b)


@_operation()
def _either(builder: Any, _: PlaneType, a: Any, b: Any) -> Any:
    return builder.or_(a, b)


@_operation()
def _without(builder: Any, _: PlaneType, a: Any, b: Any) -> Any:
    return builder.and_(a, builder.not_(b))


@_operation(types.boolean)
def _same(builder: Any, _: PlaneType, a: Any, b: Any) -> Any:
    return builder.icmp_unsigned("==", a, b)


_operator(operator.and_, _both)
_operator(operator.or_, _either)
_operator(operator.sub, _without)
_operator(operator.eq, _same)


@_operation(types.boolean)
def meets(builder: Any, kind: PlaneType, a: Any, b: Any) -> Any:
    """Whether two planes share a cell."""
    return builder.icmp_unsigned("!=", builder.and_(a, b), kind.integer(0))


@_operation()
def only_if(builder: Any, kind: PlaneType, plane: Any, number: Any) -> Any:
    """The plane if a number is odd, and otherwise no cell."""
    return builder.and_(plane, builder.sext(builder.trunc(number, ir.IntType(1)), kind.integer))


@_operation()
def shifted(builder: Any, kind: PlaneType, plane: Any, way: Any) -> Any:
    """Every cell moved up (0), right (1), down (2) or left (3). What leaves the board is lost."""
    one, row = kind.integer(1), kind.integer(kind.side)
    ways = (
        builder.lshr(plane, row),
        builder.shl(builder.and_(plane, kind.without_column(kind.side - 1)), one),
        builder.shl(plane, row),
    )
    moved = builder.lshr(builder.and_(plane, kind.without_column(0)), one)
    for number, other in enumerate(ways):
        moved = builder.select(builder.icmp_signed("==", way, way.type(number)), other, moved)
    return moved


@_operation()
def first_of(builder: Any, _: PlaneType, a: Any, b: Any) -> Any:
    """The first cell, in reading order, that two planes share."""
    shared = builder.and_(a, b)
    return builder.and_(shared, builder.neg(shared))


@_operation(types.int64)
def index_of(builder: Any, _: PlaneType, a: Any, b: Any) -> Any:
    """The number of the first cell that two planes share."""
    return builder.trunc(builder.cttz(builder.and_(a, b), cgutils.false_bit), ir.IntType(64))


@_operation(types.int64)
def mixed(builder: Any, kind: PlaneType, plane: Any, seed: Any) -> Any:
    """A hash of a plane and a number."""
    word, double = ir.IntType(64), ir.IntType(128)
    for start in range(0, kind.integer.width, 64):
        part = builder.xor(seed, builder.trunc(builder.lshr(plane, kind.integer(start)), word))
        product = builder.mul(builder.zext(part, double), double(0x9E3779B97F4A7C15))
        seed = builder.trunc(builder.xor(product, builder.lshr(product, double(64))), word)
    return seed


def _address(context: Any, builder: Any, planes: Any, values: Any) -> Any:
    array = context.make_array(planes)(context, builder, values[0])
    address = cgutils.get_item_pointer(context, builder, planes, array, values[1:3])
    return builder.bitcast(address, PlaneType(planes.dtype.size).integer.as_pointer())


@_intrinsic
def load(_: Any, planes: Any, row: Any, column: Any) -> Any:
    def build(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, planes, values), align=8)

    return PlaneType(planes.dtype.size)(planes, types.intp, types.intp), build


@_intrinsic
def store(_: Any, planes: Any, row: Any, column: Any, plane: Any) -> Any:
    def build(context: Any, builder: Any, _: Any, values: Any) -> None:
        builder.store(values[3], _address(context, builder, planes, values), align=8)

    return types.none(planes, types.intp, types.intp, plane), build
