"""A requirement, and how strongly it binds."""

from typing import Literal

from msgspec import Struct


class Requirement(Struct, frozen=True):
    force: Literal["must", "should"]
    text: str
    tested: bool
    """Whether the kit has a case for it."""


def must(text: str, tested: bool = True) -> Requirement:
    return Requirement("must", text, tested)


def should(text: str, tested: bool = True) -> Requirement:
    return Requirement("should", text, tested)
