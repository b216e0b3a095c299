"""Proposals that are learners started anew, on the symbols that occur."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from upred.core.alphabet import Alphabet
from upred.core.model import Model
from upred.predictors.changes.proposals import Past, Plan, Proposal, Span, best_of, common_symbols
from upred.predictors.changes.views import Restricted, Turns
from upred.predictors.context_tree import CTW
from upred.predictors.mixture import Mixture
from upred.predictors.programs import Programs, default_bits
from upred.predictors.search import Search

_AGES = (12, 16, 24, 32, 48, 64, 96, 128, 192, 320, 512)  # of the starts that are screened
_MOST_TURNS = 3
_PRIMER = 512  # symbols of an earlier segment
_UNCERTAIN = 16  # how far a segment may run on into the next


def quick_learner(alphabet: Alphabet) -> Model:
    """The learner that screens plans: it takes a fraction of a millisecond."""
    return CTW(alphabet, 12)


def full_learner(alphabet: Alphabet) -> Model:
    """The learner that finds programs."""
    programs = Programs(alphabet, default_bits(len(alphabet) - (... in alphabet)))
    return Mixture([quick_learner(alphabet), programs, Search(alphabet)], [1, 4, 1])


def restarted(past: Past, build: Callable[[Alphabet], Model], plan: Plan) -> Proposal | None:
    """Fresh learners, one for each turn. They pay for naming their symbols."""
    size, recent, primer = len(past.alphabet), past.since(plan.start), past.read(*plan.primer)
    models: list[Restricted] = []
    bits = 0.0
    for turn in range(plan.turns):
        named = common_symbols(np.concatenate([primer, recent[turn :: plan.turns]]), size)
        if not named:
            return None
        models.append(Restricted(past.alphabet, named, build))
        bits += 0 if len(primer) else math.log2(math.comb(size, len(named)))
    model = Turns(models) if plan.turns > 1 else models[0]
    model.feed_indices(primer)
    return past.judged(model, plan, bits)


def screened(past: Past, origin: int, segments: Sequence[Span]) -> Proposal | None:
    """The best plan for a quick learner: anew, primed by an earlier segment, or taking turns."""
    origin = max(origin, past.first)
    starts = [past.now - age for age in _AGES if past.now - age > past.first] + [origin]
    anew = best_of(restarted(past, quick_learner, Plan(start)) for start in starts)
    start = anew.start if anew and anew.saving > -past.position_bits else origin
    primers = [(max(first, stop - _PRIMER), stop - _UNCERTAIN) for first, stop in segments]
    plans = [Plan(start, primer=primer) for primer in primers if primer[1] <= start]
    plans += [
        Plan(at, turns) for turns in range(2, _MOST_TURNS + 1) for at in sorted({start, origin})
    ]
    return best_of([anew, *(restarted(past, quick_learner, plan) for plan in plans)])


def lacks_symbols(proposal: Proposal, past: Past) -> bool:
    """Whether a learner, started lately, has since met symbols that it cannot tell apart."""
    if proposal.start < past.first:
        return False
    models = proposal.model.models if isinstance(proposal.model, Turns) else [proposal.model]
    recent, size = past.since(proposal.start), len(past.alphabet)
    return any(
        not set(model.named).issuperset(common_symbols(recent[turn :: len(models)], size))
        for turn, model in enumerate(models)
        if isinstance(model, Restricted)
    )
