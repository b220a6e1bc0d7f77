"""`coalition.toml`, the one file that every member holds."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import tzinfo
from functools import cached_property
from ipaddress import ip_address
from pathlib import Path
from typing import Annotated, Literal
from zoneinfo import ZoneInfo, available_timezones

from msgspec import Meta, Struct
from msgspec.structs import replace

from sutler.agents.coalition.renamed import Renamed, renaming_faults
from sutler.agents.coalition.words import Words
from sutler.agents.files.attributes import Attribute
from sutler.agents.files.plans import OPTIONAL, REQUIRED
from sutler.agents.files.spelling import Names, UnknownName, fold, match, nearest
from sutler.agents.files.text import quoted
from sutler.agents.files.toml import Document
from sutler.protocols.consult import MAX_DEADLINE
from sutler.protocols.errors import BadInput
from sutler.protocols.tasks import Name

Role = Literal["seeker", "provider", "coordinator"]
Seconds = Annotated[float, Meta(gt=0, le=MAX_DEADLINE)]
_Faults = Iterator[tuple[list[str], str]]
"""The keys of each value that is wrong, and why."""

ADDRESS = re.compile(r"[^\s\x00-\x1f\"&'/:<>@]+@[\w-]+(\.[\w-]+)*")
ACCOUNT = re.compile(r"[a-z0-9][a-z0-9._-]{0,62}")
_DOMAIN = re.compile(r"[a-z0-9][a-z0-9-]*(\.[a-z0-9][a-z0-9-]*)*")
_RESERVED = {*REQUIRED, *OPTIONAL, "name", "effect", "reason", "value", "organisation", "expect"}
"""A plan's own columns, and a rule's or a test's own keys."""


class Timeouts(Struct, frozen=True, forbid_unknown_fields=True):
    """In seconds."""

    reply: Seconds = 30
    """An opener gives up on a silent peer."""
    question: Seconds = 600
    offer: Seconds = 60
    wait: Seconds = 900
    follow: Seconds = 180
    """A coordinator stops sending to a follower that hasn't renewed."""


class Limits(Struct, frozen=True, forbid_unknown_fields=True):
    """For each sender."""

    open_dialogues: Annotated[int, Meta(ge=1)] = 1000
    rate: Annotated[float, Meta(gt=0)] = 5000
    """Messages a second."""


class MemberEntry(Struct, frozen=True, forbid_unknown_fields=True):
    role: Role
    organisation: Name
    jid: str = ""
    offers: tuple[str, ...] | None = None
    """The resources that a provider may be asked for. None is any."""

    def carries(self, resource: str) -> bool:
        return self.offers is None or resource in self.offers


class SiteEntry(Struct, frozen=True, forbid_unknown_fields=True):
    """One of several federated servers: where the others reach it, and who has an address on it."""

    host: str
    port: Annotated[int, Meta(ge=1, le=65535)] = 5269
    organisations: tuple[str, ...] = ()
    accounts: tuple[str, ...] = ()


