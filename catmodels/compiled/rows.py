"""Move numbers between tables and a learner: in plain Python, compiled, or eight to a lane.

A `row` is a number, or a tuple with a number for each lane. Each function's body says what it
does, and the overload beneath it says the same to numba.
"""

import copy
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numba import types
from numba.core import cgutils
from numba.cpython.listobj import ListInstance
from numba.extending import intrinsic, is_jitted, overload

from catmodels.compiled.jit import equation, helper
from catmodels.compiled.lanes import INLINE, WIDTH, get_lane, lanes, set_lane, to_fixed_tuple

State = TypeVar("State")
Row = int | tuple[int, ...]
Tables = Any  # an array, or a tuple of tables

_WRONG_SIZE = "answer must give a probability for each category, and shown must fit its shapes"


@intrinsic
def _each(typing, function, items, argument):  # type: ignore[no-untyped-def]
    """`function(item, argument)` for each item of a tuple, as a tuple of the same class."""
    calls = [function.get_call_type(typing, (item, argument), {}) for item in items]
    kinds = [call.return_type for call in calls]
    result = types.BaseTuple.from_types(kinds, getattr(items, "instance_class", None))

    def emit(context, builder, _, values):  # type: ignore[no-untyped-def]
        parts = [
            context.get_function(function, call)(
                builder, (builder.extract_value(values[1], i), values[2])
            )
            for i, call in enumerate(calls)
        ]
        return context.make_tuple(builder, result, parts)

    return result(function, items, argument), emit


def pick(tables: Tables, row: Any) -> Any:
    """One row of each table. A table with a single row serves for all."""
    if isinstance(tables, tuple):
        return getattr(tables, "_make", tuple)(pick(table, row) for table in tables)
    return tables[row % len(tables)]


@overload(pick)
def _pick(tables, row):  # type: ignore[no-untyped-def]
    if isinstance(tables, types.BaseTuple):
        return lambda tables, row: _each(pick, tables, row)
    if isinstance(row, types.Integer):
        return lambda tables, row: tables[row % len(tables)]
    if tables.ndim == 1:
        return _gather_number
    return lambda tables, row: _gather(tables, row)


def _gather_number(tables, row):  # type: ignore[no-untyped-def]
    value = set_lane(tables[0], tables[0], 0)
    if len(tables) > 1:
        for lane in range(WIDTH):
            value = set_lane(value, tables[row[lane]], lane)
    return value


@helper
def _gather(table: Any, rows: tuple[int, ...]) -> Any:
    loaded = lanes(table.shape[1:], np.False_)
    starts = np.empty(WIDTH, np.intp)
    for lane in range(WIDTH):
        starts[lane] = rows[lane] % len(table) * loaded.size
    _fill(loaded, table, to_fixed_tuple(starts, WIDTH))
    return loaded


@equation
def _fill(loaded: Any, table: Any, starts: tuple[int, ...]) -> None:
    for i in range(loaded.size):
        value = loaded.flat[i]
        for lane in range(WIDTH):
            value = set_lane(value, table.flat[np.uintp(starts[lane] + i)], lane)
        loaded.flat[i] = value


def write(table: Any, row: Any, column: int, values: Any) -> None:
    """Store `values`, flattened, at table[row, column]. A table with no columns is not wanted."""
    if table.shape[1]:
        if np.size(values) != table.shape[2]:
            raise ValueError(_WRONG_SIZE)
        table[row, column] = np.ravel(values)


@overload(write, jit_options=INLINE)
def _write(table, row, column, values):  # type: ignore[no-untyped-def]
    def one(table, row, column, values):  # type: ignore[no-untyped-def]
        if table.shape[1]:
            if values.size != table.shape[2]:
                raise ValueError(_WRONG_SIZE)
            for i in range(values.size):
                table[row, column, i] = values.flat[i]

    def eight(table, row, column, values):  # type: ignore[no-untyped-def]
        if table.shape[1]:
            for i in range(values.size):
                value = values.flat[i]
                for lane in range(WIDTH):
                    table[np.uintp(row[lane]), np.uintp(column), i] = get_lane(value, lane)

    return one if isinstance(row, types.Integer) else eight


def write_all(tables: Tables, row: Row, column: int, values: Tables) -> None:
    """`write` each of some values to its own table."""
    for table, value in zip(tables, values, strict=True):
        write(table, row, column, value)


@overload(write_all, jit_options=INLINE)
def _write_all(tables, row, column, values):  # type: ignore[no-untyped-def]
    def first_then_rest(tables, row, column, values):  # type: ignore[no-untyped-def]
        write(tables[0], row, column, values[0])
        write_all(tables[1:], row, column, values[1:])

    return first_then_rest if len(values) else lambda tables, row, column, values: None


def twin(state: State, rng: np.random.Generator) -> State:
    """A copy of a learner's state, which still draws from the same `rng`."""
    return copy.deepcopy(state, {id(rng): rng})


@overload(twin)
def _twin(state, rng):  # type: ignore[no-untyped-def]
    if isinstance(state, types.BaseTuple):
        return lambda state, rng: _each(twin, state, rng)
    if isinstance(state, types.List):
        return lambda state, rng: [twin(item, rng) for item in state]
    if isinstance(state, types.Array | types.Set | types.DictType) and state.mutable:
        return lambda state, rng: state.copy()
    return lambda state, rng: state


def on_each(step: Callable[..., None]) -> Any:
    """A function of (states, arguments) that calls `step(state, position, *arguments)` on each."""

    def plain(states: list[Any], arguments: tuple[Any, ...]) -> None:
        for position, state in enumerate(states):
            step(state, position, *arguments)

    # numba's own loop counts references to each state's arrays, which takes two thirds of the time.
    def compiled(typing, states, arguments):  # type: ignore[no-untyped-def]
        function = types.Dispatcher(step)
        call = function.get_call_type(typing, (states.dtype, types.intp, *arguments), {})

        def emit(context, builder, _, values):  # type: ignore[no-untyped-def]
            items = ListInstance(context, builder, states, values[0])
            rest = cgutils.unpack_tuple(builder, values[1])
            with cgutils.for_range(builder, items.size) as loop:
                state = items.getitem(loop.index)
                context.get_function(function, call)(builder, (state, loop.index, *rest))

        return types.none(states, arguments), emit

    return intrinsic(compiled) if is_jitted(step) else plain


def latest(state: State, returned: State | None) -> State:
    """What `learn` returned or, if it changed the state in place, that state."""
    return state if returned is None else returned


@overload(latest)  # inlining it would let numba drop writes to arrays that it reached by name
def _latest(state, returned):  # type: ignore[no-untyped-def]
    return (
        (lambda state, returned: state)
        if returned == types.none
        else lambda state, returned: returned
    )
