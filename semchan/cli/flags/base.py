"""How flags are declared: as typed attributes of a group, which commands inherit."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, ClassVar, Generic, TypeVar

_Value = TypeVar("_Value")
_Default = TypeVar("_Default")


class Flag(Generic[_Value]):
    """One flag's declaration. Read from a command, it gives the value set, or else the default."""

    def __init__(self, names: list[str], help: str, default: Any, **options: Any) -> None:
        self.names = names
        self.help = help
        self.options = options
        """The keywords for argparse's `add_argument`."""
        self._default = default

    def __set_name__(self, group: type, name: str) -> None:
        self.options.setdefault("dest", name)

    def __get__(self, flags: "Flags", group: type) -> _Value:
        value: _Value = flags.given.get(self.options["dest"], self._default)
        return value

    @property
    def takes_value(self) -> bool:
        return "type" in self.options or "choices" in self.options

    def spelled(self, value: Any) -> list[str]:
        """The arguments that would set it to this value."""
        if not self.takes_value:
            return [self.names[-1]]
        if self.options.get("action") == "extend":
            value = ",".join(value)
        return [
            f"{self.names[-1]}={each}" for each in (value if isinstance(value, list) else [value])
        ]


class Flags:
    """The base of flag groups. A subclass with flags of its own is one titled group in the help."""

    title: ClassVar[str]

    def __init__(self, given: Mapping[str, Any]) -> None:
        self.given = given

    @classmethod
    def declared(cls) -> Iterator[tuple[str, Flag[Any]]]:
        for group in cls.__mro__:
            for flag in vars(group).values():
                if isinstance(flag, Flag):
                    yield vars(group)["title"], flag


def switch(names: str, help: str) -> Flag[bool]:
    return Flag(names.split(), help, False, action="store_true")


def constant(names: str, help: str, dest: str, value: _Value) -> Flag[_Value | None]:
    """One of several switches that set `dest`, of which the last one given wins."""
    return Flag(names.split(), help, None, action="store_const", dest=dest, const=value)


def value(
    spelling: str, help: str, convert: Callable[[str], _Value], default: _Default
) -> Flag[_Value | _Default]:
    *names, metavar = spelling.split()
    return Flag(names, help, default, metavar=metavar, type=convert)


def repeated(
    spelling: str, help: str, convert: Callable[[str], str] = str, **options: str
) -> Flag[Sequence[str]]:
    *names, metavar = spelling.split()
    return Flag(names, help, (), metavar=metavar, type=convert, action="append", **options)


def comma_list(
    spelling: str, help: str, convert: Callable[[str], list[str]]
) -> Flag[Sequence[str]]:
    *names, metavar = spelling.split()
    return Flag(names, help, (), metavar=metavar, type=convert, action="extend")


def choice(
    name: str, help: str, choices: Sequence[_Value], default: _Default
) -> Flag[_Value | _Default]:
    return Flag([name], help, default, choices=choices)
