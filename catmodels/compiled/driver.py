"""The one trial loop, which runs a learner's `start`, `answer` and `learn`.

A job is one learner with one set of parameters. The same code runs as plain Python, compiled, or
compiled for eight jobs at once (see `lanes`).
"""

import hashlib
import operator
from collections import namedtuple
from collections.abc import Callable
from functools import cache, partial
from types import FunctionType
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from catmodels.compiled import jit, lanes, rows
from catmodels.compiled.lanes import WIDTH, every, to_fixed_tuple
from catmodels.compiled.rows import Tables, latest, on_each, pick, twin, write, write_all

Floats = NDArray[np.float64]
Integers = NDArray[np.integer[Any]]
Step = Callable[..., Any]
Mode = Literal["plain", "compiled", "in place", "wide"]


class Task(NamedTuple):
    """What a learner knows before the first trial.

    `n_trials` lets it set aside room. `given` is its own row of what the model's `prepare` gave.
    `rng` is its own stream of random numbers, if the model's traits say that it is `random`.
    """

    n_dimensions: int
    n_categories: int
    n_trials: int
    given: Any
    rng: np.random.Generator


class Steps(NamedTuple):
    """A learner's functions."""

    start: Step
    answer: Step
    learn: Step
    shown: Step


class Batch(NamedTuple):
    """What the jobs meet. Tables have a row for each learner, and `lapse` one for each set."""

    lengths: Integers
    stimuli: Floats
    categories: Integers
    responses: Integers
    uniforms: Floats  # from which responses are drawn, or -1 to replay the person's
    keys: NDArray[np.uint64]  # the start of each learner's stream
    given: Tables
    lapse: Floats
    n_paths: int


class Results(NamedTuple):
    """Tables to fill, each (jobs, trials, values): `shown` at each answer, and at the end."""

    probabilities: Floats
    during: tuple[Floats, ...]
    after: tuple[Floats, ...]


def _follow(steps: Steps, uses_responses: bool, compile_loop: Step) -> Step:
    """One path: replay a person's responses, or draw each one before learning."""
    start, answer, learn, shown = steps

    @compile_loop
    def meet_trials(self, state, seen, out, job):  # type: ignore[no-untyped-def]
        stimuli, categories, responses, uniforms = seen
        for t in range(len(stimuli)):
            probabilities, response = answer(self, state, stimuli[t]), -1
            write(out.probabilities, job, t, probabilities)
            write_all(out.during, job, t, shown(self, state))
            if uses_responses:
                response, below = responses[t], 0.0
                if uniforms[t] >= 0:
                    for k in range(len(probabilities)):
                        if below <= uniforms[t]:
                            response = k
                        below += probabilities[k]
            if uses_responses or not every(categories[t] < 0):
                state = learn(self, state, stimuli[t], categories[t], response)
        write_all(out.after, job, 0, shown(self, state))

    def follow(self, task, seen, lapse, n_paths, out, job):  # type: ignore[no-untyped-def]
        meet_trials(self, start(self, task), seen, out, job)

    return follow


def _filter(steps: Steps, uses_responses: bool, compile_loop: Step, store: Step) -> Step:
    """Many paths, each weighted by how well it has foreseen the person: a particle filter."""
    start, answer, learn, shown = steps

    @on_each
    @compile_loop
    def ask(state, path, self, stimulus, answers):  # type: ignore[no-untyped-def]
        write(answers, path, 0, answer(self, state, stimulus))

    @on_each
    @compile_loop
    def teach(state, path, self, stimulus, category, response, states):  # type: ignore[no-untyped-def]
        store(states, path, learn(self, state, stimulus, category, response))

    def average(self, task, seen, lapse, n_paths, out, job):  # type: ignore[no-untyped-def]
        stimuli, categories, responses, _ = seen
        states = [start(self, task) for _ in range(n_paths)]
        weights, answers = np.full(n_paths, 1 / n_paths), np.empty((n_paths, 1, task.n_categories))
        for t in range(len(stimuli)):
            ask(states, (self, stimuli[t], answers))
            chances = (1 - lapse) * answers[:, 0] + lapse / task.n_categories
            for k in range(task.n_categories):
                out.probabilities[job, t, k] = (weights * chances[:, k]).sum()
            if responses[t] >= 0 and out.probabilities[job, t, responses[t]] > 0:
                weights *= chances[:, responses[t]] / out.probabilities[job, t, responses[t]]
            if n_paths * (weights**2).sum() > 2:  # under half of the paths still count
                marks = (task.rng.random() + np.arange(n_paths)) / n_paths
                parents = np.searchsorted(weights.cumsum()[:-1], marks)
                states = [  # a parent lives on as its first child, which saves a copy
                    twin(states[parent], task.rng)
                    if path and parent == parents[path - 1]
                    else states[parent]
                    for path, parent in enumerate(parents)
                ]
                weights[:] = 1 / n_paths
            if uses_responses or categories[t] >= 0:
                teach(states, (self, stimuli[t], categories[t], responses[t], states))
        write_all(out.after, job, 0, shown(self, states[0]))

    return average


