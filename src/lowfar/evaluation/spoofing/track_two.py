"""ASVspoof 5's track 2, whose files hold a system's scores and those of its two parts."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from lowfar.core.errors import InputError
from lowfar.evaluation.request.each_system import scored_by_all, with_systems
from lowfar.options.declaration import Table, several
from lowfar.options.inputs import InputOptions
from lowfar.reading.formats.cells import name_key
from lowfar.reading.formats.lazy_table import Hints
from lowfar.reading.formats.opening import open_source
from lowfar.reading.trials.table import System, Trials

#: The columns of the whole system, its countermeasure and its verifier, by their ``name_key``.
WHOLE, _PARTS = "sasvscore", ("cmscore", "asvscore")
_THREE_LABELS, _TWO_LABELS = "asvlabel", "cmlabel"


def track_two_options(tables: Sequence[Table], options: InputOptions) -> InputOptions | None:
    """Those that read such files. ``None`` for other files, or if other columns were named."""
    named = [name_key(str(column)) for column in (*several(options.score), *several(options.label))]
    if not tables or options.stream or options.scheduler or set(named) - {WHOLE, _THREE_LABELS}:
        return None
    found = [_filled_columns(table, options) for table in tables]
    if not all(WHOLE in columns for columns in found):
        return None
    has_parts = all(part in columns for columns in found for part in _PARTS)
    labelled = _filled_columns(options.key_tables[0], options) if options.key_tables else found[0]
    return replace(
        options,
        score=[found[0][key] for key in (WHOLE, *(_PARTS if has_parts else ()))],
        label=labelled.get(_THREE_LABELS, options.label),
        stream=False,
    )


def _filled_columns(table: Table, options: InputOptions) -> dict[str, str]:
    """A system of one piece has only dashes for its parts. The reader reports any error."""
    if not (isinstance(table, str) and table == "-"):
        with suppress(InputError):
            hints = Hints(encoding=options.encoding, sheet=options.sheet)
            opened = open_source(table, "scores", hints, batched=True)
            columns = zip(opened.header or (), opened.kinds, strict=False)
            return {name_key(name): name for name, kind in columns if kind != "empty"}
    return {}


def with_parts_joined(trials: Trials) -> Trials:
    """One system for each file, which holds the file's other two columns as its ``parts``."""
    # The label of two classes only repeats the other.
    others = tuple(name for name in trials.open_columns if name_key(name) != _TWO_LABELS)
    conditions = tuple(name for name in trials.conditions if name_key(name) != _TWO_LABELS)
    return with_systems(replace(trials, open_columns=others, conditions=conditions), _joined)


def _joined(systems: Sequence[System]) -> Iterator[System]:
    columns = ([x for x in systems if name_key(x.column or "") == key] for key in (WHOLE, *_PARTS))
    for whole, *parts in zip(*filter(None, columns), strict=True):
        yield replace(
            whole,
            name=whole.name.removesuffix(f":{whole.column}"),
            scored=scored_by_all([whole, *parts]),
            parts=tuple(part.values for part in parts),
        )
