"""A model written as three small functions: start, answer and learn."""

import inspect
import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from numbers import Real
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numba.core.errors import NumbaError
from numpy.typing import ArrayLike

from catmodels.compiled import driver
from catmodels.compiled.driver import Batch, Mode, Results, Step, Steps, Task
from catmodels.compiled.lanes import WIDTH
from catmodels.compiled.rows import Tables
from catmodels.compiled.threads import share_out
from catmodels.core import checks, streams
from catmodels.core.checks import Floats
from catmodels.core.model import DivergenceError, Model, Sets, results
from catmodels.core.parameters import Traits
from catmodels.core.run import Run
from catmodels.core.trials import NONE, Trials

Divergence = dict[str, Any]  # by learning rate, a mask of the jobs that it drove out of bounds
Shapes = dict[str, tuple[int, ...]]


class Record(NamedTuple):
    """What some learners did, and what `shown` gave by name.

    `during` is (learners, trials, ...), at each answer, and `after` is (learners, ...).
    """

    probabilities: Floats
    during: dict[str, Floats]
    after: dict[str, Floats]


@dataclass(frozen=True, kw_only=True)
class Learner(Model):
    """A model that meets one trial at a time. A subclass defines `start`, `answer` and `learn`.

    Setting `compiled = True` on the class compiles those three with numba.
    """

    compiled: ClassVar[bool | Mode] = False
    always_recorded: ClassVar[tuple[str, ...]] = ()
    traits = Traits()
    seed, paths = 0, 64  # a random model declares these two as fields

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if isinstance(cls.traits, Traits):
            cls.traits = replace(
                cls.traits,
                batched=bool(cls.compiled) and cls.simulate_sets is not Model.simulate_sets,
                uses_responses=len(inspect.signature(cls.learn).parameters) > 4,
            )

    def __post_init__(self) -> None:
        super().__post_init__()
        if "seed" in self.__dataclass_fields__:
            self._keep("seed", checks.count("seed", self.seed, low=0))
        if "paths" in self.__dataclass_fields__:
            self._keep("paths", checks.count("paths", self.paths, high=1_000_000))

    def start(self, task: Task) -> Any:
        """The state before the first trial: an array, a number, a list, or a tuple of those."""
        raise NotImplementedError(f"{type(self).__name__} must define start, answer and learn")

    def answer(self, state: Any, stimulus: Floats) -> Floats:
        """The probability of each category."""
        raise NotImplementedError(f"{type(self).__name__} must define start, answer and learn")

    def learn(self, state: Any, stimulus: Floats, category: int) -> Any:
        """The state after feedback. It may be the same one, changed.

        If this takes `response` as well, it is called after every trial, and -1 stands for no
        feedback or no response.
        """
        raise NotImplementedError(f"{type(self).__name__} must define start, answer and learn")

    def prepare(self, trials: Trials) -> Tables:
        """Arrays for `task.given`, with a row for each learner or one for all. Never compiled."""
        return ()

    def shown(self, state: Any) -> tuple[Floats, ...]:
        """The arrays of the state that a run may keep."""
        return ()

    def shapes(self, trials: Trials, given: Tables) -> Shapes:
        """The name and shape of each array that is `shown`."""
        return {}

    def make_run(self, trials: Trials, given: Tables, record: Record) -> Run:
        """What `simulate` returns."""
        return Run(trials, record.probabilities)

    def simulate(self, trials: Trials, record: bool = False) -> Run:
        """Answer each trial and then learn. `record` keeps the state over time.

        A model that uses its responses replays a person's, and draws its own for a learner who has
        none. A random model takes one path for each learner.
        """
        self.check_trials(trials)
        given = self.prepare(trials)
        done = self._drive(trials, given, self._compiled_numbers(trials), {}, record=record)
        for rate, diverged in self._divergence(done).items():
            if np.count_nonzero(diverged):
                advice = f"lower {rate} from {getattr(self, rate):g}" if rate else f"check {self}"
                raise DivergenceError(
                    f"learning diverged for {diverged.sum()} of {len(diverged)} learners; {advice}"
                )
        run = self.make_run(trials, given, done)
        return replace(run, responder=self.respond) if self.traits.uses_responses else run

    def respond(self, trials: Trials, seed: int = 0) -> Trials:
        """Simulated participants: the trials, with one response drawn for each."""
        self.check_trials(trials)
        if not self.traits.uses_responses:
            return self.simulate(trials).respond(seed)
        done = self._drive(
            trials, self.prepare(trials), self._compiled_numbers(trials), {}, response_seed=seed
        )
        return Run(trials, done.probabilities).respond(seed)  # the numbers that the driver drew

    def simulate_sets(self, trials: Trials, values: Sets) -> Floats:
        """As `Model.simulate_sets`, with all the sets in one call of the driver."""
        return self._sets(trials, values)

    def forecast(self, trials: Trials, values: Sets, lapse: ArrayLike = 0) -> Floats:
        """As `Model.forecast`. A random model is followed along `paths` paths at once."""
        if not self.traits.random:
            return super().forecast(trials, values, lapse)
        return self._sets(trials, values, np.array(lapse, dtype=float, ndmin=1))

    def _sets(self, trials: Trials, values: Sets, lapse: Floats | None = None) -> Floats:
        self.check_trials(trials)
        columns, n_sets = self._columns(values)
        numbers, declared = self._compiled_numbers(trials), self._fields()
        # Only these can differ within one call, so `prepare` must not depend on them.
        if not columns.keys() <= numbers.keys() & self.search_ranges().keys():
            lapses = iter([None] * n_sets if lapse is None else np.resize(lapse, (n_sets, 1)))
            return self._set_by_set(trials, columns, lambda m: m._sets(trials, {}, next(lapses))[0])
        for name, column in columns.items():
            # Compiled code trusts a vector's length.
            if column.ndim > 1 and column.shape[1] != np.size(numbers[name]):
                self._with({name: column[0]})._numbers(trials)
            about = declared[name]
            limits = about.get("limits") or (about.get("low", -math.inf), math.inf)
            for extreme in (column.item(column.argmin()), column.item(column.argmax())):
                checks.number(name, extreme, *limits)
        done = self._drive(trials, self.prepare(trials), numbers, columns, lapse=lapse)
        by_set = done.probabilities.reshape(n_sets, trials.n_learners, trials.n_trials, -1)
        for diverged in self._divergence(done).values():
            if np.count_nonzero(diverged):
                by_set[diverged.reshape(n_sets, -1).any(axis=1)] = np.nan
        return by_set

    def _numbers(self, trials: Trials) -> dict[str, Any]:
        """The fields that compiled code sees on `self`: numbers, and arrays of them."""
        values = {name: getattr(self, name) for name in self._fields()}
        return {k: v for k, v in values.items() if isinstance(v, Real | np.bool_ | tuple)}

    def _compiled_numbers(self, trials: Trials) -> dict[str, Any]:
        return self._numbers(trials) if self.compiled else {}

    def _divergence(self, done: Record) -> Divergence:
        """The jobs that diverged. The name "" blames no rate in particular."""
        return {"": ~np.isfinite(done.probabilities.reshape(len(done.probabilities), -1).sum(1))}

    def _spread(self, given: Tables) -> Tables:
        """A wide model's `given` for a lone job, which may share itself out among the lanes."""
        return given

    def _drive(
        self,
        trials: Trials,
        given: Tables,
        numbers: Mapping[str, Any],
        columns: Mapping[str, Floats],
        record: bool = False,
        lapse: Floats | None = None,
        response_seed: int | None = None,
    ) -> Record:
        """Run every learner under every parameter set. A `lapse` asks for the mean over paths."""
        n_jobs = trials.n_learners * max(map(len, columns.values()), default=1)
        mode, many = _MODES.get(self.compiled, self.compiled), lapse is not None
        if mode == "wide" and many:
            mode = "in place"
        if mode == "wide" and n_jobs == 1 and not record:
            given = self._spread(given)
        sets: Tables = [self] if mode == "plain" else _parameter_sets(numbers, columns)

        shapes = self.shapes(trials, given)
        kept = shapes if record else () if columns or many else self.always_recorded
        out = Results(
            results("probabilities", n_jobs, trials.n_trials, trials.n_categories),
            tuple(
                results(name, n_jobs, trials.n_trials * (name in kept), math.prod(shape))
                for name, shape in shapes.items()
            ),
            tuple(results(name, n_jobs, 1, math.prod(shape)) for name, shape in shapes.items()),
        )
        draws = self.traits.random and mode != "wide"
        batch = Batch(
            trials.lengths,
            trials.stimuli,
            trials.categories,
            trials.responses,
            self._uniforms(trials, response_seed),
            streams.keys(self.seed, "path", trials) if draws else streams.NO_KEYS,
            _read_only(given),
            np.zeros(1) if lapse is None else lapse,
            self.paths,
        )
        run_jobs = _build(type(self), tuple(numbers), mode, many)  # type: ignore[arg-type]

        def work(first: int, stop: int) -> None:
            rng, stream = streams.generator() if draws else (None, streams.NO_KEYS[0].copy())
            run_jobs(batch, sets, out, rng, stream, first, stop)

        try:
            if mode == "plain":
                work(0, n_jobs)
            else:
                share_out(work, n_jobs, WIDTH if mode == "wide" else 1)
        except NumbaError as error:
            raise ValueError(
                f"{type(self).__name__} could not be compiled: mend the line that numba names, "
                f"or remove compiled = True.\n{error}"
            ) from None
        during = zip(shapes.items(), out.during, strict=True)
        after = zip(shapes.items(), out.after, strict=True)
        return Record(
            out.probabilities,
            {k: a.reshape(*a.shape[:2], *shape) for (k, shape), a in during if k in kept},
            {k: a.reshape(n_jobs, *shape) for (k, shape), a in after},
        )

    def _uniforms(self, trials: Trials, seed: int | None) -> Floats:
        """What responses are drawn from, and -1 to replay. With a `seed` all are drawn."""
        if not self.traits.uses_responses:
            return np.zeros((1, 0))
        drawn = (trials.responses == NONE).all(axis=1, keepdims=True) | (seed is not None)
        if not drawn.any():
            return np.full((1, trials.n_trials), -1.0)
        uniforms = streams.uniforms(self.seed if seed is None else seed, "responses", trials)
        return np.where(drawn, uniforms, -1.0)


_MODES: dict[Any, Mode] = {False: "plain", True: "compiled"}


@cache  # by class, since a worker process gets fresh copies of a reader's functions with each job
def _build(kind: type[Learner], names: tuple[str, ...], mode: Mode, many: bool) -> Step:
    steps = Steps(kind.start, kind.answer, kind.learn, kind.shown)
    replays = isinstance(kind.traits, Traits) and kind.traits.uses_responses
    return driver.build(steps, names, mode, replays, many)


def _parameter_sets(numbers: Mapping[str, Any], columns: Mapping[str, Floats]) -> Tables:
    """An array for each parameter, with a row for each set or one for all."""
    sets = {name: np.array([value]) for name, value in numbers.items()}
    for name, column in columns.items():
        if column.shape[1:] != sets[name].shape[1:] and sets[name].size:
            raise ValueError(f"each value of {name} must have the shape {sets[name].shape[1:]}")
        sets[name] = np.array(column, dtype=float, order="C")
    return tuple(sets.values())


def _read_only(tables: Tables) -> Tables:
    """So that no learner can alter them, and since numba compiles afresh for each kind of array."""
    if isinstance(tables, tuple):
        return getattr(tables, "_make", tuple)(map(_read_only, tables))
    return checks.read_only(tables)
