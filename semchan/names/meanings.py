"""What a name or an expression can turn out to be."""

from dataclasses import dataclass
from typing import NamedTuple

from semchan.names.declarations import Binding
from semchan.text.outline import Definition


class Defined(NamedTuple):
    path: str
    definition: Definition


@dataclass(frozen=True, slots=True)
class Unknown:
    """The meaning of a name that nothing nearby settles."""

    is_member: bool = False
    """Whether it is reached through a value, and not by its name alone."""
    name: str = ""
    """The name under which it is defined, if an import gives it another."""


@dataclass(frozen=True, slots=True)
class Found:
    """A function or a type; or several, if they are overloads."""

    definitions: tuple[Defined, ...]
    through: Defined | None = None
    """The receiver's declared type, if the receiver may be of a subtype."""


@dataclass(frozen=True, slots=True)
class Variable:
    """A parameter, local, field or constant, with all that may give it its value."""

    path: str
    bindings: tuple[Binding, ...]


@dataclass(frozen=True, slots=True)
class Instance:
    type: Defined
    is_exact: bool = False
    """Whether the value is of this very type, and not of a subtype."""


@dataclass(frozen=True, slots=True)
class Braces:
    """A JavaScript object literal."""

    path: str
    opener: int


@dataclass(frozen=True, slots=True)
class Module:
    path: str
    """A file, or a package's folder with a slash at its end."""


@dataclass(frozen=True, slots=True)
class Namespace:
    """The start of a qualified name."""

    name: str
    is_written: bool = False
    """Whether an import or a leading backslash says that it is a namespace.

    Otherwise it is only a name that nothing binds.
    """


@dataclass(frozen=True, slots=True)
class Outside:
    """Something that a library or the language itself defines."""

    type_name: str = ""
    """The name of the value's type, if one of the repository's types could stand in for it.

    It is "?" if the type is unnamed.
    """
    element: "Meaning | None" = None
    is_closed: bool = False
    """Whether what it holds and returns is the library's too."""
    member: str = ""
    """If set, the meaning is the member of this name on the library's value."""


Meaning = Unknown | Found | Variable | Instance | Braces | Module | Namespace | Outside
UNKNOWN = Unknown()
UNKNOWN_MEMBER = Unknown(is_member=True)
MISSING = Module("?/")
"""A module that may be one of the repository's, but cannot be found."""