run_job: Step  # `build` gives each model's copy of the two functions below these names
parameters_of: Step


def _one_by_one(batch, sets, out, rng, stream, first, stop):  # type: ignore[no-untyped-def]
    for job in range(first, stop):
        chosen, i = divmod(job, len(batch.lengths))
        for word in range(len(stream)):
            stream[word] = batch.keys[i % len(batch.keys), word]
        n, lapse = batch.lengths[i], pick(batch.lapse, chosen)
        task = Task(
            batch.stimuli.shape[2], out.probabilities.shape[2], n, pick(batch.given, i), rng
        )
        seen = (
            batch.stimuli[i, :n],
            batch.categories[i],
            batch.responses[i],
            pick(batch.uniforms, i),
        )
        run_job(parameters_of(pick(sets, chosen)), task, seen, lapse, batch.n_paths, out, job)  # noqa: F821


def _eight_by_eight(batch, sets, out, rng, stream, first, stop):  # type: ignore[no-untyped-def]
    n_learners = len(batch.lengths)
    for begin in range(first, stop, WIDTH):
        numbers = np.empty((4, WIDTH), np.int64)
        n = 0
        for lane in range(WIDTH):
            job = min(begin + lane, stop - 1)  # spare lanes repeat the last job
            chosen, i = divmod(job, n_learners)
            numbers[0, lane], numbers[1, lane], numbers[2, lane] = job, chosen, i
            numbers[3, lane] = i if n_learners > 1 else lane  # `given` may have a row for each lane
            n = max(n, batch.lengths[i])
        jobs, chosen_sets = to_fixed_tuple(numbers[0], WIDTH), to_fixed_tuple(numbers[1], WIDTH)
        learners, places = to_fixed_tuple(numbers[2], WIDTH), to_fixed_tuple(numbers[3], WIDTH)
        given = pick(batch.given, places)
        task = Task(batch.stimuli.shape[2], out.probabilities.shape[2], n, given, rng)
        seen = pick(batch.stimuli, learners)[:n], pick(batch.categories, learners), None, None
        run_job(parameters_of(pick(sets, chosen_sets)), task, seen, 0.0, 1, out, jobs)  # noqa: F821


@cache
def build(steps: Steps, names: tuple[str, ...], mode: Mode, replays: bool, many: bool) -> Step:
    """The function that runs a model's jobs from `first` up to `stop`.

    Compiled, `self` is a tuple of the parameters with these `names`. `replays` says that `learn`
    takes the response, and `many` asks for the average over paths.
    """
    label = steps.learn.__qualname__.replace(".", "_").replace("<locals>", "")
    label += "_" + hashlib.sha256(repr((names, mode, replays, many)).encode()).hexdigest()[:8]
    paste: Step
    loop: Step
    job: Step
    paste = loop = job = _unchanged
    if mode != "plain":
        paste, job = jit.pasted, partial(jit.helper, check_bounds=mode == "compiled")
        loop = job if mode == "compiled" else jit.loop
    start, answer, learn, shown = job(steps.start), *map(paste, steps[1:])
    tell = learn if replays else paste(lambda self, state, x, k, response: learn(self, state, x, k))
    in_place = mode in ("in place", "wide")
    keep = paste(lambda state, returned: state) if in_place else latest
    store = paste(lambda states, path, state: None) if in_place else operator.setitem
    step = paste(lambda self, state, x, k, response: keep(state, tell(self, state, x, k, response)))
    ready = Steps(start, answer, step, shown)
    run = (
        job(_filter(ready, replays, loop, store)) if many else paste(_follow(ready, replays, loop))
    )

    Parameters = namedtuple(label, names)  # type: ignore[misc]
    named = _unchanged if mode == "plain" else paste(lambda values: Parameters(*values))
    # A copy with globals of its own, because numba cannot cache a closure over functions.
    template = _eight_by_eight if mode == "wide" else _one_by_one
    jobs = FunctionType(template.__code__, globals() | {"run_job": run, "parameters_of": named})
    jobs.__qualname__ = label
    return jobs if mode == "plain" else jit.kernel(jobs, *steps, lanes, rows)


def _unchanged(value: Any) -> Any:
    return value
