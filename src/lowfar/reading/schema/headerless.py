"""Names for the columns of a table without a header: those of the layout that it fits."""

import re
from collections.abc import Sequence

from lowfar.core.classes import REST, label_key
from lowfar.core.errors import InputError, Place
from lowfar.options.declaration import Column, several
from lowfar.options.inputs import InputOptions
from lowfar.reading.formats.cells import Kind, cell_kind
from lowfar.reading.formats.lazy_table import LazyTable
from lowfar.reading.schema.layouts import LAYOUTS, FileLayout
from lowfar.reading.schema.schema import position_of


def name_columns(source: LazyTable, options: InputOptions, purpose: str) -> tuple[list[str], str]:
    """The names, and the layout's title. A label or a score that is in doubt stays unnamed."""
    needs_label, needs_score = purpose != "scores", purpose != "key"
    names = {at: f"column {at + 1}" for at in range(len(source.sample))}
    filled = [at for at in names if any(source.sample[at])]
    given = [*several(options.score), *several(options.prediction)] if needs_score else []
    outputs = _positions(given, len(names))
    is_ours = needs_label or not options.key_tables
    label = _positions(several(options.label), len(names)) if is_ours else []
    layout = None if label else _layout_by_clue(source, filled, needs_score)
    if layout is None:
        if needs_score and not outputs:
            _check_commas(source, needs_label)
        outputs = outputs or _score(source, [at for at in filled if at not in label], needs_score)
        label = label or _label(source, outputs, options.named_classes - {REST}, needs_label)
        layout = _layout_by_shape(source, label, outputs)
    if layout and (outputs or layout.clue or not needs_score):
        names |= dict(zip(filled, layout.names, strict=True))
    else:
        names |= dict.fromkeys(label, "label")
        # Outside a known layout, a whole number may be an id, or the score beside a rate.
        whole = _of_kind(source, "integer", [at for at in filled if at not in label])
        if len(outputs) == 1 and (given or all(_count_rows(source.sample[at]) for at in whole)):
            names[outputs[0]] = "score"
    return list((names | dict(source.roles)).values()), layout.title if layout else ""


def _layout_by_clue(source: LazyTable, filled: list[int], needs_score: bool) -> FileLayout | None:
    """A layout whose clue, label words and decimals all stand where it says."""
    score = _of_kind(source, "decimal", filled)[:1]
    found = (_layout_by_shape(source, [at], score) for at in _of_kind(source, "word", filled))
    return next((x for x in found if x and x.clue and (score or not needs_score)), None)


def _layout_by_shape(source: LazyTable, label: list[int], outputs: list[int]) -> FileLayout | None:
    sample = {at: cells for at, cells in enumerate(source.sample) if any(cells)}
    # Decimals are never an id, even beside a column that is named as the score.
    marks = {at: "N" if source.kinds[at] == "decimal" else "." for at in sample}
    marks |= dict.fromkeys(outputs, "S") | dict.fromkeys(label, "L")
    shape = "".join(marks.values())
    return next((x for x in LAYOUTS if x.shape == shape and _fits(x, list(sample.values()))), None)


def _fits(layout: FileLayout, sample: Sequence[Sequence[str]]) -> bool:
    columns = dict(zip(layout.names, sample, strict=True))
    if "claimed" in columns:
        return not set(columns["claimed"]).isdisjoint(columns["real"])
    if layout.clue is None:
        return True
    name, pattern = layout.clue
    test = any if name == "label" else all
    return test(re.fullmatch(pattern, cell, re.IGNORECASE) for cell in columns[name])


def _score(source: LazyTable, columns: list[int], is_needed: bool) -> list[int]:
    """The only column that could be the score, if there is one."""
    found = _of_kind(source, "decimal", columns)
    if not is_needed:  # A labelled score file can serve as a key.
        return found if len(found) == 1 and len(source.sample) > 2 else []
    if len(columns) == 1:
        return columns
    if not found and (found := _of_kind(source, "integer", columns)):
        return found if len(found) == 1 and not _count_rows(source.sample[found[0]]) else []
    found = found or [x for x in _of_kind(source, "binary", columns) if "." in source.sample[x][0]]
    return found if len(found) == 1 else []


def _label(source: LazyTable, outputs: list[int], named: set[str], is_needed: bool) -> list[int]:
    """The only column that could be the label, if there is one."""
    keys = {
        at: set(map(label_key, cells))
        for at, cells in enumerate(source.sample)
        if any(cells) and at not in outputs
    }
    words = _of_kind(source, "word", list(keys))
    # An attack column says "bonafide" too, but beside other things or alone.
    pure = [at for at in words if set(map(cell_kind, keys[at])) == {"word"}]
    found = (
        [at for at in keys if named and named <= keys[at] and cell_kind(min(named)) != "binary"]
        or [at for at in pure if len(keys[at]) > 1]
        or pure
        or words
    )
    if not found and (found := _of_kind(source, "binary", list(keys))):
        # Zeros and ones may also be speakers' numbers, in a layout that has no label.
        other = _layout_by_shape(source, [], outputs)
        if other and ("claimed" in other.names or not is_needed):
            found = found if _layout_by_shape(source, found, outputs) else []
    if not found and is_needed and len(keys) == 1:
        found = [at for at in keys if len(keys[at]) <= 2 < len(source.sample[at])]
    return found if len(found) == 1 else []


def _count_rows(cells: Sequence[str]) -> bool:
    """Whether whole numbers go up by one or are padded with zeros, as ids are and no scores."""
    numbers = {int(cell) for cell in cells if re.fullmatch("[0-9]{1,18}", cell)}
    successors = sum(number + 1 in numbers for number in numbers)
    is_counter = len(numbers) == len(cells) > 2 and 2 * successors > len(numbers)
    return is_counter or any(re.fullmatch(r"0\d+", cell) for cell in cells)


def _check_commas(source: LazyTable, needs_label: bool) -> None:
    """``0,625`` is two cells only if the first can be a label."""
    first = set(source.sample[0])
    is_split = source.kinds[1:] == ["integer"] and source.read_as[0] == "CSV"
    is_label = needs_label and len(first) > 1 and "-0" not in first
    if is_split and not is_label and all(re.fullmatch("-?[0-9]+", cell) for cell in first):
        template = (
            "{place} starts with {line!r}, which could be two columns or one number with a "
            "decimal comma. Add a header row."
        )
        line = ",".join(cells[0] for cells in source.sample)
        raise InputError("comma_or_columns", template, place=Place(source.name), line=line)


def _positions(columns: Sequence[Column], width: int) -> list[int]:
    return [at for column in columns if (at := position_of(column, width)) is not None]


def _of_kind(source: LazyTable, kind: Kind, columns: list[int]) -> list[int]:
    return [at for at in columns if source.kinds[at] == kind]
