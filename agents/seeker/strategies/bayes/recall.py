"""Takes in a long history after a restart, without holding up the first tasks.

Reading a dialogue is quick, and inference is slow. So each posterior starts with a backlog and a rough guess.
The fullest backlogs are worked off at once, and the rest as their resources are needed.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from heapq import nlargest

from sutler.agents.seeker.strategies.bayes.encoding import EncodedEncounter
from sutler.agents.seeker.strategies.bayes.layout import RECENT_VALUES
from sutler.agents.seeker.strategies.bayes.model import Model
from sutler.agents.seeker.strategies.bayes.posterior import Posterior
from sutler.agents.seeker.strategy import Encounter

DIALOGUES_READ = 4000
"""Beyond this many, the oldest of the most common kinds of dialogue are left out."""
FOR_STOCK = 6
"""The latest dialogues with a provider about a resource that count towards its availability."""
RENEWALS_AT_ONCE = 150
"""The work done before the first task. It is counted rather than timed, so that a seed decides all."""
BACKLOGS_AT_ONCE = 10
"""The providers caught up with before each later choice."""
_USUAL_QUESTION = 0.6
"""The chance that rules call for a question, for want of a forecast."""


def recall(model: Model, encounters: Sequence[Encounter]) -> None:
    for encounter in encounters[-RECENT_VALUES:]:
        model.layout.see(encounter.quantity, encounter.facts)
    model.follow_scales()
    histories = _read(model, encounters)
    for provider, history in histories.items():
        _guess_habits(model, provider, history)
    for provider, history in histories.items():
        findings = [finding for dialogue in history for finding in model.evidence(dialogue, available=0.5)]
        model.provider_models[provider].defer(findings)
    waiting = [
        posterior
        for provider_model in model.provider_models
        for posterior in provider_model.posteriors()
        if posterior.backlog
    ]
    spanning = model.priors.spanning
    for posterior in sorted(
        waiting, key=lambda posterior: (posterior.prior is spanning, -len(posterior.backlog))
    ):
        if sum(prior.reports_taken for prior in model.priors) >= RENEWALS_AT_ONCE:
            return
        posterior.catch_up(model.rng)


def work_off(model: Model, resource: int) -> bool:
    """Catch up on the resource's fullest backlogs, and one that spans resources. False if none was left."""

    def fullest(posteriors: Iterable[Posterior | None], count: int) -> list[Posterior]:
        behind = [posterior for posterior in posteriors if posterior and posterior.backlog]
        return nlargest(count, behind, key=lambda posterior: len(posterior.backlog))

    providers = model.provider_models
    due = fullest((provider.separate[resource] for provider in providers), BACKLOGS_AT_ONCE)
    due += fullest((provider.spanning for provider in providers), 1)
    for posterior in due:
        posterior.catch_up(model.rng)
    return bool(due)


def _read(model: Model, encounters: Sequence[Encounter]) -> dict[int, list[EncodedEncounter]]:
    """Each provider's dialogues. Rare kinds, such as a refusal never risked again, are all kept."""
    pairs = [(encounter.provider, encounter.resource) for encounter in encounters]
    kinds = [
        (pair, seen.ending, seen.volunteered, seen.questions)
        for pair, seen in zip(pairs, encounters, strict=True)
    ]
    later_alike, later_in_pair = _later(kinds), _later(pairs)
    most_alike = max(sorted(later_alike)[:DIALOGUES_READ], default=0)
    histories = defaultdict(list)
    for encounter, alike, in_pair in zip(encounters, later_alike, later_in_pair, strict=True):
        if alike > most_alike:
            model.tick()
            continue
        dialogue = model.read(encounter)
        histories[dialogue.provider].append(dialogue)
        if in_pair < FOR_STOCK:
            model.count_stock(dialogue, permitted=0.5)
    return histories


def _later(keys: Sequence[Hashable]) -> list[int]:
    """For each key, how often it comes again."""
    left, counts = Counter(keys), []
    for key in keys:
        left[key] -= 1
        counts.append(left[key])
    return counts


def _guess_habits(model: Model, provider: int, history: Sequence[EncodedEncounter]) -> None:
    asked = {(column, dialogue.resource) for dialogue in history for column in dialogue.asked}
    resources = Counter(column for column, _ in sorted(asked))
    chances = {column: _USUAL_QUESTION**count for column, count in resources.items()}
    skipped = dict(sorted({entry for dialogue in history for entry in dialogue.skipped.items()}))
    model.noise.see_questions(provider, chances, skipped)
