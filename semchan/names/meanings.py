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
    """Nothing nearby settles it."""

    is_member: bool = False
    """It is reached through a value, and not by its name alone."""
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
    """It is of this very type, and not of a subtype."""


@dataclass(frozen=True, slots=True)
class Braces:
    """An object that JavaScript writes out in place."""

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
    """An import or a leading backslash says so. Otherwise it is only a name that nothing binds."""


@dataclass(frozen=True, slots=True)
class Outside:
    """Something of a library's, or of the language's own."""

    type_name: str = ""
    """If it is a value that one of the repository's types could stand in for. "?" if unnamed."""
    element: "Meaning | None" = None
    is_closed: bool = False
    """What it holds and returns is the library's too."""
    member: str = ""
    """If set, the meaning is this member of that."""


Meaning = Unknown | Found | Variable | Instance | Braces | Module | Namespace | Outside
UNKNOWN = Unknown()
UNKNOWN_MEMBER = Unknown(is_member=True)
MISSING = Module("?/")
"""A module that may be one of the repository's, but cannot be found."""
