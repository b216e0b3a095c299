"""Bounds on hidden, switching, interleaved and noisy sources, against exact sums."""

import itertools
import math
from fractions import Fraction

import numpy as np
import pytest

import upred
from upred import CTW, KT, measure
from upred.predictors.context_tree.approximation import nearest_tree
from upred.sources import Bernoulli, HiddenMarkov, Interleaved, Markov, Noisy, Switching, get

KINDS = "hidden", "switching", "interleaved", "noisy", "languages"


def rows(generator, count, size):
    weights = generator.choice([0, 1, 3, 30], (count, size)) + np.eye(size)[np.arange(count) % size]
    weights = generator.permutation(weights)
    return weights / weights.sum(axis=1, keepdims=True)


def random_source(kind, seed, n):
    generator = np.random.default_rng(seed)
    size, count = generator.integers(2, 4, 2).tolist()
    chains = [Markov(rows(generator, size, size)) for _ in range(count)]
    hidden = HiddenMarkov(rows(generator, count, count), rows(generator, count, size))
    if kind == "switching":
        at = np.sort(generator.integers(0, n + 2, count)).tolist()
        return Switching([*chains, hidden], at=at)
    if kind == "noisy":
        clean = get(generator.choice(["thue_morse", "fibonacci", "kolakoski"]))
        return Noisy(clean, generator.uniform(0, 0.2))
    if kind == "languages":
        first, second = generator.choice(["anbn", "dyck1", "copy", "even_a"], 2)
        return (Interleaved if seed % 2 else Switching)(
            get(first), get(second), *[n // 2][seed % 2 :]
        )
    return hidden if kind == "hidden" else Interleaved(hidden, *chains)


def tree_loss(tree, source, n):
    """E log2 μ(x)/tree(x) for each length, over every sequence."""
    losses, size = np.zeros(n), len(source.alphabet)

    def visit(history, chance):
        suffixes = (history[start:] for start in range(len(history) + 1))
        law = next((tree.leaves[s] for s in suffixes if s in tree.leaves), None)
        assert law or len(history) < tree.depth
        for symbol, p in zip(source.alphabet, source.predict().tolist(), strict=True):
            if p:
                losses[len(history)] += (
                    chance * p * math.log2(p / (law[symbol] if law else 1 / size))
                )
                if len(history) + 1 < n:
                    with source.trial():
                        source.update(symbol)
                        visit((*history, symbol), chance * p)

    visit((), 1.0)
    return losses


@pytest.mark.parametrize("cramped", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_the_trees_loss_is_bounded_at_every_step(kind, cramped, monkeypatch):
    """With little room, states and windows are lost, and the bound must pay for them."""
    if cramped:
        monkeypatch.setattr("upred.predictors.context_tree.hidden_states._MOST_UNCERTAIN_STATES", 2)
        monkeypatch.setattr("upred.predictors.context_tree.approximation._MOST_PATHS", 12)
    for seed in range(4):
        source = random_source(kind, seed, 7)
        tree, bound = nearest_tree(source.describe()[0], 300, 3, leaf_bits=0.5)
        assert (tree_loss(tree, source, 7) <= np.diff(bound[:7], prepend=0) + 1e-9).all()


def test_the_loss_on_a_hidden_chain_is_the_gap_in_fractions():
    """At a late step, it is the divergence of the tree from one who knows an earlier state."""
    tenth = Fraction(1, 10)
    moves = np.array([[9, 1], [2, 8]]) * tenth
    emits = np.array([[9, 1], [3, 7]]) * tenth
    source = HiddenMarkov(moves.astype(float), emits.astype(float), [2 / 3, 1 / 3])  # stationary
    tree, bound = nearest_tree(source.describe()[0], 5000, 2, leaf_bits=1)
    gap = 0
    for first, *window in itertools.product(range(2), repeat=3):
        forward = np.array([2 - 2 * first, first]) * Fraction(1, 3)
        for symbol in window:
            forward = (forward * emits[:, symbol]) @ moves
        for symbol, joint in enumerate(forward @ emits):
            gap += joint * math.log2(joint / forward.sum() / tree.leaves[tuple(window)][symbol])
    assert bound[-1] - bound[-2] == pytest.approx(gap)


@pytest.mark.parametrize("kind", KINDS)
def test_the_bound_holds_and_half_of_it_would_not(kind):
    shares, n = [], 3000
    for seed in range(4):
        source = random_source(kind, seed, n)
        model = (KT if seed == 3 else CTW)(source.alphabet, 1 + seed % 3)
        result = measure(model, source, n, runs=6)
        assert not result.single_runs and not result.violations
        assert (result.kl.cumulative <= result.kl.bound + 3 * result.kl.stderr).all()
        shares.append(result.kl.total / result.bound_bits)
    assert max(shares) > 0.5


def test_parts_are_described_as_they_stand():
    (late := get("thue_morse")).feed([0])
    (chain,) = Noisy(late, 0.25).describe()[0].chains
    (state,) = chain.start
    assert {symbol: p for symbol, p, _ in chain.moves(state)} == {0: 0.25, 1: 0.75}


def test_a_part_that_behaves_otherwise_has_no_chain():
    class Drifting(Bernoulli):
        def _predict(self):
            return [1 / (2 + self.seen), 1 - 1 / (2 + self.seen)]

    for kind in Switching, Interleaved:
        assert CTW(2).bound(kind(Bernoulli(), Drifting()), 900).bits is None


def test_a_source_that_only_the_search_finds_is_run():
    source = get("rudin_shapiro")
    bits, reason = upred.Universal(2).bound(source, 300)
    costs = upred.Universal(2).feed(source.sample(300)).cumsum()
    assert "one sequence" in reason and (costs <= bits).all() and (bits <= costs + 1.001).all()
    assert upred.Universal(2).bound(get("prng"), 50).bits is None
