"""Names for a sheet's columns: those in its header, or those of the layout that it fits."""

import re
from collections.abc import Sequence
from itertools import pairwise

from lowfar.core.classes import label_key
from lowfar.core.errors import InputError, listing
from lowfar.reading.options import Column, InputOptions, position_of, several
from lowfar.reading.schema.layouts import LAYOUTS, Layout, header_title
from lowfar.reading.schema.vocabulary import REST
from lowfar.reading.sources.cells import cell_kind
from lowfar.reading.sources.source import Sheet


def name_columns(
    sheet: Sheet, options: InputOptions, *, needs_label: bool, needs_score: bool
) -> tuple[list[str], str]:
    """Distinct names for the columns, and the title of the layout if it has one."""
    if sheet.header is not None:
        return _distinct(sheet.header), header_title(sheet.header)
    width = len(sheet.kinds)
    filled = [i for i in range(width) if any(sheet.sample[i])]
    given = [*several(options.score), *several(options.prediction)] if needs_score else []
    outputs = _positions(given, width)
    label = _positions(several(options.label), width) if needs_label or options.key is None else []
    if needs_score and not outputs:
        _check_commas(sheet, needs_label)
        outputs = _find_score(sheet, [i for i in filled if i not in label])
    decimals = [i for i in filled if sheet.kinds[i] == "decimal"]
    if not needs_score and len(decimals) == 1 and len(filled) > 2:
        outputs = decimals  # A labelled score file can serve as a key.
    if not label:
        others = [i for i in filled if i not in outputs]
        label = _find_labels(sheet, others, options, needs_label)
        label = _settle_label(sheet, label, outputs, needs_label)
    names = {i: f"column {i + 1}" for i in range(width)}
    if layout := _layout_for(sheet, label, outputs):
        return list((names | dict(zip(filled, layout.names, strict=True))).values()), layout.title
    # Outside a known layout, a whole number may be an id, or the score beside a rate.
    whole = [i for i in filled if sheet.kinds[i] == "integer" and i not in label]
    whole = [i for i in whole if i in outputs or not looks_like_ids(sheet.sample[i])]
    if needs_score and outputs and not given and whole:
        raise _ambiguous(sheet, sorted({*outputs, *whole}), "score")
    names |= dict.fromkeys(label, "label") | dict.fromkeys(outputs * (len(outputs) == 1), "score")
    return list(names.values()), ""


def _layout_for(sheet: Sheet, label: list[int], outputs: list[int]) -> Layout | None:
    sample = {i: cells for i, cells in enumerate(sheet.sample) if any(cells)}
    if len(sample) > max(len(layout.names) for layout in LAYOUTS):
        return None
    shape = "".join("L" if i in label else "S" if i in outputs else "." for i in sample)
    return next((x for x in LAYOUTS if x.shape == shape and _fits(x, list(sample.values()))), None)


def _settle_label(sheet: Sheet, found: list[int], outputs: list[int], needed: bool) -> list[int]:
    """The one label column, or none: zeros and ones may also be speakers' numbers."""
    if all(sheet.kinds[i] == "binary" for i in found) and (
        other := _layout_for(sheet, [], outputs)
    ):
        is_known = len(found) == 1 and _layout_for(sheet, found, outputs)
        if not is_known and (other.by_identity or not needed):
            return []
        if found == [0] and other.title == "Kaldi scores" and _has_both_labels(*sheet.sample[:2]):
            raise _ambiguous(sheet, found, "label")
    if len(found) > 1 and needed:
        raise _ambiguous(sheet, found, "label")
    return found if len(found) == 1 else []


def _has_both_labels(labels: Sequence[str], ids: Sequence[str]) -> bool:
    return len(set(zip(labels, ids, strict=True))) > len(set(ids))


def _distinct(header: Sequence[str]) -> list[str]:
    taken: dict[str, None] = {}
    for i, cell in enumerate(header):
        name = cell.replace("\0", "").strip() or ("index" if i == 0 else f"column {i + 1}")
        # polars would take * or ^...$ for a choice of columns.
        while name in taken or re.fullmatch(r"(?s)\*|\^.*\$", name):
            name = f"{name} (column {i + 1})"
        taken[name] = None
    return list(taken)


