"""Notes as paragraphs."""

from collections.abc import Iterable, Iterator

from lowfar.core.notes import Note
from lowfar.output.blocks import Paragraph
from lowfar.wording.language import _


def warnings(notes: Iterable[Note]) -> list[Note]:
    """The notes that may undo a result, without those that only explain one."""
    return [note for note in notes if not note.only_explains]


def note_paragraphs(notes: Iterable[Note]) -> Iterator[Paragraph]:
    for note in notes:
        yield Paragraph(_("Note: {text}", text=note), is_note=not note.only_explains)
