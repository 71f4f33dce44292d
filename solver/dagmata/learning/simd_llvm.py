"""The operations of `simd` as LLVM instructions.

None is fused or reordered, so that all processors round alike, and as plain Python does.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba.core import types
from numba.core.typing.templates import ConcreteTemplate, infer_global
from numba.extending import lower_builtin, models, register_model

from dagmata.learning import simd
from dagmata.learning.simd import LANES

_VECTOR = ir.VectorType(ir.DoubleType(), LANES)
_INDEX = ir.IntType(32)
_ARRAY = types.float64[::1]


class _Lanes(types.Type):  # type: ignore[misc]
    """The numba type of the vector."""


class _Model(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


_LANES = _Lanes(f"Lanes{LANES}")
register_model(_Lanes)(_Model)


def _instruction(function: object, signature: Any) -> Callable[[Callable[..., Any]], None]:
    """Compile calls of a function by a decorated one, which takes a builder and the operands."""

    def define(emit: Callable[..., Any]) -> None:
        def lower(context: Any, builder: Any, _: Any, values: Sequence[Any]) -> Any:
            operands = (
                context.make_array(kind)(context, builder, value).data if kind == _ARRAY else value
                for kind, value in zip(signature.args, values, strict=True)
            )
            return emit(builder, *operands)

        template = type("Template", (ConcreteTemplate,), {"key": function, "cases": (signature,)})
        infer_global(function, types.Function(template))
        lower_builtin(function, *signature.args)(lower)

    return define


def _address(builder: Any, array: Any, index: Any) -> Any:
    return builder.bitcast(builder.gep(array, [index]), _VECTOR.as_pointer())


def _picked(builder: Any, lanes: Any, places: Sequence[int]) -> Any:
    return builder.shuffle_vector(lanes, lanes, ir.VectorType(_INDEX, len(places))(list(places)))


@_instruction(simd.load, _LANES(_ARRAY, types.intp))
def _load(builder: Any, array: Any, index: Any) -> Any:
    return builder.load(_address(builder, array, index), align=8)


@_instruction(simd.store, types.void(_ARRAY, types.intp, _LANES))
def _store(builder: Any, array: Any, index: Any, lanes: Any) -> None:
    builder.store(lanes, _address(builder, array, index), align=8)


@_instruction(simd.splat, _LANES(types.float64))
def _splat(builder: Any, number: Any) -> Any:
    first = builder.insert_element(_VECTOR(ir.Undefined), number, _INDEX(0))
    return _picked(builder, first, [0] * LANES)


@_instruction(simd.total, types.float64(_LANES))
def _total(builder: Any, lanes: Any) -> Any:
    while half := lanes.type.count // 2:
        halves = (_picked(builder, lanes, range(start, start + half)) for start in (0, half))
        lanes = builder.fadd(*halves)
    return builder.extract_element(lanes, _INDEX(0))


@_instruction(simd.larger, _LANES(_LANES, _LANES))
def _larger(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", left, right), left, right)


_instruction(operator.add, _LANES(_LANES, _LANES))(ir.IRBuilder.fadd)
_instruction(operator.mul, _LANES(_LANES, _LANES))(ir.IRBuilder.fmul)
_instruction(simd.wrapped_product, types.int64(types.int64, types.int64))(ir.IRBuilder.mul)
