"""The Bayesian mixture ξ(x) = Σ wᵢ ξᵢ(x), with its weights in log space."""

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from upred.core.bounds import Bound, Guarantee, tightest
from upred.core.history import History
from upred.core.hypotheses import Hypothesis
from upred.core.interrupts import interrupt_deferred
from upred.core.model import Model
from upred.core.open_alphabet import shared_alphabet
from upred.core.recipe import Recipe
from upred.core.state import BuiltInModel, Predictor
from upred.kernels.arrays import Floats, Indices, Offsets, chosen_pieces
from upred.kernels.jit import direct, kernel
from upred.kernels.numerics import SMALLEST_PROBABILITY
from upred.predictors import weighting
from upred.printing import counted

_MOST_CELLS = 1 << 22  # the largest components × block × alphabet array that a block may need
_BELOW_ROUNDING = 80  # bits: a float's 53, and room for the sum of many components
_LEAST_LOG = math.log2(SMALLEST_PROBABILITY)  # below it floats are subnormal, and very slow
_bayes = direct(weighting.bayes)


@kernel
def _add_share(log_weight: float, part: Floats, total: Floats) -> None:
    """total += weight × part, without underflow: what a live component allows stays possible."""
    if log_weight > -math.inf:
        weight = np.exp2(log_weight) if log_weight > _LEAST_LOG else 0.0
        for a in range(len(total)):
            total[a] += max(weight * part[a], min(part[a], SMALLEST_PROBABILITY))


@kernel
def add_shares(logs: Floats, component: int, parts: Floats, totals: Floats) -> None:
    """Add one component's weighted predictions along a block to the totals."""
    for t in range(len(totals)):
        _add_share(logs[t, component], parts[t], totals[t])


@kernel
def _add_shares_at(positions: Offsets, logs: Floats, parts: Floats, totals: Floats) -> None:
    for row, t in enumerate(positions):
        _add_share(logs[t], parts[row], totals[t])


