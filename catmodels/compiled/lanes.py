"""A number type that holds eight learners' values, so that one pass of a model runs all eight.

Learning is a chain of small steps that each wait for the last, so a processor's vector units can
help only across learners. Teaching numba this type lets the equations stay as they are in the
papers, written for one learner. Lanes mix only in `pooled`, which serves a lone learner.

There is no psychology in this file. Comparisons give 1.0 or 0.0 in each lane, and `where` takes
the place of `if`. `where`, `every`, `pooled`, `zeros` and `empty` also take plain numbers, so the
same equations serve a single learner.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_cast, models, overload, register_model
from numba.np.unsafe import ndarray as unsafe
from numpy.polynomial import Chebyshev, Polynomial

from catmodels.compiled.jit import equation, helper

Number = Any  # a plain number, or one with a value in each lane

WIDTH = 8
INLINE: Any = {"forceinline": True}

_PLAIN = (types.Number, types.Boolean)
_DOUBLES, _BITS = ir.VectorType(ir.DoubleType(), WIDTH), ir.VectorType(ir.IntType(64), WIDTH)


class LanesType(types.Type):
    """numba's name for the type. A plain number that meets it is copied to every lane."""

    def unify(self, context: Any, other: Any) -> Any:
        return self if isinstance(other, _PLAIN) else None

    def can_convert_from(self, context: Any, other: Any) -> Any:
        return numba.core.typeconv.Conversion.safe if isinstance(other, _PLAIN) else None


LANES = LanesType("Lanes")
register_model(LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _DOUBLES))


@lower_cast(types.Boolean, LanesType)
@lower_cast(types.Number, LanesType)
def _broadcast(context: Any, builder: Any, source: Any, target: Any, value: Any) -> Any:
    value, vector = context.cast(builder, value, source, types.float64), _DOUBLES(None)
    for lane in range(WIDTH):
        vector = builder.insert_element(vector, value, ir.IntType(32)(lane))
    return vector


def _instruction(emit: Callable[..., Any], *arguments: Any, result: Any = LANES) -> Any:
    """A compiled function whose body is the machine instructions that `emit` writes."""

    def typed(*_: Any) -> Any:
        return result(*arguments), lambda context, builder, _, values: emit(builder, *values)

    # numba reads the number of arguments from the Python signature.
    signatures = (lambda t, a: typed(), lambda t, a, b: typed(), lambda t, a, b, c: typed())
    return intrinsic(signatures[len(arguments) - 1])


def _binary(operators: list[Any], implementation: Any) -> None:
    for symbol in operators:
        overload(symbol, jit_options=INLINE)(
            lambda a, b: (lambda a, b: implementation(a, b)) if LANES in (a, b) else None
        )


def _unary(symbol: Any, implementation: Any) -> None:
    overload(symbol, jit_options=INLINE)(
        lambda a: (lambda a: implementation(a)) if a == LANES else None
    )


def _arithmetic(name: str) -> Any:
    return _instruction(lambda ir, a, b: getattr(ir, name)(a, b, flags=["contract"]), LANES, LANES)


def _comparison(sign: str) -> Any:
    return _instruction(
        lambda ir, a, b: ir.uitofp(ir.fcmp_ordered(sign, a, b), _DOUBLES), LANES, LANES
    )


def _on_bits(name: str, operand: int) -> Any:
    def emit(builder: Any, x: Any) -> Any:
        bits = getattr(builder, name)(builder.bitcast(x, _BITS), _BITS([operand] * WIDTH))
        return builder.bitcast(bits, _DOUBLES)

    return _instruction(emit, LANES)


def _is_set(builder: Any, condition: Any) -> Any:
    return builder.fcmp_unordered("!=", condition, _DOUBLES(None))


def _all_set(builder: Any, condition: Any) -> Any:
    mask = builder.bitcast(_is_set(builder, condition), ir.IntType(WIDTH))
    return builder.icmp_unsigned("==", mask, mask.type(2**WIDTH - 1))


def _square_root(builder: Any, x: Any) -> Any:
    kind = ir.FunctionType(_DOUBLES, [_DOUBLES])
    root = cgutils.get_or_insert_function(builder.module, kind, f"llvm.sqrt.v{WIDTH}f64")
    return builder.call(root, [x])


_sqrt = _instruction(_square_root, LANES)
_select = _instruction(lambda ir, on, a, b: ir.select(_is_set(ir, on), a, b), LANES, LANES, LANES)
_every = _instruction(_all_set, LANES, result=types.boolean)
get_lane = _instruction(ir.IRBuilder.extract_element, LANES, types.intp, result=types.float64)
set_lane = _instruction(ir.IRBuilder.insert_element, LANES, types.float64, types.intp)
_to_exponent, _from_exponent = _on_bits("shl", 52), _on_bits("lshr", 52)
_keep_fraction, _set_exponent = _on_bits("and_", 2**52 - 1), _on_bits("or_", (1023 + 52) << 52)


def where(condition: Number, a: float, b: float) -> float:
    """`a if condition else b`, in each lane."""
    return a if condition else b


def every(condition: Number) -> bool:
    """Whether a condition holds in all the lanes."""
    return bool(condition)


def pooled(value: float, spread: bool) -> float:
    """Finish a sum over nodes, if one learner's nodes are `spread` over the lanes."""
    return value


def zeros(like: Number, shape: tuple[int, ...]) -> Any:
    """An array of 0s, of the same kind of number as `like`."""
    return np.zeros(shape)


def empty(like: Number, shape: tuple[int, ...]) -> Any:
    """As `zeros`, but left as it comes, so that room which is never used costs nothing."""
    return np.empty(shape)


