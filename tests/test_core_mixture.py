"""Mixtures, against Bayes' rule in fractions."""

import math
from fractions import Fraction
from itertools import product

import numpy as np
import pytest

import upred
from upred.core.hypotheses import Diagram

DICE = [(2, 1, 1), (1, 3, 0), (4, 0, 0)]  # in quarters
PRIOR = [1, 2, 5]  # in eighths


def die(quarters, order="abc"):
    return upred.FunctionModel(
        order, lambda _: dict(zip("abc", np.divide(quarters, 4), strict=True))
    )


def joints(text):
    return [
        Fraction(weight, 8) * math.prod(Fraction(quarters["abc".index(s)], 4) for s in text)
        for weight, quarters in zip(PRIOR, DICE, strict=True)
    ]


@pytest.fixture
def mixture():
    return upred.Mixture(map(die, DICE, ["abc", "cab", "bca"], strict=True), PRIOR)


def test_every_short_sequence_follows_bayes_rule(mixture):
    upred.check_model(mixture, n=10)
    for text in product("abc", repeat=3):
        total = sum(joints(text))
        assert mixture.code_length(text) == pytest.approx(-math.log2(total))
        with mixture.trial():
            assert mixture.feed(text).sum() == pytest.approx(-math.log2(total))
            assert mixture.weights.tolist() == pytest.approx([j / total for j in joints(text)])
            following = [sum(joints((*text, symbol))) / total for symbol in "abc"]
            assert mixture.predict().tolist() == pytest.approx(following)


def test_zeros_stay_exact_however_the_input_is_cut():
    mixture = upred.Mixture([die((2, 2, 0)), die((2, 0, 2))])
    assert mixture.copy().feed_predictions("aba")[2, 2] == 0
    mixture.feed("ab")
    assert mixture.predict()[2] == 0


def test_a_symbol_that_all_rule_out_costs_infinity_and_teaches_nothing():
    mixture = upred.Mixture([die(DICE[1]), die(DICE[2])], [1, 3])
    assert mixture.code_length("ac") == mixture.update("c") == math.inf
    assert mixture.weights.tolist() == pytest.approx([0.25, 0.75])


def test_a_light_component_still_scores_what_only_it_allows():
    mixture = upred.Mixture([die(DICE[2]), die(DICE[0])], [1, 2.0**-900])
    assert mixture.code_length("c") == pytest.approx(902)
    assert mixture.code_length("a") == pytest.approx(0)


def test_components_are_copied():
    part = upred.KT("ab")
    part.feed("aaa")
    mixture = upred.Mixture([part])
    assert mixture.update("b") == pytest.approx(3)
    assert part.seen == 3


def test_a_source_costs_its_weight():
    source = upred.sources.Bernoulli(0.3)
    mixture = upred.Mixture([upred.sources.Bernoulli(0.6), source], [3, 1])
    assert mixture.bound(source, 5).bits.tolist() == pytest.approx([2] * 5)


def test_explain_finds_the_best_hypothesis_in_a_lighter_component():
    diagram = Diagram(("start",), ())

    class Sure(upred.KT):
        def _explain(self, k):
            return [upred.Hypothesis("sure", 3.0, 1.0, diagram)]

    undecided = upred.Mixture([upred.KT("ab")] * 4)
    [best] = upred.Mixture([undecided, Sure("ab")], [3, 1]).explain(1)
    assert best == ("sure", pytest.approx(5), pytest.approx(0.25), diagram)


@pytest.mark.parametrize(
    ("alphabets", "weights", "message"),
    [
        ([], None, "at least one"),
        (["ab", "ac"], None, "component 1"),
        (["ab", upred.Alphabet("ab", open=True)], None, "component 1"),
        (["ab", "ab"], [1], "need 2 weights"),
        (["ab", "ab"], [1, -1], "position 1"),
        (["ab", "ab"], [math.nan, 1], "position 0"),
        (["ab", "ab"], [0, 0], "all zero"),
    ],
)
def test_bad_mixtures(alphabets, weights, message):
    with pytest.raises(ValueError, match=message):
        upred.Mixture([upred.KT(alphabet) for alphabet in alphabets], weights)


class FailsOnce(upred.Model):
    """Laplace's rule, which raises once at the position `at`."""

    def __init__(self, alphabet, at=None):
        super().__init__(alphabet)
        self.at, self.counts = at, np.ones(2)

    def _predict(self):
        return self.counts / self.counts.sum()

    def _update(self, index):
        if self.seen == self.at:
            self.at = None
            raise OSError("the disk is full")
        self.counts[index] += 1

    def _reset(self):
        self.counts = np.ones(2)


def one_by_one(model, symbols):
    for symbol in symbols:
        model.update(symbol)


@pytest.mark.parametrize(
    ("other", "learn"),
    [(upred.KT, upred.Model.feed), (FailsOnce, upred.Model.feed), (FailsOnce, one_by_one)],
)
def test_a_mixture_whose_parts_an_error_left_out_of_step_refuses_until_it_is_reset(other, learn):
    trained = other("ab")
    trained.feed("bb")
    mixture = upred.Mixture([trained, FailsOnce("ab", at=3)])
    with pytest.raises(OSError, match="disk"):
        learn(mixture, "aaaaa")
    for use in mixture.predict, lambda: mixture.feed("a"), lambda: mixture.update("a"):
        with pytest.raises(ValueError, match=r"FailsOnce.* ahead of its mixture"):
            use()
    mixture.reset()
    learn(mixture, "aaaaa")
    never_failed = upred.Mixture([other("ab"), FailsOnce("ab")])
    never_failed.feed("aaaaa")
    assert mixture.predict() == pytest.approx(never_failed.predict())


def test_an_error_in_a_trial_leaves_the_mixture_usable():
    mixture = upred.Mixture([FailsOnce("ab"), FailsOnce("ab", at=3)])
    mixture.feed("aa")
    with pytest.raises(OSError, match="disk"), mixture.trial():
        mixture.feed("aaa")
    assert mixture.predict() == pytest.approx([3 / 4, 1 / 4])
