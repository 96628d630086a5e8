"""The one error that bad input raises: a code, values and a place, put into words last."""

import errno
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from lowfar.wording.language import Flag, Phrase, _, language, later
from lowfar.wording.reader import local_language
from lowfar.wording.template import named_options

if TYPE_CHECKING:
    from lowfar.core.questions import Question

_SYSTEM_REASONS = {
    errno.ENOENT: Phrase("No such file or directory"),
    errno.EACCES: Phrase("Permission denied"),
    errno.EISDIR: Phrase("Is a directory"),
    errno.ENOSPC: Phrase("No space left on device"),
}
_PLACES = {
    "line": later("{file}, line {number:,}"),
    "row": later("{file}, row {number:,}"),
    "record": later("{file}, record {number:,}"),
}


@dataclass(frozen=True)
class Place:
    """Where in an input something stands."""

    file: str
    number: int | None = None
    #: What ``number`` counts: line, row or record.
    unit: str = "line"

    def __str__(self) -> str:
        if self.number is None:
            return self.file
        return _(_PLACES[self.unit], file=self.file, number=self.number)


class InputError(ValueError):
    """Bad input. The message says what was found, where, and how to fix it.

    Attributes
    ----------
    code : str
        What went wrong, for programs to match on. The wording may change, and this does not.
    values : dict
        The names and numbers in the message.
    place : Place or None
        The file, and the line or row, if the fault has one.
    remedies : list of (str, str)
        The options that the message names, each with its value or ``""``.
    questions : tuple of Question
        What you must answer before the run can go on. Each has a ``code``, its ``columns``, and
        its ``choices``, which are options with a ``name`` and a ``value``.

    Examples
    --------
    >>> import lowfar
    >>> try:
    ...     lowfar.evaluate({"label": [0, 1], "score": [1, 2]}, volume=1000)
    ... except lowfar.InputError as error:
    ...     print(error.code, error.remedies)
    volume_alone [('--volume', ''), ('--prevalence', '0.1%')]
    """

    questions: tuple["Question", ...] = ()

    def __init__(self, code: str, template: str, /, **values: Any) -> None:
        super().__init__(code, template)
        self.code, self.template, self.values = code, template, values
        #: The language of ``str(error)``.
        self.lang = local_language()

    @property
    def place(self) -> Place | None:
        return self.values.get("place")

    @property
    def remedies(self) -> list[tuple[str, str]]:
        return list(_options_in(self))

    def __format__(self, spec: str) -> str:
        """The message for the current reader, as when one error is a value of another."""
        return _(self.template, **self.values)

    def __str__(self) -> str:
        with language(self.lang, in_python=True):
            return format(self)


def _options_in(part: object) -> Iterator[tuple[str, str]]:
    if isinstance(part, Flag):
        yield part.name, str(part.value)
    elif isinstance(part, Phrase | InputError):
        yield from named_options(part.template, part.values)
        yield from _options_in(list(part.values.values()))
    elif isinstance(part, list | tuple):
        for item in part:
            yield from _options_in(item)


class UndefinedError(InputError):
    """The input is sound but cannot give this figure, as when a class has no trials."""


def must_be(code: str, name: object, wanted: str, given: object, **values: object) -> InputError:
    """The refusal of one value. ``wanted`` is a message, which ``values`` fill."""
    template = "{name} must be {wanted}, not {given!r}."
    return InputError(code, template, name=name, wanted=Phrase(wanted, **values), given=given)


def system_reason(error: OSError) -> object:
    """Why a file cannot be read or written. The system's own words are in English."""
    return _SYSTEM_REASONS.get(error.errno or 0, error.strerror or error)
