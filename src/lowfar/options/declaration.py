"""What an option is. Its flag, help, keyword and docstring all come from one dataclass field."""

import inspect
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import Field, dataclass, field, replace
from typing import Any, ClassVar, Self, TypeAlias, dataclass_transform

from lowfar.core.errors import InputError, must_be
from lowfar.core.rates import parse_whole_number
from lowfar.wording.language import Flag, later
from lowfar.wording.reader import LANGUAGES, local_language

#: A path, ``-`` for standard input, or a pandas, polars or Arrow frame.
Table: TypeAlias = Any
#: A name, or a number from 1.
Column: TypeAlias = str | int
Columns: TypeAlias = Column | Sequence[Column]
#: Written ``0.001``, ``"1e-3"`` or ``"0.1%"``.
Rate: TypeAlias = float | str
Rates: TypeAlias = Rate | Sequence[Rate]
Texts: TypeAlias = str | Sequence[str]


@dataclass(frozen=True)
class Option:
    help: str
    #: What stands for the value in the help. A switch has none. ``N`` is a whole number, and an
    #: option that takes a ``FILE`` reads it, so that no output may replace it.
    metavar: str = ""
    #: It may be given several times, or as a list.
    many: bool = False
    choices: tuple[str, ...] = ()
    #: Of a whole number.
    least: int = 0
    #: Its spellings on the command line, the main one first. The default is the keyword's.
    flags: tuple[str, ...] = ()
    #: What the help lists it under.
    heading: str = ""


def option(help: str, metavar: str = "", *, default: Any = None, **traits: Any) -> Any:
    declared = Option(help, metavar or "|".join(traits.get("choices", ())), **traits)
    return field(default=() if declared.many else default, metadata={"option": declared})


@dataclass_transform(kw_only_default=True, frozen_default=True)
class Options:
    """A set of options. A call's own set inherits from each of those that it takes."""

    #: What the help lists this class's own options under.
    heading: ClassVar[str] = later("Other options")
    #: The options of its base classes that would have no effect, and so cannot be given.
    absent: ClassVar[Collection[str]] = ()
    __dataclass_fields__: ClassVar[dict[str, Field[Any]]]
    #: Its own options, and then those of each base class.
    _options: ClassVar[Mapping[str, Option]] = {}

    def __init_subclass__(cls) -> None:
        # Options are never compared, and every method that is generated costs start-up time.
        dataclass(frozen=True, kw_only=True, init=False, eq=False, repr=False)(cls)
        options = {}
        for name in inspect.get_annotations(cls):
            declared = cls.__dataclass_fields__[name].metadata["option"]
            flags = declared.flags or ("--" + name.replace("_", "-"),)
            options[name] = replace(declared, flags=flags, heading=cls.heading)
        for base in cls.__bases__:
            options |= vars(base)["_options"]
        cls._options = options

    def __init__(self, **values: Any) -> None:
        """An option that is left out, or is ``None``, has its default."""
        for name, declared in self._options.items():
            given = values.pop(name, None)
            value = getattr(self, name) if given is None else given
            vars(self)[name] = None if value is None else _checked(declared, value)
        if values:
            raise TypeError(f"{type(self).__name__} has no options {list(values)}")
        self.__post_init__()

    def __post_init__(self) -> None:
        """Where a set of options checks how they go together."""

    def refuse(self, *names: str, beside: str) -> None:
        """Any of these options, if that one is given too."""
        given = self.given()
        if beside in given and (refused := sorted(given.keys() & names)):
            raise InputError(
                "conflicting_options",
                "{option} cannot be used with {other}. Drop one of them.",
                option=self.flag(refused[0]),
                other=self.flag(beside, given[beside] if isinstance(given[beside], str) else ""),
            )

    def refuse_alone(self, *names: str, needs: Sequence[str]) -> None:
        """Any of these options, unless one of those that they need is given."""
        given = self.given().keys()
        if given.isdisjoint(needs) and (idle := sorted(given & names)):
            raise InputError(
                "option_without_effect",
                "{option} has no effect unless you also give {count:|one of }{needs}.",
                option=self.flag(idle[0]),
                count=len(needs),
                needs=list(map(self.flag, needs)),
            )

    @classmethod
    def flag(cls, name: str, value: object = "") -> Flag:
        return Flag(cls._options[name].flags[0], value)

    @classmethod
    def declared(cls) -> Mapping[str, Option]:
        """The options that a user can give, by keyword."""
        return {name: one for name, one in cls._options.items() if name not in cls.absent}

    @classmethod
    def taken_from(cls, other: "Options") -> Self:
        """These options as another set has them, and at their defaults where it has not."""
        shared = cls.declared().keys() & other.declared().keys()
        return cls(**{name: getattr(other, name) for name in shared})

    def given(self) -> dict[str, Any]:
        """The options that are not at their defaults."""
        values = {name: getattr(self, name) for name in self.declared()}
        return {x: y for x, y in values.items() if not _is_default(y, getattr(type(self), x))}

    def paths(self, metavar: str) -> list[Table]:
        """All that is given for a ``FILE`` to read, or for a ``PATH`` to write."""
        names = (name for name, found in self.declared().items() if metavar in found.metavar)
        return [item for name in names for item in several_tables(getattr(self, name))]


class LanguageOptions(Options):
    heading = later("Output")

    lang: str | None = option(
        "The language of results and messages. The default follows your locale.", choices=LANGUAGES
    )

    @property
    def language(self) -> str:
        return self.lang or local_language()


def several(value: Any) -> list[Any]:
    """An option that may be given any number of times, as a list."""
    if value is None:
        return []
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def several_tables(value: Any) -> list[Table]:
    """Only a list or a tuple is several here, since a frame can be iterated too."""
    if value is None:
        return []
    return list(value) if isinstance(value, list | tuple) else [value]


def _is_default(value: Any, default: Any) -> bool:
    # A frame or an array cannot be compared to a default.
    if isinstance(value, list | tuple):
        return not value
    are_plain = all(isinstance(x, str | int | float) for x in (value, default))
    return value is None or (are_plain and value == default)


def _checked(declared: Option, value: Any) -> Any:
    if declared.metavar == "N" and not declared.many:
        return parse_whole_number(value, Flag(declared.flags[0]), declared.least)
    if not declared.choices:
        return value
    chosen = tuple(str(one).strip().casefold() for one in several(value))
    for one in chosen:
        check_choice(declared.flags[0], one, declared.choices)
    return chosen[0] if len(chosen) == 1 else chosen or None


def check_choice(flag: str, value: object, choices: Collection[str]) -> None:
    if value not in choices:
        wanted, known = "{count:|one of }{choices}", {"count": len(choices), "choices": [*choices]}
        raise must_be("unknown_choice", Flag(flag), wanted, value, **known)
