"""Remarks that travel with results."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from lowfar.core.plurals import agreeing


@dataclass(frozen=True)
class Note:
    """Something that the reader of a result must know.

    Programs match on ``code``. ``template`` is a literal ``str.format`` sentence, kept apart from
    its ``values`` so that it can be translated.
    """

    code: str
    template: str
    values: Mapping[str, object] = field(default_factory=dict)

    @property
    def message(self) -> str:
        return agreeing(self.template, self.values).format_map(self.values)


def note_records(notes: Iterable[Note]) -> list[dict[str, str]]:
    """Notes as JSON holds them."""
    return [{"code": note.code, "message": note.message} for note in notes]


def stored_notes(records: Iterable[Mapping[str, str]]) -> tuple[Note, ...]:
    return tuple(Note(found["code"], "{text}", {"text": found["message"]}) for found in records)
