"""What a storekeeper can say to a provider."""

from collections.abc import Iterator, Sequence

from sutler.agents.files.spelling import Names
from sutler.agents.files.text import quoted
from sutler.agents.provider.queries import BOOKED
from sutler.agents.provider.records import Booking, in_slot
from sutler.agents.provider.stock import Stock
from sutler.agents.runtime.chat.operators import OperatorChat
from sutler.agents.runtime.chat.orders import Order, TypedNames, find_resource, listed, read_quantity
from sutler.agents.runtime.commands import Commands
from sutler.protocols.control import Cancel, Issue, Restock, Return


class StoreChat(OperatorChat):
    help = (
        "You can say:\n"
        "stock, or: stock RESOURCE\n"
        "bookings, or: booking 12\n"
        "issue 12, or for part of it: issue 12 50\n"
        "return 12\n"
        "cancel 12, if we can't supply it\n"
        "add RESOURCE 500, for a delivery\n"
        "count RESOURCE 480, for a recount"
    )

    def __init__(self, stock: Stock, commands: Commands) -> None:
        super().__init__(commands.context)
        self._stock, self._commands = stock, commands

    def read(self, person: str, verb: str, words: Sequence[str]) -> Order | str | None:
        match verb, words:
            case "stock", []:
                levels = {name: self._stock.level(name) for name in self.context.coalition.resources}
                kept = [name for name, level in levels.items() if level and (level.offered or level.reserved)]
                return listed(map(self._level, kept), "We have no stock.")
            case "stock", _:
                return self._level(self._resource(words))
            case "booking" | "bookings", [number] if number.lstrip("#").isdecimal():
                return self._describe(self._booking(number))
            case "booking" | "bookings", _:
                return listed(self._open_bookings(words), "No booking is open.")
            case "issue" | "issued" | "return" | "returned" | "cancel", _:
                return self._movement(verb, words)
            case "add" | "count", _:
                return self._restock(verb, words)
        return None

    def carry_out(self, person: str, order: Order) -> str:
        command = order.command
        self._commands.execute(command)
        if isinstance(command, Restock):
            return self._level(command.resource)
        assert isinstance(command, Issue | Return | Cancel)
        return self._describe(self._stock.bookings[command.booking])

    def restated(self, order: Order) -> Order:
        """A count from before a hand-over would bring back the units that have left."""
        command = order.command
        if isinstance(command, Restock) and command.change == "count":
            return self._count(command.resource, command.quantity)
        return order

    def _movement(self, verb: str, words: Sequence[str]) -> Order:
        """The quantity is fixed now, so that what is done is what was confirmed."""
        if len(words) not in (1, 2):
            raise ValueError(f"give a booking's number, and a quantity for part of it, as in: {verb} 12 50")
        booking = self._booking(words[0])
        command: type[Issue | Return | Cancel]
        if verb.startswith("issue"):
            command, phrase = Issue, "hand over {} to {}"
            most, limit = booking.quantity - booking.issued, "left to hand over"
        elif verb.startswith("return"):
            command, phrase = Return, "take back {} from {}"
            most, limit = booking.issued - booking.returned, "out"
        else:
            command, phrase = Cancel, "cancel {} promised to {}"
            most, limit = booking.loose, "left to cancel"
        units = read_quantity(words[1]) if words[1:] else most
        if not 0 < units <= most:
            raise ValueError(f"it has {most} {limit}. {self._describe(booking)}")
        summary = phrase.format(f"{units} {booking.resource}", self._seeker(booking))
        return Order(command(booking.number, units), f"{summary} (booking {booking.number}{_span(booking)})")

    def _restock(self, verb: str, words: Sequence[str]) -> Order:
        if len(words) < 2:
            raise ValueError(f"give a resource and a quantity, as in: {verb} {self._example} 500")
        number_last = words[-1].lstrip("+-")[:1].isdigit() and not self._find(words[1:])
        number, name = (words[-1], words[:-1]) if number_last else (words[0], words[1:])
        resource, units = self._resource(name), read_quantity(number, least=int(verb == "add"))
        if verb == "count":
            return self._count(resource, units)
        now = f"Until now, {self._level(resource)} "
        return Order(Restock("add", resource, units), f"add {units} {resource} to the stock", now)

    def _count(self, resource: str, units: int) -> Order:
        now, level = f"Until now, {self._level(resource)} ", self._stock.level(resource)
        if level and (short := in_slot(level.reserved, "") - units) > 0:
            now += f"Bookings would be cut by {short}. "
        return Order(Restock("count", resource, units), f"set the count of {resource} to {units}", now)

    @property
    def _example(self) -> str:
        return self.context.coalition.resources[0]

    def _find(self, words: Sequence[str]) -> str | None:
        return find_resource(" ".join(words), TypedNames(self.context.coalition.resources))

    def _resource(self, words: Sequence[str]) -> str:
        return self._find(words) or Names(self.context.coalition.resources).match(" ".join(words))

    def _booking(self, text: str) -> Booking:
        digits = text.removeprefix("#")
        booking = self._stock.bookings.get(int(digits)) if digits.isdecimal() and len(digits) < 16 else None
        if not booking or booking.state == "offered":
            raise ValueError(f"there is no booking {quoted(text)}; to list them, say: bookings")
        return booking

    def _level(self, resource: str) -> str:
        level = self._stock.level(resource)
        if not level:
            return f"{resource}: none."
        if level.on_hand is None:
            return f"{resource}: unlimited."
        if level.per:
            return f"{resource}: {level.on_hand}, lent by {level.per}; {self._stock.lent_out(resource)} out."
        reserved, free = in_slot(level.reserved, ""), self._stock.free(resource, "")
        return f"{resource}: {level.on_hand} on hand, {reserved} reserved, {free} free."

    def _open_bookings(self, words: Sequence[str]) -> Iterator[str]:
        """Those with units still to leave or to come back, of one resource or one seeker if it is named."""
        seeker = Names(self.context.coalition.named("seeker")).find(" ".join(words))
        resource = self._resource(words) if words and not seeker else None
        for booking in BOOKED.records(self.context.journal):
            is_open = booking.out or (booking.state == "granted" and booking.quantity > booking.issued)
            if is_open and resource in (None, booking.resource) and seeker in (None, self._seeker(booking)):
                yield self._describe(booking)

    def _describe(self, booking: Booking) -> str:
        counts = {"handed over": booking.issued, "returned": booking.returned, "cut": booking.cut}
        moved = "".join(f", {units} {what}" for what, units in counts.items() if units)
        return (
            f"Booking {booking.number}: {booking.quantity} {booking.resource} for {self._seeker(booking)} "
            f"({booking.priority}{_span(booking)}){moved}{', released' * (booking.state == 'released')}."
        )

    def _seeker(self, booking: Booking) -> str:
        return self.context.coalition.by_address.get(booking.seeker, booking.seeker)


def _span(booking: Booking) -> str:
    return (f", {booking.slot}" if booking.slot else "") + (f" to {booking.until}" if booking.until else "")
