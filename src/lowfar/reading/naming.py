"""Names for a sheet's columns: those in its header, or those of the layout that it fits."""

import re
from collections.abc import Sequence
from itertools import pairwise

from lowfar.core.classes import label_key
from lowfar.core.errors import InputError, listing
from lowfar.reading.cells import cell_kind
from lowfar.reading.layouts import LAYOUTS, Layout, header_title
from lowfar.reading.options import Column, InputOptions, several
from lowfar.reading.sheet import Sheet


def name_columns(
    sheet: Sheet, options: InputOptions, *, needs_label: bool, needs_score: bool
) -> tuple[list[str], str]:
    """Distinct names for the columns, and the title of the layout if it has one."""
    if sheet.header is not None:
        names = [
            name.replace("\0", "").strip() or ("index" if i == 0 else f"column {i + 1}")
            for i, name in enumerate(sheet.header)
        ]
        return _distinct(names), header_title(names)
    width = len(sheet.kinds)
    filled = [i for i, kind in enumerate(sheet.kinds) if any(sheet.sample[i])]
    outputs = _positions([*several(options.score), *several(options.prediction)], width)
    outputs = outputs if needs_score else []
    is_labelled = needs_label or options.key is None
    label = _positions(several(options.label), width) if is_labelled else []
    if needs_score and not outputs:
        outputs = _find_score(sheet, [i for i in filled if i not in label])
    others = [i for i in filled if i not in outputs]

    def shape(label: list[int]) -> str:
        return "".join("L" if i in label else "S" if i in outputs else "." for i in filled)

    def layout_for(label: list[int]) -> Layout | None:
        sample = [sheet.sample[i] for i in filled]
        return next((x for x in LAYOUTS if x.shape == shape(label) and _fits(x, sample)), None)

    if not label:
        label = _find_labels(sheet, others, options, needs_label)
        unlabelled = layout_for([])
        is_binary = all(sheet.kinds[i] == "binary" for i in label)
        if is_binary and unlabelled and not (len(label) == 1 and layout_for(label)):
            # Zeros and ones may be speakers' numbers.
            label = [] if unlabelled.by_identity or not needs_label else label
        if len(label) > 1 and needs_label:
            raise _ambiguous(sheet, label, "label")
        label = label if len(label) == 1 else []
    layout = layout_for(label)
    names = [f"column {i + 1}" for i in range(width)]
    if layout:
        for i, name in zip(filled, layout.names, strict=True):
            names[i] = name
        return names, layout.title
    if needs_score and not options.score and options.prediction is None:
        if outputs and sheet.kinds[outputs[0]] != "decimal":
            raise _ambiguous(sheet, outputs, "score")
    for name, positions in ("label", label), ("score", outputs):
        if len(positions) == 1:
            names[positions[0]] = name
    return names, ""


def _distinct(names: list[str]) -> list[str]:
    taken: dict[str, None] = {}
    for i, name in enumerate(names):
        while name in taken:
            name = f"{name} (column {i + 1})"
        taken[name] = None
    return list(taken)


def _positions(columns: Sequence[Column], width: int) -> list[int]:
    numbers = [int(str(column)) for column in columns if re.fullmatch("[0-9]{1,9}", str(column))]
    return [number - 1 for number in numbers if 0 < number <= width]


def looks_like_ids(cells: Sequence[str]) -> bool:
    """Whether whole numbers are padded with zeros or count rows, as no scores would."""
    numbers = sorted({int(cell) for cell in cells if re.fullmatch("[0-9]{1,18}", cell)})
    steps = [after - before for before, after in pairwise(numbers)]
    counts_rows = len(numbers) == len(cells) > 2 and steps.count(1) > 0.8 * len(steps)
    return counts_rows or any(re.fullmatch(r"0\d+", cell) for cell in cells)


def _find_score(sheet: Sheet, columns: list[int]) -> list[int]:
    found = [i for i in columns if sheet.kinds[i] == "decimal"]
    if not found:
        found = [i for i in columns if sheet.kinds[i] == "integer"]
        if len(columns) > 1 and len(found) == 1 and looks_like_ids(sheet.sample[found[0]]):
            raise _ambiguous(sheet, found, "score")
        # Digits after a comma may be the decimals of the number before it.
        if found == [1] and len(sheet.kinds) == 2 and set(sheet.sample[0]) <= {"0", "-0"}:
            raise _ambiguous(sheet, found, "score")
    if not found:
        binary = [i for i in columns if sheet.kinds[i] == "binary"]
        found = [i for i in binary if any("." in cell for cell in sheet.sample[i])]
        found = columns if len(columns) == 1 else found
    if len(found) > 1:
        raise _ambiguous(sheet, found, "score")
    return found


def _find_labels(
    sheet: Sheet, columns: list[int], options: InputOptions, needed: bool
) -> list[int]:
    """The columns that look most like labels."""
    keys = {i: set(map(label_key, sheet.sample[i])) for i in columns}
    named = {label_key(x) for x in (options.positive, options.negative) if x is not None}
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
