"""Sets a coalition's names against those that a journal was written with.

A name that has gone was renamed, retired or mistyped. A new spelling or address is followed unasked, and so
is whatever `[renamed]` lists. Any other loss is refused if it would strand a booking, or reset a count or a
cap, unless `retired` lists the name.
"""

import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from msgspec import Struct

from sutler.agents.coalition.public import Coalition
from sutler.agents.coalition.renamed import successors
from sutler.agents.files.spelling import Names, fold
from sutler.agents.provider.records import BOOKINGS, STOCK_LEVELS, Booking
from sutler.agents.runtime.journal import Journal, Schema
from sutler.agents.runtime.notices import peer_levels
from sutler.agents.runtime.renaming import Renaming, clashes, renamed, rewrite
from sutler.agents.runtime.status import STATUS
from sutler.agents.seeker.records import RESULTS, TASKS, Holding, TaskRecord
from sutler.protocols.errors import BadInput
from sutler.protocols.tasks import Value

EXAMPLES = 5
HAS_BOOKED = """instr(body, '"holdings":[{') OR instr(body, '"released":true')"""
"""Selects the tasks that hold something, or were released."""


class _Loss(NamedTuple):
    name: str
    harm: str
    key: str = ""
    """Where `[renamed]` would list the name, if it can."""
    cause: str = ""
    """What the edit did, if it is more than that the name is gone."""


_Losses = Iterator[tuple[_Loss, str]]
"""Each with one case of it."""


class Vocabulary(Struct):
    addresses: dict[str, str]
    """By member or further account."""
    organisations: list[str]
    resources: list[str]
    values: dict[str, list[str]]
    kinds: dict[str, str] = {}
    """By attribute."""

    @classmethod
    def of(cls, coalition: Coalition) -> "Vocabulary":
        return cls(
            {name: coalition.address(name) for name in (*coalition.members, *coalition.accounts)},
            list(coalition.organisations),
            list(coalition.resources),
            {name: list(attribute.values) for name, attribute in coalition.attributes.items()},
            {name: attribute.kind for name, attribute in coalition.attributes.items()},
        )


VOCABULARY = Schema("vocabulary", Vocabulary)


