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
from numba.core.typing.templates import ConcreteTemplate, infer_global
from numba.extending import lower_builtin, models, register_model

from dagmata.core.jit import jit
from dagmata.learning.arrays import Floats

LANES = 16

kernel = jit(nogil=True, error_model="numpy")
"""Compiles a function on first use, keeps it on disk, and lets threads run it side by side."""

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

    def _instruction(signature, operation=None):
        """Make a function that emits LLVM code callable in kernels, or the body of an operator."""

        def define(emit):
            class Template(ConcreteTemplate):
                key, cases = operation or emit, (signature,)

            infer_global(operation or emit, types.Function(Template))
            return lower_builtin(operation or emit, *signature.args)(emit)

        return define

    def _address(context, builder, signature, arguments):
        array = context.make_array(signature.args[0])(context, builder, arguments[0])
        return builder.bitcast(builder.gep(array.data, [arguments[1]]), _VECTOR.as_pointer())

    @_instruction(_LANES(types.float64[::1], types.intp))
    def load(context, builder, signature, arguments):
        """Read ``array[index : index + LANES]``."""
        return builder.load(_address(context, builder, signature, arguments), align=8)

    @_instruction(types.void(types.float64[::1], types.intp, _LANES))
    def store(context, builder, signature, arguments):
        """Write ``array[index : index + LANES]``."""
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=8)

    @_instruction(_LANES(types.float64))
    def splat(context, builder, signature, arguments):
        """Put one number in every lane."""
        first = builder.insert_element(_VECTOR(ir.Undefined), arguments[0], _INDEX(0))
        return builder.shuffle_vector(first, first, ir.VectorType(_INDEX, LANES)(None))

    @_instruction(types.float64(_LANES))
    def total(context, builder, signature, arguments):
        """Sum the lanes."""
        double, name = ir.DoubleType(), f"llvm.vector.reduce.fadd.v{LANES}f64"
        prototype = ir.FunctionType(double, [double, _VECTOR])
        reduce = cgutils.get_or_insert_function(builder.module, prototype, name)
        return builder.call(reduce, [double(-0.0), arguments[0]], fastmath=("reassoc",))

    @_instruction(_LANES(_LANES, _LANES))
    def larger(context, builder, signature, arguments):
        """Take the maximum in each lane."""
        return builder.select(builder.fcmp_ordered(">", *arguments), *arguments)

    @_instruction(_LANES(_LANES, _LANES), operator.add)
    def _add(context, builder, signature, arguments):
        return builder.fadd(*arguments, flags=("contract",))

    @_instruction(_LANES(_LANES, _LANES), operator.mul)
    def _multiply(context, builder, signature, arguments):
        return builder.fmul(*arguments, flags=("contract",))


@kernel
def aligned_zeros(vectors: int) -> Floats:
    """Return room for this many vectors, none of which straddles a cache line."""
    room = np.zeros(vectors * LANES + 8)
    skip = -np.int64(room.ctypes.data) % 64 // 8
    return room[skip : skip + vectors * LANES]
