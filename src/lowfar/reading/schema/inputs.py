"""All the tables of a job, opened and with their meanings settled, before a row is loaded."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import TypeAlias

from lowfar.core.classes import REST, label_key
from lowfar.core.errors import InputError
from lowfar.core.questions import ask
from lowfar.options.declaration import Table, several, several_tables
from lowfar.options.inputs import InputOptions
from lowfar.reading.formats.cells import Kind, name_key
from lowfar.reading.formats.content import PACKED_ENDING
from lowfar.reading.formats.lazy_table import Hints, LazyTable
from lowfar.reading.formats.matrices import matrix_trials
from lowfar.reading.formats.opening import open_source
from lowfar.reading.schema.asking import which_label
from lowfar.reading.schema.class_columns import CLASS_NAMES, class_columns
from lowfar.reading.schema.join_ids import with_join_ids, with_only_id
from lowfar.reading.schema.loading import with_loaded
from lowfar.reading.schema.pattern import label_field
from lowfar.reading.schema.request import Asked, Request, find_asked
from lowfar.reading.schema.resolve import Purpose, resolve
from lowfar.reading.schema.schema import Schema, find_column
from lowfar.reading.schema.vocabulary import KNOWN_NAMES

#: Opens a table, given what messages call it if it has no path.
Opener: TypeAlias = Callable[[Table, str, Hints], LazyTable]


@dataclass(frozen=True)
class Inputs:
    """Score files with their keys: the test data, or the validation data."""

    request: Request
    scores: Sequence[Schema]
    keys: Sequence[Schema]
    asked: Asked
    #: The name of each system, and whether it gives decisions.
    systems: dict[str, bool]
    #: Whether any files are put side by side.
    joins: bool
    validation: "Inputs | None" = None

    @property
    def tables(self) -> list[Schema]:
        return [*self.keys, *self.scores, *(self.validation.tables if self.validation else ())]

    @property
    def kinds(self) -> dict[str, Kind]:
        """What the cells of each column look like."""
        return {name: kind for table in self.tables for name, kind in table.kinds.items()}


def resolve_inputs(
    tables: Sequence[Table], request: Request, opener: Opener = open_source, labelled: bool = True
) -> Inputs:
    hints = _hints(request)
    tables, options = _from_embeddings(tables, request.options, hints)
    request = replace(request, options=options)
    _check_options(tables, options)
    key_sources = _opened(options.key_tables, "key", opener, hints)
    sources = _opened(tables, "the data frame" if len(tables) == 1 else "frame", opener, hints)
    if len(sources) == len(key_sources) == 1 and (pairs := matrix_trials(*sources, *key_sources)):
        sources, key_sources = [pairs], []
    opened = zip(options.key_tables, key_sources, strict=False)
    keys = [_key(table, source, options, opener, hints) for table, source in opened]
    scores = _score_tables(sources, request, keys, labelled) if sources else []
    for label, file in ("positive", options.positives), ("negative", options.negatives):
        if file is not None:
            scores.append(_class_file(opener(file, f"{label}s", hints), request, label))
    inputs = _settled(request, scores, keys)
    if options.validation is None:
        return inputs
    source = opener(options.validation, "validation", hints)
    if keys and resolve(source, options, "scores").has_truth:
        keys = []
    # Only the test data is broken down.
    request = replace(request, by=(), layout={}, keep=(), optional=inputs.asked.shown)
    held_out = _settled(request, _score_tables([source], request, keys, labelled), keys)
    beside = [table for table in inputs.scores if table.systems_before]
    _check_same_systems([inputs.scores[0], *beside], held_out.scores[0], by_name=True)
    return replace(inputs, validation=held_out)


def _hints(request: Request) -> Hints:
    options = request.options
    named = [options.label, options.prediction, *request.remembered.scores]
    named += [*several(options.score), *(x for found in request.columns.values() for x in found)]
    names = {name_key(x) for x in (*named, *CLASS_NAMES) if isinstance(x, str) and not x.isdigit()}
    return Hints(encoding=options.encoding, sheet=options.sheet, names=KNOWN_NAMES | names)


def _opened(tables: Sequence[Table], name: str, opener: Opener, hints: Hints) -> list[LazyTable]:
    numbered = enumerate(tables, 1)
    return [opener(x, f"{name} {at}" if len(tables) > 1 else name, hints) for at, x in numbered]


def _from_embeddings(
    tables: Sequence[Table], options: InputOptions, hints: Hints
) -> tuple[Sequence[Table], InputOptions]:
    """The listed trials, scored, in place of the tables and the key."""
    if not options.embeddings or options.identity is not None:
        return tables, options
    from lowfar.reading.formats.embeddings.trial_lists import scored_lists

    if options.key_tables:  # After --embeddings, a second file is taken for a score file.
        options = replace(options, embeddings=(*several_tables(options.embeddings), *tables))
    if not (lists := options.key_tables or tables):
        options.refuse_alone("embeddings", needs=["key", "identity"])
    held_out = [] if options.validation is None else [options.validation]
    scored, _files = scored_lists([*lists, *held_out], options, hints)
    if held_out:
        options = replace(options, validation=scored.pop())
    return scored, replace(options, key=(), id=())


def _check_options(tables: Sequence[Table], options: InputOptions) -> None:
    keys = options.key_tables
    by_class = options.positives is not None or options.negatives is not None
    if bool(tables) == by_class or (by_class and keys):
        template = (
            "Give either score files, with {--key} if they hold no labels, or one file for each "
            "class with {--positives} and {--negatives}."
        )
        raise InputError("no_input", template)
    options.refuse_alone("enrol", "center", "cohort", needs=["embeddings"])
    if len(tables) < 2:
        options.refuse_alone("by_position", needs=["key"])
    if len(several(options.cluster)) > 2:
        template = "Give {--cluster} once, or twice for the two sides of a trial."
        raise InputError("too_many_clusters", template)
    every = [*tables, *keys, options.positives, options.negatives, options.validation]
    if sum(isinstance(table, str) and table == "-" for table in every) > 1:
        template = "Standard input (-) can be read only once. Save the other input to a file."
        raise InputError("stdin_twice", template)


def _key(
    table: Table, source: LazyTable, options: InputOptions, opener: Opener, hints: Hints
) -> Schema:
    """With ``--negative rest``, a key without labels lists the positives."""
    key = resolve(source, options, "key")
    if label_key(options.negative) != REST or key.has_truth:
        return key
    if source.header and source.path and not any(key.roles.values()):
        # Nothing but a known name tells a header from a first row of ids.
        source = opener(table, source.name, replace(hints, ids=frozenset(source.header)))
    return replace(resolve(source, options, "key"), class_label="positive")


def _score_tables(
    sources: Sequence[LazyTable], request: Request, keys: Sequence[Schema], labelled: bool
) -> list[Schema]:
    needs_truth = labelled and not label_field(request.patterns)
    if needs_truth and not keys and len(sources) == 1:
        (source,) = sources
        return class_columns(source, request.options) or [_scores(source, request, "labelled")]
    tables = [_scores(source, request, "scores") for source in sources]
    # Of files that are joined, one may label them all.
    lacking = [table for table in keys or tables if not table.has_truth]
    if needs_truth and lacking and (keys or request.files_are or lacking == tables):
        ask(which_label(lacking[0], is_key=bool(keys)))
    return tables


def _scores(source: LazyTable, request: Request, purpose: Purpose) -> Schema:
    """With the score columns that a saved file remembers, unless an option names others."""
    options, saved = request.options, request.remembered.scores
    used = [column for found in request.columns.values() for column in found]
    if not saved or options.score or options.prediction is not None or source.header is None:
        return resolve(source, options, purpose, used)
    if all(find_column(source.header, name) for name in saved):
        return resolve(source, replace(options, score=saved), purpose, used)
    table = resolve(source, options, purpose, used)
    if request.remembered.scores_required:
        template = (
            "The saved file was made for the scores in {saved!r}, which {place} lacks. To use it "
            "on other scores all the same, give {--score:{column}}."
        )
        values = {"saved": saved, "place": table.place, "column": next(iter(table.outputs))}
        raise InputError("other_score_column", template, **values)
    return table


def _class_file(source: LazyTable, request: Request, label: str) -> Schema:
    table = _scores(source, request, "scores")
    if table.label and len(table.values(table.label)) > 1:
        template = (
            "{place} is given as one class, but its column {column!r} holds several labels. "
            "If those are the detector's verdicts, give {--label:none}. If they are the truth, "
            "give it as the score file, without {--positives} or {--negatives}."
        )
        raise InputError("labels_in_class_file", template, place=table.place, column=table.label)
    return replace(table, label="", class_label=label)


def _settled(request: Request, scores: list[Schema], keys: list[Schema]) -> Inputs:
    """With the ids to join by, the columns that options name, and the columns to load."""
    first, tables = scores[0], [*keys, *scores]
    are_systems = len(scores) > 1 and not (first.class_label or request.files_are)
    joins = are_systems or bool(keys)
    if joins or request.patterns:
        tables = list(map(with_only_id, tables))
    if joins and not request.options.by_position:
        tables = with_join_ids(tables, are_asked=bool(request.options.id))
    keys, scores = tables[: len(keys)], tables[len(keys) :]
    systems = {"score": False} if first.is_class_column else dict(first.outputs)
    if are_systems:
        systems = {}
        for at, (table, file) in enumerate(zip(scores, file_names(scores), strict=True)):
            scores[at] = replace(table, systems_before=len(systems))
            for name, decides in table.outputs.items():
                systems[f"{file}:{name}" if len(table.outputs) > 1 else file] = decides
    else:
        for table in scores[1:]:
            _check_same_systems([first], table, by_name=False)
    # A labelled file gives the columns their names, as a key would.
    in_order = scores if keys else sorted(scores, key=lambda table: not table.has_truth)
    asked = find_asked(request, in_order, keys, joins=joins)
    scores, keys = ([with_loaded(table, asked) for table in part] for part in (scores, keys))
    return Inputs(request, scores, keys, asked, systems, joins)


def _check_same_systems(tables: Sequence[Schema], other: Schema, *, by_name: bool) -> None:
    """Files that go one above the other must hold the same systems, in the same order."""
    ours = [name for table in tables for name in table.outputs]
    kinds = [decides for table in tables for decides in table.outputs.values()]
    by_name &= all(table.source.header for table in (*tables, other))
    is_renamed = by_name and list(map(name_key, ours)) != list(map(name_key, other.outputs))
    if is_renamed or kinds != list(other.outputs.values()):
        template = (
            "{first} has the scores {ours!r}, but {place} has {theirs!r}. Both must be those of "
            "the same systems. Give each system's column the same name in both."
        )
        values = {"first": [x.source.name for x in tables], "ours": ours, "place": other.place}
        raise InputError("unlike_scores", template, theirs=list(other.outputs), **values)


def file_names(tables: Sequence[Schema]) -> list[str]:
    """As much of each file's path as tells them apart."""
    paths = [PurePath(re.sub(PACKED_ENDING, "", table.source.name)) for table in tables]
    choices = (
        [path.stem for path in paths],
        [f"{path.parent.name}/{path.stem}".lstrip("/") for path in paths],
        [table.source.name for table in tables],
        [f"{path.stem} ({at})" for at, path in enumerate(paths, 1)],
    )
    return next(names for names in choices if len(set(names)) == len(names))
