"""Least squares on a rig that can only be evaluated, at a high cost.

The unknowns come in blocks that do not affect each other, so one evaluation serves all the blocks at once.
"""

from collections.abc import Callable, Sequence

import numpy as np

from ....runtime.arrays import Array

Trial = Callable[[Sequence[Array]], Sequence[Array]]
"""Evaluates the rig: from each block's unknowns to each block's residuals (*misses*)."""

_NUDGE = 4e-3
_CLOSE = 1e-3
# A step is tried only if it is predicted to remove this share of the remaining cost.
_WORTH_TRYING = 0.02
_LONGEST_STEP = 0.35
_LONGEST_TREND = 0.2
_TRUSTED_STEP = 0.1
_MOST_STEPS = 30
_MOST_SURVEYS = 3
_SURVEY_EVERY = 3
# A step that gains less than this share of its predicted gain shows that the Jacobian is out of date.
_KEPT_PROMISE = 0.25
_DAMPING_FACTOR = 4


class Solver:
    """Solves a sequence of similar problems, reusing the last solutions and Jacobians (*slopes*)."""

    def __init__(self, costs: Sequence[Array], is_steady: bool) -> None:
        """`costs` is each unknown's regularisation weight, which settles what the goals leave open.

        With `is_steady`, the Jacobians are measured again only when they predict badly.
        """
        self._costs, self._is_steady = costs, is_steady
        self._slopes: dict[int, Array] = {}
        self._last = self._before = [np.zeros(len(cost)) for cost in costs]
        self._solved = 0

    def solve(self, trial: Trial) -> list[Array]:
        """The unknowns of each block with the least squared residual."""
        trends = (last - before for last, before in zip(self._last, self._before, strict=True))
        values = [last + _shortened(trend, _LONGEST_TREND) for last, trend in zip(self._last, trends, strict=True)]
        misses = list(trial(values))
        if max(np.abs(miss).max(initial=0) for miss in misses) > _CLOSE / 10:
            self._descend(trial, values, misses)
        self._before, self._last = self._last if self._solved else values, values
        self._solved += 1
        return values

    def _descend(self, trial: Trial, values: list[Array], misses: list[Array]) -> None:
        """Levenberg and Marquardt's method, with Jacobians that are measured only when they have to be."""
        surveys = _MOST_SURVEYS if self._solved else _MOST_STEPS
        is_stale = not self._slopes or not (self._is_steady or self._solved % _SURVEY_EVERY)
        live, dampings = list(range(len(values))), np.zeros(len(values))
        for _ in range(_MOST_STEPS):
            if is_fresh := is_stale and surveys > 0:
                self._survey(trial, values, misses, live)
                surveys -= 1
            tried, promises = list(values), {}
            for at in live:
                step = self._step(at, values[at], misses[at], dampings[at])
                tried[at] = values[at] + step
                now = self._cost(at, values[at], misses[at])
                promise = now - self._cost(at, tried[at], misses[at] + self._slopes[at] @ step)
                if promise > max(_CLOSE**2, _WORTH_TRYING * now):
                    promises[at] = promise
                elif np.abs(step).max(initial=0) < _TRUSTED_STEP:
                    values[at] = tried[at]
            if not (live := list(promises)):
                return
            results, is_stale = trial(tried), False
            for at in live:
                gain = self._cost(at, values[at], misses[at]) - self._cost(at, tried[at], results[at])
                if gain > 0:
                    values[at], misses[at] = tried[at], results[at]
                if gain > _KEPT_PROMISE * promises[at]:
                    dampings[at] /= _DAMPING_FACTOR
                elif is_fresh or not surveys:
                    # A leg at full stretch has no slope towards a goal beyond it, and overshoots by the miss.
                    dampings[at] = max(dampings[at] * _DAMPING_FACTOR, np.linalg.norm(misses[at]))
                else:
                    is_stale = True

    def _survey(self, trial: Trial, values: Sequence[Array], misses: Sequence[Array], blocks: list[int]) -> None:
        """Measure the Jacobian `[miss, unknown]` of each of `blocks`."""
        self._slopes |= {at: np.zeros((len(misses[at]), len(values[at]))) for at in blocks}
        for unknown in range(max(len(values[at]) for at in blocks)):
            results = trial([value + _NUDGE * (np.arange(len(value)) == unknown) for value in values])
            for at in blocks:
                self._slopes[at][:, unknown : unknown + 1] = (results[at] - misses[at])[:, None] / _NUDGE

    def _cost(self, block: int, values: Array, misses: Array) -> float:
        return float(misses @ misses + np.square(self._costs[block] * values).sum())

    def _step(self, block: int, values: Array, misses: Array, damping: float) -> Array:
        slopes, stiffness = self._slopes[block], np.square(self._costs[block])
        normal, downhill = slopes.T @ slopes, -slopes.T @ misses - stiffness * values
        step = np.linalg.solve(normal + np.diag(stiffness + damping), downhill)
        # Cutting a long step short would keep its direction, which is mostly that of what matters least.
        while np.abs(step).max(initial=0) > _LONGEST_STEP:
            damping = _DAMPING_FACTOR * max(damping, stiffness.min())
            step = np.linalg.solve(normal + np.diag(stiffness + damping), downhill)
        return step


def _shortened(step: Array, longest: float) -> Array:
    return step * longest / np.abs(step).max(initial=longest)
