"""Remarks that travel with results."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from lowfar.wording.language import _, language


@dataclass(frozen=True)
class Note:
    """Something that the reader of a result must know.

    Programs match on ``code``. ``template`` is a literal sentence, kept apart from its ``values``
    so that it can be translated: see ``wording.template``.
    """

    code: str
    template: str
    values: Mapping[str, object] = field(default_factory=dict)
    #: It explains a figure and does not put one in doubt, so a short output leaves it out.
    only_explains: bool = False
    #: The figures that it bears on, as titles or phrases. With none, it bears on them all.
    about: tuple[object, ...] = field(default=(), compare=False)

    @property
    def message(self) -> str:
        """In English, as JSON holds it."""
        with language("en"):
            return str(self)

    def __str__(self) -> str:
        return _(self.template, **self.values)


def note_records(notes: Iterable[Note]) -> list[dict[str, str]]:
    """Notes as JSON holds them."""
    return [{"code": note.code, "message": note.message} for note in notes]