def _positions(columns: Sequence[Column], width: int) -> list[int]:
    return [at for column in columns if (at := position_of(column, width)) is not None]


def looks_like_ids(cells: Sequence[str]) -> bool:
    """Whether whole numbers are padded with zeros or count rows, as no scores would."""
    numbers = sorted({int(cell) for cell in cells if re.fullmatch("[0-9]{1,18}", cell)})
    steps = [after - before for before, after in pairwise(numbers)]
    counts_rows = len(numbers) == len(cells) > 2 and steps.count(1) > 0.8 * len(steps)
    return counts_rows or any(re.fullmatch(r"0\d+", cell) for cell in cells)


def _check_commas(sheet: Sheet, needs_label: bool) -> None:
    """``0,625`` is two cells only if the first can be a label."""
    is_split = len(sheet.kinds) == 2 and sheet.kinds[1] == "integer" and sheet.read_as[0] == "CSV"
    if is_split and all(re.fullmatch("-?[0-9]+", cell) for cell in sheet.sample[0]):
        first = set(sheet.sample[0])
        if not needs_label or len(first) == 1 or "-0" in first:
            raise InputError(
                f"{sheet.name} starts with '{sheet.sample[0][0]},{sheet.sample[1][0]}', which "
                "could be two columns or one number with a decimal comma. Add a header row."
            )


def _find_score(sheet: Sheet, columns: list[int]) -> list[int]:
    found = [i for i in columns if sheet.kinds[i] == "decimal"]
    if not found:
        found = [i for i in columns if sheet.kinds[i] == "integer"]
        if len(columns) > 1 and len(found) == 1 and looks_like_ids(sheet.sample[found[0]]):
            raise _ambiguous(sheet, found, "score")
    if not found:
        binary = [i for i in columns if sheet.kinds[i] == "binary"]
        found = [
            i for i in binary if len(binary) == 1 and any("." in cell for cell in sheet.sample[i])
        ]
        found = columns if len(columns) == 1 else found
    if len(found) > 1:
        raise _ambiguous(sheet, found, "score")
    return found


def _find_labels(
    sheet: Sheet, columns: list[int], options: InputOptions, needed: bool
) -> list[int]:
    """The columns that look most like labels."""
    keys = {i: set(map(label_key, sheet.sample[i])) for i in columns}
    named = options.named_classes - {REST}
    words = [i for i in columns if sheet.kinds[i] == "word"]
    # An attack column says "bonafide" too, but beside other things or alone.
    pure = [i for i in words if all(cell_kind(key) == "word" for key in keys[i])]
    choices = [
        [i for i in columns if named and named <= keys[i] and len(keys[i]) <= 20],
        [i for i in pure if len(keys[i]) > 1],
        pure,
        words,
        [i for i in columns if sheet.kinds[i] == "binary"],
    ]
    if needed:
        repeated = [i for i in columns if len(keys[i]) <= 2 < len(sheet.sample[i])]
        choices += [columns if len(columns) == 1 and repeated else []]
        choices += [[i for i in repeated if named & keys[i]]]
    return next((found for found in choices if found), [])


def _fits(layout: Layout, sample: Sequence[Sequence[str]]) -> bool:
    columns = dict(zip(layout.names, sample, strict=True))
    if layout.by_identity:
        return not set(columns["claimed"]).isdisjoint(columns["real"])
    if layout.clue is None:
        return True
    name, pattern = layout.clue
    test = any if name == "label" else all
    return test(re.fullmatch(pattern, cell, re.IGNORECASE) for cell in columns[name])


def _ambiguous(sheet: Sheet, positions: list[int], role: str) -> InputError:
    shown = ", ".join(f"{i + 1} ({listing(sheet.sample[i][:2])})" for i in positions[:8])
    return InputError(
        f"{sheet.name} has no header, and its content does not settle which column is the {role}. "
        f"It could be column {shown}. Give the number with --{role}."
    )