class Edit:
    """The way from the names in one member's journal to the coalition's."""

    def __init__(self, coalition: Coalition, name: str, journal: Journal) -> None:
        self._coalition, self._name, self._journal = coalition, name, journal
        self._stored, self._now = journal.find(VOCABULARY, ""), Vocabulary.of(coalition)
        self._before = before = self._stored or self._gathered()
        self._retired = set(map(fold, coalition.retired))
        now, listed = self._now, coalition.renamed
        members = _new_names(before.addresses, now.addresses, listed.members)
        addresses = {old: now.addresses.get(renamed(members, name)) for name, old in before.addresses.items()}
        self.renaming = Renaming(
            members,
            _new_names(before.organisations, now.organisations, listed.organisations),
            _new_names(before.resources, now.resources, listed.resources),
            {
                name: _new_names(before.values.get(name, ()), values, listed.values.get(name, {}))
                for name, values in now.values.items()
            },
            {old: new for old, new in addresses.items() if new and new != old},
        )

    def problems(self, removals: bool = False) -> list[str]:
        """Removing a member is one only with `removals`: an agent must take that up, to shut it out."""
        coalition, status = self._coalition, self._journal.find(STATUS, "")
        followed = successors(coalition.renamed.members, coalition.members)
        if status and self._name not in (status.name, followed.get(status.name)):
            return [
                f"{self._journal.name} is {status.name}'s journal, not {self._name}'s. "
                f"Put {self._name}'s own back, or delete this one"
            ]
        if self._stored == self._now and not removals:
            return []
        losses: dict[_Loss, list[str]] = defaultdict(list)
        for loss, example in (
            *self._booking_losses(removals),
            *self._count_losses(),
            *self._holding_losses(removals),
        ):
            if fold(loss.name) not in self._retired:
                losses[loss].append(example)
        return self.mergers() + [self._refusal(loss, examples) for loss, examples in losses.items()]

    def apply(self) -> None:
        """Store the coalition's names. If there is any `renaming`, the journal's agent mustn't be running."""
        if problems := self.problems():
            raise BadInput(*problems)
        if self._stored == self._now and not self.renaming:
            return
        try:
            if self.renaming:
                rewrite(self._journal, self.renaming)
        except sqlite3.IntegrityError:
            self._journal.discard()
            raise BadInput(
                f"{self._coalition.path}: [renamed] gives a name that {self._name} has separate records "
                "for already, and they can't be merged. Choose a name that is new."
            ) from None
        self._journal.table(VOCABULARY).put("", self._now)
        self._journal.commit()

    def mergers(self) -> list[str]:
        """Two names that each have records can't become one. Organisations can: their totals add up."""
        new, levels = self.renaming, {key: level for _, key, level in self._journal.rows(STOCK_LEVELS)}
        peers = peer_levels(self._journal)
        members = [name for name, address in self._before.addresses.items() if address in peers]
        kinds = [(new.resources, list(levels), "a count of"), (new.members, members, "dealings with")]
        for resource, level in levels.items():
            kinds.append(
                (new.values.get(level.per or "", {}), list(level.reserved), f"{resource} booked for")
            )
        problems = []
        for renames, names, what in kinds:
            groups = defaultdict(list)
            for name in names:
                groups[fold(renamed(renames, name))].append(name)
            why = f"{self._name} has {what} each"
            problems += [merging(self._coalition, group, why) for group in groups.values() if len(group) > 1]
        why = f"{self._name} has records of each"
        return problems or [merging(self._coalition, names, why) for names in clashes(self._journal, new)]

    def _gathered(self) -> Vocabulary:
        """For a journal from before names were kept: those that it shows, and any that were renamed."""
        journal, listed = self._journal, self._coalition.renamed
        wanted = journal.query(RESULTS, "SELECT DISTINCT json_extract(body, '$.resource') FROM results")
        if not (peers := peer_levels(journal)) and not wanted and not journal.last_number(STOCK_LEVELS):
            return self._now
        by_address = self._coalition.by_address
        return Vocabulary(
            {by_address.get(peer, peer.partition("@")[0]): peer for peer in peers},
            list(listed.organisations),
            [*(key for _, key, _ in journal.rows(STOCK_LEVELS)), *(resource for (resource,) in wanted)],
            {name: list(renames) for name, renames in listed.values.items()},
        )

    def _refusal(self, loss: _Loss, examples: list[str]) -> str:
        name, harm, key, cause = loss
        rename = f'or add `{key} = {{ "{name}" = "NEW NAME" }}` under [renamed]; ' if key else ""
        proviso = (
            "to go ahead all the same," if cause else "if it is gone for good, cancel what it has booked and"
        )
        return (
            f"{self._coalition.path}: {cause or f'{name} is gone'}, but {self._name} has {harm}: "
            f'{_some(examples)}. Put it back; {rename}or, {proviso} add `retired = ["{name}"]` at the top'
        )

    def _booking_losses(self, removals: bool) -> _Losses:
        coalition, new = self._coalition, self.renaming
        levels = {fold(key): level for _, key, level in self._journal.rows(STOCK_LEVELS)}
        resources = Names(coalition.resources)
        new_seeker = _any_new(coalition.named("seeker"), self._before.addresses, new.members)
        were_members = set(self._stored.addresses.values() if self._stored else ())
        for booking in self._journal.records(BOOKINGS, "WHERE json_extract(body, '$.quantity')"):
            what = f"booking {booking.number} ({booking.quantity} {booking.resource})"
            member = coalition.by_address.get(new.addresses.get(booking.seeker, booking.seeker))
            seeker, kept = booking.seeker.partition("@")[0], booking.quantity > booking.returned
            if kept and (loss := self._cap_loss(booking, member)):
                yield loss, what
            if not member and booking.reserved > 0 and (new_seeker or removals):
                yield _Loss(seeker, "open bookings for it", "members"), what
            elif not member and kept and new_seeker and booking.seeker in were_members:
                yield _Loss(seeker, "handed goods over to it", "members"), what
            if booking.reserved <= 0:
                continue
            if not resources.find(renamed(new.resources, booking.resource)):
                yield _Loss(booking.resource, "open bookings of it", "resources"), what
            level = levels[fold(booking.resource)]
            for slot in booking.slots if booking.slot and booking.slot not in level.outdated else ():
                if loss := self._value_loss(level.per or "", slot, "loans booked"):
                    yield loss, what

    def _cap_loss(self, booking: Booking, member: str | None) -> _Loss | None:
        """Its units would no longer count against whoever has them."""
        old, harm = booking.organisation, "bookings that count towards"
        known = self._organisations.find(renamed(self.renaming.organisations, old))
        if not known and (member or self._new_organisations):
            return _Loss(old, f"{harm} its caps", "organisations")
        if member and (now := self._coalition.members[member].organisation) in self._new_organisations:
            cause = f"{member} has moved to {now}, whose caps are unused"
            return _Loss(old, f"{harm} {old}'s", cause=cause) if now != known else None
        return None

    @cached_property
    def _organisations(self) -> Names:
        return Names(self._now.organisations)

    @cached_property
    def _new_organisations(self) -> set[str]:
        before = (self._stored or self._now).organisations
        return set(self._now.organisations) - {renamed(self.renaming.organisations, old) for old in before}

    def _value_loss(self, name: str, value: Value, harm: str) -> _Loss | None:
        """For a stored value that its attribute no longer has."""
        attribute, text = self._coalition.attributes.get(name), str(value)
        if not attribute or attribute.admits(value):
            return None
        was = self._before.kinds.get(name, "choice" if self._before.values.get(name) else attribute.kind)
        if was == attribute.kind == "number":  # a slot has its number as text
            return None
        if attribute.values and Names(attribute.values).find(renamed(self.renaming.values[name], text)):
            return None
        if was == attribute.kind == "choice":
            return _Loss(text, f"{harm} for it", f"values.{name}")
        kind = "list" if attribute.values else attribute.kind
        return _Loss(text, f"{harm} for {text}", cause=f"{name} is now a {kind}")

    def _count_losses(self) -> _Losses:
        for _, name, level in self._journal.rows(STOCK_LEVELS):
            used = level.on_hand != level.opening or any(level.taken.values())
            if fold(name) in self._gone_resources and used and not level.reserved:
                yield _Loss(name, "a count of it", "resources"), f"{level.on_hand or 'none counted'} on hand"

    @cached_property
    def _gone_resources(self) -> set[str]:
        """Folded."""
        had = map(fold, self._stored.resources if self._stored else ())
        return set(had) - set(map(fold, self._now.resources)) - set(self.renaming.resources)

    def _holding_losses(self, removals: bool) -> _Losses:
        """A seeker that took a new name for a change of task would give its booking back, or book anew."""
        coalition, members = self._coalition, self.renaming.members
        new_provider = removals or _any_new(coalition.named("provider"), self._before.addresses, members)
        new_resource = _any_new(self._now.resources, self._before.resources, self.renaming.resources)
        for record in self._journal.records(TASKS, f"WHERE {HAS_BOOKED}"):
            task = record.task
            for holding in record.holdings:
                what = f"task {task.id} ({holding.held} {holding.resource})"
                if renamed(members, holding.provider) not in coalition.members:
                    if holding.loose > 0 and new_provider:
                        yield _Loss(holding.provider, "open bookings with it", "members"), what
                elif holding.loose > 0 or (holding.lent and holding.fixed > holding.returned):
                    for loss in self._lost_terms(record, holding):
                        yield loss, what
            finished = record.released or all(holding.undecided <= 0 for holding in record.holdings)
            if (
                finished
                and new_resource
                and record.plan == "listed"
                and fold(task.resource) in self._gone_resources
            ):
                yield _Loss(task.resource, "finished tasks for it", "resources"), f"task {task.id}"

    def _lost_terms(self, record: TaskRecord, holding: Holding) -> Iterator[_Loss]:
        """A value matters only to a loan, and only if another may have taken its place. It may be retired."""
        for resource in sorted({holding.resource, record.task.resource}):
            if fold(resource) in self._gone_resources:
                yield _Loss(resource, "open bookings for it", "resources")
        before, now = self._stored or self._now, self._now
        dates = {name: value for name, value in record.facts.items() if before.kinds.get(name) == "date"}
        for name, value in (dates or record.facts).items() if holding.lent else ():  # what it may be lent by
            old, kind = before.values.get(name, ()), now.kinds.get(name)
            replaced = value in old and _any_new(
                now.values.get(name, ()), old, self.renaming.values.get(name, {})
            )
            if (replaced or before.kinds.get(name, kind) != kind) and (
                loss := self._value_loss(name, value, "open bookings")
            ):
                yield loss


def merging(coalition: Coalition, names: list[str], why: str) -> str:
    return f"{coalition.path}: [renamed] would make one of {' and '.join(names)}, but {why}. Keep them apart"


def _new_names(before: Collection[str], now: Collection[str], listed: Mapping[str, str]) -> dict[str, str]:
    names, followed = Names(now), successors(listed, now)
    found = {old: names.find(old) or followed.get(fold(old)) for old in before}
    return {fold(old): new for old, new in found.items() if new and new != old}


def _some(examples: list[str]) -> str:
    more = f" and {len(examples) - EXAMPLES} more" if len(examples) > EXAMPLES else ""
    return ", ".join(examples[:EXAMPLES]) + more


def _any_new(now: Collection[str], before: Collection[str], renames: Mapping[str, str]) -> bool:
    return not set(now) <= {renamed(renames, name) for name in before}