def _on_lanes(plain: Callable[..., Any], wide: Callable[..., Any]) -> None:
    """Teach numba a function: as it stands for plain numbers, and as `wide` for lanes."""
    choose = lambda *kinds: wide if LANES in kinds else plain  # noqa: E731
    overload(plain, jit_options=INLINE, strict=False)(choose)


def _exp_series() -> tuple[float, ...]:
    """11 terms that give exp to 15 digits within ln 2 / 2 of 0. Taylor's series would need 13."""
    taylor = Polynomial([1 / math.factorial(n + 1) for n in range(14)])  # of (exp(x) - 1) / x
    chebyshev = taylor.convert(kind=Chebyshev, domain=[-0.35, 0.35]).truncate(10)
    return 1.0, *map(float, chebyshev.convert(kind=Polynomial).coef)


_ROUNDER = 1.5 * 2.0**52 + 1023  # adding it leaves a biased whole number in the lowest bits
_EXP_SERIES = _exp_series()
_LOG_SERIES = tuple(2 / n for n in range(1, 22, 2))


@equation
def _polynomial(c: tuple[float, ...], x: float) -> float:
    """The sum of c[n] x^n up to n = 10, by Estrin's scheme, whose steps wait less than Horner's."""
    x2 = x * x
    x4 = x2 * x2
    low = (c[0] + c[1] * x) + x2 * (c[2] + c[3] * x)
    middle = (c[4] + c[5] * x) + x2 * (c[6] + c[7] * x)
    high = (c[8] + c[9] * x) + x2 * c[10]
    return low + x4 * (middle + x4 * high)


@equation
def _exp(x: float) -> float:
    """exp(x) = 2^n exp(x - n ln 2). The C library's exp takes one number at a time."""
    x = min(x, 709.0)
    rounded = x * (1 / math.log(2)) + _ROUNDER
    n = rounded - _ROUNDER
    result = _polynomial(_EXP_SERIES, x - n * math.log(2)) * _to_exponent(rounded)
    return where(x < -700.0, 0.0, result)


@equation
def _log(x: float) -> float:
    """log(x) = n ln 2 + log(m), with m = x / 2^n near 1. x must be at least 1e-300."""
    n = _set_exponent(_from_exponent(x * math.sqrt(2))) - 2.0**52
    m = x / _to_exponent(n + 2.0**52)
    z = (m - 1.0) / (m + 1.0)
    return (n - 1023.0) * math.log(2) + z * _polynomial(_LOG_SERIES, z * z)


@helper
def _any_power(x: float, y: float) -> float:
    if every(abs(y) == 0.5):
        return where(y > 0.0, _sqrt(x), where(x > 1e-300, 1.0 / _sqrt(x), 0.0))
    return where(y == 0.0, 1.0, where(x > 1e-300, _exp(y * _log(x)), 0.0))


@equation
def power(x: float, y: float) -> float:
    """x^y for x >= 0. Zero to a negative power is 0, which suits a gradient at a cusp."""
    if every(y == 1.0):
        return x
    if every(y == 2.0):
        return x * x
    if every(y == 0.0):
        return 1.0
    return where(x > 1e-300, x**y, 0.0)


_binary([operator.add, operator.iadd], _arithmetic("fadd"))
_binary([operator.sub, operator.isub], _arithmetic("fsub"))
_binary([operator.mul, operator.imul], _arithmetic("fmul"))
_binary([operator.truediv, operator.itruediv], _arithmetic("fdiv"))
_binary([operator.eq], _comparison("=="))
_binary([operator.lt], _comparison("<"))
_binary([operator.gt], _comparison(">"))
_binary([operator.pow], _any_power)
_binary([max], equation(lambda a, b: where(b > a, b, a)))
_binary([min], equation(lambda a, b: where(b < a, b, a)))
_unary(operator.neg, _instruction(ir.IRBuilder.fneg, LANES))
_unary(abs, _on_bits("and_", 2**63 - 1))
_unary(math.exp, _exp)
_unary(math.log, _log)


def _as_lanes(typing_context: Any, array: Any) -> Any:
    """View an array whose last axis is WIDTH long as lanes."""
    result = types.Array(LANES, array.ndim - 1, "C", aligned=False)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        source = context.make_array(array)(context, builder, values[0])
        view = context.make_array(result)(context, builder)
        context.populate_array(
            view,
            data=builder.bitcast(source.data, view.data.type),
            shape=cgutils.unpack_tuple(builder, source.shape)[:-1],
            strides=cgutils.unpack_tuple(builder, source.strides)[:-1],
            itemsize=8 * WIDTH,
            meminfo=source.meminfo,
        )
        context.nrt.incref(builder, array, values[0])
        return view._getvalue()

    return result(array), emit


as_lanes: Any = intrinsic(_as_lanes)
to_fixed_tuple: Any = unsafe.to_fixed_tuple


@helper
def lanes(shape: tuple[int, ...], zeroed: np.bool_) -> Any:
    """An array of lanes, placed so that none straddles a cache line."""
    size = WIDTH
    for length in shape:
        size *= length
    memory = np.zeros(size + WIDTH) if zeroed else np.empty(size + WIDTH)
    skip = -(np.int64(memory.ctypes.data) // 8) % WIDTH
    return as_lanes(memory[skip : skip + size].reshape((*shape, WIDTH)))


def _pool_lanes(value: float, spread: bool) -> float:
    if not spread:
        return value
    total = 0.0
    for lane in range(WIDTH):
        total += get_lane(value, lane)
    return total


_on_lanes(where, lambda condition, a, b: _select(condition, a, b))
_on_lanes(every, lambda condition: _every(condition))
_on_lanes(pooled, _pool_lanes)
_on_lanes(zeros, lambda like, shape: lanes(shape, np.True_))
_on_lanes(empty, lambda like, shape: lanes(shape, np.False_))
