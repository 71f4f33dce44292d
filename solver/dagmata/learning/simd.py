"""A short SIMD vector of floats for numba kernels, with ``+`` and ``*``.

The kernels apply one rule to `LANES` nodes at once. LLVM vectorises loops this short poorly and
keeps their sums in memory; an explicit vector stays in registers, on any processor.
Numba's cache does not notice edits to this file: delete ``__pycache__`` after one.
"""

import operator
from typing import TYPE_CHECKING, Protocol

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from dagmata.core.jit import Function, jit
from dagmata.learning.arrays import Floats

LANES = 16


def kernel(function: Function) -> Function:
    """Compile a function on first use, keep it on disk, and let threads run it side by side."""
    return jit(nogil=True, error_model="numpy")(function)


if TYPE_CHECKING:

    class Lanes(Protocol):
        def __add__(self, other: "Lanes") -> "Lanes": ...
        def __mul__(self, other: "Lanes") -> "Lanes": ...

    def load(array: Floats, index: int) -> Lanes: ...
    def store(array: Floats, index: int, lanes: Lanes) -> None: ...
    def splat(number: float) -> Lanes: ...
    def total(lanes: Lanes) -> float: ...
    def larger(left: Lanes, right: Lanes) -> Lanes: ...

else:
    _VECTOR = ir.VectorType(ir.DoubleType(), LANES)
    _INDEX = ir.IntType(32)

    class Lanes(types.Type):
        """The numba type of the vector."""

    _LANES = Lanes(f"Lanes{LANES}")

    @register_model(Lanes)
    class _Model(models.PrimitiveModel):
        def __init__(self, manager, numba_type):
            super().__init__(manager, numba_type, _VECTOR)

    def _address(context, builder, signature, arguments):
        array = context.make_array(signature.args[0])(context, builder, arguments[0])
        return builder.bitcast(builder.gep(array.data, [arguments[1]]), _VECTOR.as_pointer())

    @intrinsic
    def load(_, array, index):
        """Read ``array[index : index + LANES]``."""

        def emit(context, builder, signature, arguments):
            return builder.load(_address(context, builder, signature, arguments), align=8)

        return _LANES(array, types.intp), emit

    @intrinsic
    def store(_, array, index, lanes):
        """Write ``array[index : index + LANES]``."""

        def emit(context, builder, signature, arguments):
            builder.store(arguments[2], _address(context, builder, signature, arguments), align=8)

        return types.void(array, types.intp, _LANES), emit

    @intrinsic
    def splat(_, number):
        """Put one number in every lane."""

        def emit(context, builder, signature, arguments):
            first = builder.insert_element(_VECTOR(ir.Undefined), arguments[0], _INDEX(0))
            return builder.shuffle_vector(first, first, ir.VectorType(_INDEX, LANES)(None))

        return _LANES(types.float64), emit

    @intrinsic
    def total(_, lanes):
        """Sum the lanes."""

        def emit(context, builder, signature, arguments):
            double = ir.DoubleType()
            reduce = cgutils.get_or_insert_function(
                builder.module,
                ir.FunctionType(double, [double, _VECTOR]),
                f"llvm.vector.reduce.fadd.v{LANES}f64",
            )
            return builder.call(reduce, [double(-0.0), arguments[0]], fastmath=("reassoc",))

        return types.float64(_LANES), emit

    @intrinsic
    def larger(_, left, right):
        """Take the maximum in each lane."""

        def emit(context, builder, signature, arguments):
            return builder.select(builder.fcmp_ordered(">", *arguments), *arguments)

        return _LANES(_LANES, _LANES), emit

    def _define(operation, instruction):
        @type_callable(operation)
        def infer(context):
            return lambda left, right: _LANES if left == right == _LANES else None

        @lower_builtin(operation, Lanes, Lanes)
        def emit(context, builder, signature, arguments):
            return getattr(builder, instruction)(*arguments, flags=("contract",))

    _define(operator.add, "fadd")
    _define(operator.mul, "fmul")


def aligned_zeros(vectors: int) -> Floats:
    """Return room for this many vectors, none of which straddles a cache line."""
    room = np.zeros(vectors * LANES + 8)
    skip = -room.ctypes.data % 64 // 8
    return room[skip : skip + vectors * LANES]