@dataclass(frozen=True)
class Coalition:
    name: str
    resources: tuple[str, ...]
    members: Mapping[str, MemberEntry]
    attributes: Mapping[str, Attribute] = field(default_factory=dict)
    groups: Mapping[str, list[str]] = field(default_factory=dict)
    domain: str = "localhost"
    accounts: tuple[str, ...] = ()
    seed: int = 0
    timeouts: Timeouts = field(default_factory=Timeouts)
    limits: Limits = field(default_factory=Limits)
    folder: Path = Path()
    sites: Mapping[str, SiteEntry] = field(default_factory=dict)
    """By domain. Empty when one server serves everyone."""
    zone: tzinfo | None = None
    """What a bare date or time means. None is this machine's zone."""
    words: Words = field(default_factory=Words)
    renamed: Renamed = field(default_factory=Renamed)
    retired: tuple[str, ...] = ()
    """Names that are gone on purpose, whatever journals still hold of them."""

    @property
    def path(self) -> Path:
        return self.folder / "coalition.toml"

    def member_path(self, name: str) -> Path:
        return self.folder / "members" / f"{name}.toml"

    def authority_path(self, site: str) -> Path:
        return self.folder / "sites" / f"{site}.pem"

    def named(self, role: Role) -> tuple[str, ...]:
        return tuple(name for name, member in self.members.items() if member.role == role)

    def find(self, text: str, role: Role | None = None) -> str:
        """The name of the member that a user means, who must have the role if one is given."""
        try:
            name = match(text, self.members)
        except ValueError as error:
            raise BadInput(f"{self.path}: the member {error}") from None
        if role and self.members[name].role != role:
            raise BadInput(f"{self.path}: {name} is a {self.members[name].role}, not a {role}")
        return name

    def address(self, account: str) -> str:
        """The bare JID of a member or of a further account."""
        if account in self.members:
            return self.members[account].jid
        homes = (domain for domain, site in self.sites.items() if account in site.accounts)
        return f"{account}@{next(homes, self.domain)}"

    def home(self, account: str) -> str:
        """The domain of the server that an account logs in to."""
        return self.address(account).partition("@")[2]

    def find_account(self, text: str) -> str:
        """The name of the member or further account that a user means."""
        try:
            return match(text, [*self.members, *self.accounts])
        except ValueError as error:
            raise BadInput(f"{self.path}: the account {error}") from None

    @cached_property
    def by_address(self) -> dict[str, str]:
        return {member.jid: name for name, member in self.members.items()}

    @cached_property
    def organisations(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(member.organisation for member in self.members.values()))


class _Typed(Struct, forbid_unknown_fields=True):
    type: Literal["date", "number"]


class _CoalitionToml(Struct, forbid_unknown_fields=True):
    name: Name
    resources: Annotated[list[Name], Meta(min_length=1)]
    members: dict[str, MemberEntry]
    domain: str = "localhost"
    timezone: str | None = None
    accounts: list[str] = []
    attributes: dict[Name, Annotated[list[Name], Meta(min_length=1)] | _Typed] = {}
    groups: dict[Name, list[Name]] = {}
    seed: Annotated[int, Meta(ge=0)] = 0
    timeouts: Timeouts = Timeouts()
    limits: Limits = Limits()
    sites: dict[str, SiteEntry] = {}
    words: Words = Words()
    renamed: Renamed = Renamed()
    retired: tuple[Name, ...] = ()


def load_coalition(folder: Path) -> Coalition:
    if not (folder / "coalition.toml").exists():
        raise BadInput(f"{folder} holds no coalition.toml; `sutler init DIR` writes one to start from")
    document = Document(folder / "coalition.toml")
    file = document.convert(_CoalitionToml)
    domain = file.domain.strip().lower()
    homes = {fold(name): home for home, site in file.sites.items() for name in site.organisations}
    resources = Names(file.resources)
    members = {
        name: replace(
            member,
            jid=member.jid.strip().lower() or f"{name}@{homes.get(fold(member.organisation), domain)}",
            offers=member.offers and tuple(dict.fromkeys(resources.find(x) or x for x in member.offers)),
        )
        for name, member in file.members.items()
    }
    attributes = {
        name: Attribute(name, kind.type)
        if isinstance(kind, _Typed)
        else Attribute(name, "choice", tuple(kind))
        for name, kind in file.attributes.items()
    }
    coalition = Coalition(
        name=file.name,
        resources=tuple(file.resources),
        members=members,
        attributes=attributes,
        groups=file.groups,
        domain=domain,
        accounts=(*file.accounts, *(name for site in file.sites.values() for name in site.accounts)),
        seed=file.seed,
        timeouts=file.timeouts,
        limits=file.limits,
        folder=folder,
        sites=file.sites,
        words=file.words,
        renamed=file.renamed,
        retired=file.retired,
        zone=None if file.timezone is None else _zone(document, file.timezone),
    )
    checks = (_naming_faults, _renaming_faults, _offer_faults, _address_faults, _site_faults)
    faults = [fault for check in checks for fault in check(coalition)]
    if faults:
        raise BadInput(*(document.problem(keys, cause) for keys, cause in faults))
    return coalition


