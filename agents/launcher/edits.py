"""Sets a coalition's names against those that a journal was written with.

A name that has gone was renamed, retired or mistyped. A new spelling or address is followed unasked, and so
is whatever `[renamed]` lists. Any other loss is refused if it would strand a booking, or reset a count or a
cap, unless `retired` lists the name.
"""

import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping

from msgspec import Struct

from sutler.agents.coalition.public import Coalition
from sutler.agents.coalition.renamed import successors
from sutler.agents.files.spelling import Names, fold
from sutler.agents.provider.records import BOOKINGS, STOCK_LEVELS
from sutler.agents.runtime.journal import Journal, Schema
from sutler.agents.runtime.notices import peer_levels
from sutler.agents.runtime.renaming import Renaming, renamed, rewrite
from sutler.agents.runtime.status import STATUS
from sutler.agents.seeker.records import RESULTS, TASKS
from sutler.protocols.errors import BadInput

EXAMPLES = 5

_Loss = tuple[str, str, str, str]
"""The key in `[renamed]`, the name that is gone, what would be harmed, and one case of that."""


class Vocabulary(Struct):
    addresses: dict[str, str]
    """By member or further account."""
    organisations: list[str]
    resources: list[str]
    values: dict[str, list[str]]

    @classmethod
    def of(cls, coalition: Coalition) -> "Vocabulary":
        return cls(
            {name: coalition.address(name) for name in (*coalition.members, *coalition.accounts)},
            list(coalition.organisations),
            list(coalition.resources),
            {name: list(attribute.values) for name, attribute in coalition.attributes.items()},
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
        losses: dict[tuple[str, str, str], list[str]] = defaultdict(list)
        for key, name, harm, example in (
            *self._booking_losses(removals),
            *self._count_losses(),
            *self._holding_losses(removals),
        ):
            if fold(name) not in self._retired:
                losses[key, name, harm].append(example)
        return self._mergers() + [
            f"{self._coalition.path}: {name} is gone, but {self._name} has {harm}: {_some(examples)}. Put it "
            f'back; or add `{key} = {{ "{name}" = "NEW NAME" }}` under [renamed]; or, if it is gone for '
            f'good, cancel what it has booked and add `retired = ["{name}"]` at the top'
            for (key, name, harm), examples in losses.items()
        ]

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

    def _mergers(self) -> list[str]:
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
        return problems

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

    def _booking_losses(self, removals: bool) -> Iterator[_Loss]:
        coalition, new = self._coalition, self.renaming
        levels = {fold(key): level for _, key, level in self._journal.rows(STOCK_LEVELS)}
        resources, organisations = Names(coalition.resources), Names(coalition.organisations)
        new_seeker = removals or _any_new(coalition.named("seeker"), self._before.addresses, new.members)
        new_organisation = self._stored and _any_new(
            coalition.organisations, self._before.organisations, new.organisations
        )
        for booking in self._journal.records(BOOKINGS, "WHERE json_extract(body, '$.quantity')"):
            what = f"booking {booking.number} ({booking.quantity} {booking.resource})"
            member = new.addresses.get(booking.seeker, booking.seeker) in coalition.by_address
            known = organisations.find(renamed(new.organisations, booking.organisation))
            if booking.quantity > booking.returned and not known and (member or new_organisation):
                yield "organisations", booking.organisation, "bookings that count towards its caps", what
            if booking.reserved <= 0:
                continue
            if not member and new_seeker:
                yield "members", booking.seeker.partition("@")[0], "open bookings for it", what
            if not resources.find(renamed(new.resources, booking.resource)):
                yield "resources", booking.resource, "open bookings of it", what
            level = levels[fold(booking.resource)]
            attribute = coalition.attributes.get(level.per or "")
            if attribute and attribute.values and booking.slot and booking.slot not in level.outdated:
                slot = renamed(new.values[attribute.name], booking.slot)
                if not Names(attribute.values).find(slot):
                    yield f"values.{attribute.name}", booking.slot, "loans booked for it", what

    def _count_losses(self) -> Iterator[_Loss]:
        had, resources = Names(self._stored.resources if self._stored else ()), Names(self._now.resources)
        for _, name, level in self._journal.rows(STOCK_LEVELS):
            used = level.on_hand != level.opening or any(level.taken.values())
            gone = had.find(name) and not resources.find(renamed(self.renaming.resources, name))
            if gone and used and not level.reserved:
                yield "resources", name, "a count of it", f"{level.on_hand or 'none counted'} on hand"

    def _holding_losses(self, removals: bool) -> Iterator[_Loss]:
        coalition, members = self._coalition, self.renaming.members
        if removals or _any_new(coalition.named("provider"), self._before.addresses, members):
            for record in self._journal.records(TASKS, """WHERE instr(body, '"holdings":[{')"""):
                for holding in record.holdings:
                    if holding.loose > 0 and renamed(members, holding.provider) not in coalition.members:
                        what = f"task {record.task.id} ({holding.held} {holding.resource})"
                        yield "members", holding.provider, "open bookings with it", what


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