class Mixture(Predictor):
    """Predicts with the posterior-weighted average of its components.

    It never costs more than −log2 wᵢ bits beyond component i. The models are copied, in their
    present states, and the weights, equal by default, are normalised.
    """

    _STATE: tuple[str, ...] = "_logs", "models"

    def __init__(self, models: Iterable[Model], weights: ArrayLike | None = None) -> None:
        models = list(models)
        if (alphabet := shared_alphabet(models)).open:
            raise TypeError("pass models on an open alphabet as a list, not one by one")
        super().__init__(alphabet)
        self.models = [model.copy() for model in models]
        self._prior = _log_prior(weights, len(models))
        self._logs = self._prior.copy()
        # Each component's index of each of the mixture's symbols, where their orders differ.
        self._orders = {
            i: model.alphabet.encode(alphabet)
            for i, model in enumerate(models)
            if model.alphabet.symbols != alphabet.symbols
        }
        # What each of the user's models had seen already. They may raise, so they are fed first.
        self._head_starts = {i: m.seen for i, m in enumerate(models) if _runs_users_code(m)}
        self._turns = sorted(range(len(models)), key=lambda i: i not in self._head_starts)
        self._step = np.zeros((len(models), 1)), np.zeros(1), np.zeros((1, len(models)))
        self.share_history(self._kept_history)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({len(self.models):,} models on {self.alphabet!r})"

    @property
    def weights(self) -> Floats:
        """The posterior weight of each component."""
        return np.exp2(self._logs)

    @property
    def unseen_equally_likely(self) -> bool:  # type: ignore[override]
        return all(model.unseen_equally_likely for model in self.models)

    @property
    def _block_size(self) -> int:  # type: ignore[override]
        together = 1 / sum(1 / model.symbols_per_block for model in self.models)
        return max(1, min(int(together), _MOST_CELLS // len(self.models)))

    def share_history(self, history: History) -> None:
        super().share_history(history)
        for i, model in enumerate(self.models):
            if i not in self._orders and not self.seen:
                model.share_history(history)

    def expect_training(self, n: int) -> None:
        super().expect_training(n)
        for model in self.models:
            model.expect_training(n)

    def learn_index(self, index: int) -> float:
        if len(self.models) == 1:
            return super().learn_index(index)
        with interrupt_deferred():  # lest only some components learn it
            return super().learn_index(index)

    def bound(self, source: Model, n: int) -> Bound:
        """The best, over the components, of −log2 weight plus the component's own bound."""
        if (own := super().bound(source, n)).bits is not None:
            return own
        return self._component_bound(source, n, len(self.models))

    def _component_bound(self, source: Model, n: int, count: int) -> Bound:
        bounds = []
        for i in (i for i in self._alive() if i < count):
            bits = 0.0 - self._logs[i]
            how = f"in a mixture at a weight of {bits:.2f} bits"
            bounds.append(self.models[i].bound(source, n).plus(bits, how))
        return tightest(bounds)

    def guarantees(self) -> list[Guarantee]:
        """Those of the components that have seen just what the mixture has, with their weights."""
        return self._guarantees(len(self.models))

    def _guarantees(self, count: int) -> list[Guarantee]:
        return [
            own._replace(regret=own.regret - prior)
            for model, prior in zip(self.models[:count], self._prior.tolist(), strict=False)
            if model.seen == self.seen and prior > -math.inf
            for own in model.guarantees()
        ]

    def feed_indices(self, indices: Indices, predictions: Floats | None = None) -> Floats:
        """With predictions, a few rows at a time, since each component fills in its own."""
        rows = max(1, _MOST_CELLS // (len(self.models) * len(self.alphabet)))
        if predictions is None or len(indices) <= rows:
            return super().feed_indices(indices, predictions)
        pieces = (slice(start, start + rows) for start in range(0, len(indices), rows))
        return np.concatenate([self.feed_indices(indices[p], predictions[p]) for p in pieces])

    def _predict(self) -> Floats:
        self._check_in_step()
        prediction, logs = np.zeros(len(self.alphabet)), self._logs.tolist()
        for i in self._alive():
            _add_share(logs[i], self._from_component(i, self.models[i].predict()), prediction)
        return prediction

    def _reweigh(self, part_costs: Floats, costs: Floats, before: Floats) -> None:
        """The weight rule: see `upred.predictors.weighting`."""
        _bayes(self._logs, part_costs, costs, before)

    def _update(self, index: int) -> float:
        if self._head_starts:  # spares the call, which a single step would feel
            self._check_in_step()
        (part_costs, cost, before), orders = self._step, self._orders
        for i in self._turns:
            if self._logs.item(i) > -math.inf:
                own = orders[i].item(index) if i in orders else index
                part_costs[i, 0] = self.models[i].learn_index(own)
        self._reweigh(part_costs, cost, before)
        return cost.item()

    def tail_mass(self, first: int) -> float:
        if self._orders:
            return super().tail_mass(first)
        self._check_in_step()
        mass = np.zeros(1)
        for i in self._alive():
            _add_share(self._logs[i], np.array([self.models[i].tail_mass(first)]), mass)
        return mass.item()

    def _feed(self, indices: Indices, costs: Floats, predictions: Floats | None) -> None:
        self._check_in_step()
        count = len(self.models)
        part_costs = np.full((count, len(indices)), math.inf)
        parts = {}
        for i in self._alive():
            parts[i] = part = None if predictions is None else np.empty(predictions.shape)
            part_costs[i] = self.models[i].feed_indices(self._to_component(i, indices), part)
        logs = np.empty((len(indices), count))
        self._reweigh(part_costs, costs, logs)
        if predictions is not None:
            predictions[:] = 0
            for i, part in parts.items():
                assert part is not None
                add_shares(logs, i, self._from_component(i, part), predictions)

    def try_indices(
        self, indices: Indices, offsets: Offsets, predictions: Floats | None = None
    ) -> Floats:
        self._check_in_step()
        count, owners = len(self.models), np.arange(len(offsets) - 1).repeat(np.diff(offsets))
        part_costs, parts = np.full((count, len(indices)), math.inf), {}
        evidence = np.full(len(offsets) - 1, -math.inf)
        for i in self._ranked():
            # To the other pieces it could add nothing, even if it were certain of them.
            if not (matters := self._logs[i] >= evidence - _BELOW_ROUNDING).any():
                break
            own, own_offsets = chosen_pieces(offsets, matters)
            rows = None if predictions is None else np.empty((own_offsets[-1], len(self.alphabet)))
            pieces = self._to_component(i, indices[own])
            part_costs[i, own] = self.models[i].try_indices(pieces, own_offsets, rows)
            bits = np.bincount(owners, part_costs[i], len(evidence))
            evidence, parts[i] = np.logaddexp2(evidence, self._logs[i] - bits), (own, rows)
        costs, logs = np.empty(len(indices)), np.empty((len(indices), count))
        weighting.bayes_on_pieces(self._logs, self._logs.copy(), offsets, part_costs, costs, logs)
        if predictions is not None:
            predictions[:] = 0
            for i, (own, rows) in parts.items():
                assert rows is not None
                _add_shares_at(
                    np.flatnonzero(own),
                    logs[:, i].copy(),
                    self._from_component(i, rows),
                    predictions,
                )
        return costs

    def _reset(self) -> None:
        self._logs, self._head_starts = self._prior.copy(), dict.fromkeys(self._head_starts, 0)
        for model in self.models:
            model.reset()

    def _explain(self, k: int) -> list[Hypothesis]:
        best: list[Hypothesis] = []
        for i in self._ranked():
            bits, weight = -float(self._prior[i]), 2 ** float(self._logs[i])
            if len(best) >= k and (not k or best[k - 1].posterior >= weight):
                break
            best += [
                own._replace(bits=own.bits + bits, posterior=own.posterior * weight)
                for own in self._hypotheses_of(i, k)
            ]
            best.sort(key=lambda hypothesis: -hypothesis.posterior)
        return best

    def _recipe(self) -> Recipe:
        if type(self) is not Mixture:  # a subclass makes its own parts
            return super()._recipe()
        parts = []
        for model, weight in zip(self.models, self._prior, strict=True):
            part = model.saving_recipe()
            trained = model.seen - (self.seen if weight > -math.inf else 0)
            parts.append(replace(part, history=part.history[:trained]))
        named = {"weights": np.exp2(self._prior)}
        return replace(super()._recipe(), first=tuple(parts), named=named)

    def _hypotheses_of(self, i: int, k: int) -> list[Hypothesis]:
        return self.models[i].explain(k)

    def _check_in_step(self) -> None:
        """Refuse to go on if an error left a component with symbols that the others lack."""
        for i, head_start in self._head_starts.items():
            if (ahead := self.models[i].seen - head_start - self.seen) > 0:
                raise ValueError(
                    f"an error left {self.models[i]!r} {counted(ahead, 'symbol')} ahead of its "
                    "mixture: reset the mixture, or go on from a copy made before"
                )

    def _alive(self) -> list[int]:
        """The components that have not been ruled out. The others are fed no more."""
        logs = self._logs.tolist()
        return [i for i in self._turns if logs[i] > -math.inf]

    def _ranked(self) -> list[int]:
        return sorted(self._alive(), key=lambda i: -self._logs[i])

    def _to_component(self, i: int, indices: Indices) -> Indices:
        return self._orders[i][indices] if i in self._orders else indices

    def _from_component(self, i: int, prediction: Floats) -> Floats:
        return prediction.take(self._orders[i], axis=-1) if i in self._orders else prediction


def _runs_users_code(model: Model) -> bool:
    if isinstance(model, Mixture):
        return any(map(_runs_users_code, model.models))
    return not isinstance(model, BuiltInModel) or "fn" in model.parameters


def _log_prior(weights: ArrayLike | None, count: int) -> Floats:
    values = np.ones(count) if weights is None else np.asarray(weights, np.float64)
    if values.shape != (count,):
        raise ValueError(f"{count} models need {count} weights, not {weights!r}")
    if not (valid := np.isfinite(values) & (values >= 0)).all():
        position = int(valid.argmin())
        raise ValueError(f"weight {values[position]} at position {position} is not a number ≥ 0")
    if not values.any():
        raise ValueError("the weights of the mixture are all zero")
    with np.errstate(divide="ignore"):
        logs = np.log2(values)
    logs -= logs.max()
    prior: Floats = logs - np.logaddexp2.reduce(logs)
    return prior