def _zone(document: Document, text: str) -> ZoneInfo:
    """Not the names by which a machine knows its own zone, since they differ from one to the next."""
    if text not in ("localtime", "posixrules"):
        with suppress(KeyError, ValueError, OSError):
            return ZoneInfo(text)
    known = sorted(name for name in available_timezones() if not name.endswith("localtime"))
    if name := Names(known).find(text.strip().replace(" ", "_")):
        return ZoneInfo(name)
    cities = {name.rpartition("/")[2]: name for name in known if not name.startswith(("Etc/", "GMT"))}
    city = nearest(text.rpartition("/")[2], cities, 0.8)
    advice = f"did you mean {cities[city]!r}?" if city else "write an IANA name such as 'Africa/Nairobi'"
    raise BadInput(document.problem(["timezone"], f"{quoted(text)} is unknown; {advice}"))


def _offer_faults(coalition: Coalition) -> _Faults:
    for name, member in coalition.members.items():
        if member.offers is not None and member.role != "provider":
            yield ["members", name, "offers"], f"only a provider offers, and this is a {member.role}"
        for text in member.offers or ():
            if text not in coalition.resources:
                yield ["members", name, "offers"], str(UnknownName(text, coalition.resources))


def _naming_faults(coalition: Coalition) -> _Faults:
    """People's spelling is forgiven everywhere else, so names must differ in more than spelling."""
    lists = [
        (["resources"], coalition.resources),
        (["attributes"], tuple(coalition.attributes)),
        (["members"], coalition.organisations),
        *((["attributes", name], attribute.values) for name, attribute in coalition.attributes.items()),
    ]
    for keys, names in lists:
        seen: dict[str, str] = {}
        for name in names:
            if fold(name) in seen:
                yield keys, f"{seen[fold(name)]!r} and {name!r} are the same name"
            seen[fold(name)] = name
    for name in coalition.attributes:
        if fold(name) in _RESERVED:
            yield ["attributes", name], "plans or rules already use this word; name the attribute otherwise"


def _renaming_faults(coalition: Coalition) -> _Faults:
    renamed = coalition.renamed
    for key in ("members", "organisations", "resources"):
        yield from renaming_faults(["renamed", key], getattr(renamed, key), getattr(coalition, key))
    for name, renames in renamed.values.items():
        if attribute := coalition.attributes.get(name):
            yield from renaming_faults(["renamed", "values", name], renames, attribute.values)
        else:
            yield ["renamed", "values", name], f"the attribute {UnknownName(name, coalition.attributes)}"


def _address_faults(coalition: Coalition) -> _Faults:
    if not _DOMAIN.fullmatch(coalition.domain):
        yield ["domain"], "must be a host name, such as localhost or relief.example"
        return
    addresses: set[str] = set()
    places = [(["members", name], name) for name in coalition.members]
    for keys, name in places + [(["accounts"], name) for name in coalition.accounts]:
        address = coalition.address(name)
        if not ACCOUNT.fullmatch(name):
            yield keys, f"{name!r} must be up to 63 small letters a-z, digits, dots, dashes and underscores"
        elif not ADDRESS.fullmatch(address):
            yield keys, f"{address!r} must be an address such as name@example.org, with no /resource"
        elif address in addresses:
            yield keys, f"the address {address} is used twice"
        addresses.add(address)


def _site_faults(coalition: Coalition) -> _Faults:
    organisations, placed = Names(coalition.organisations), set[str]()
    for domain, site in coalition.sites.items():
        if not _DOMAIN.fullmatch(domain):
            yield ["sites", domain], "must be a domain in small letters, such as north.example"
        if not is_host(site.host):
            yield ["sites", domain, "host"], "must be an IP address or a host name, with no port"
        for text in site.organisations:
            if (organisation := organisations.find(text)) is None:
                yield ["sites", domain, "organisations"], str(UnknownName(text, coalition.organisations))
            elif organisation in placed:
                yield ["sites", domain, "organisations"], f"{organisation} is at two sites"
            else:
                placed.add(organisation)
    for name in (*coalition.members, *coalition.accounts) if coalition.sites else ():
        if coalition.home(name) not in coalition.sites:
            keys = ["members", name] if name in coalition.members else ["accounts"]
            yield keys, f"{coalition.address(name)} is at none of the [sites], so no one could reach it"


def is_host(text: str) -> bool:
    """Whether the text has the form of an IP address or a host name."""
    try:
        ip_address(text)
    except ValueError:
        return bool(_DOMAIN.fullmatch(text.lower()))
    return True
