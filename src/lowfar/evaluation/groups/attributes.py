"""A table of sources, such as speakers with their nationality, as conditions of their trials."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import polars as pl

from lowfar.core.arrays import Array
from lowfar.core.counts import distinct
from lowfar.core.errors import InputError
from lowfar.core.notes import Note
from lowfar.core.sources import MIXED
from lowfar.evaluation.groups.bands import MANY_VALUES, Edges, banded
from lowfar.options.declaration import Column, Table
from lowfar.reading.formats.cells import as_text, is_missing, name_key
from lowfar.reading.formats.lazy_table import Hints
from lowfar.reading.formats.opening import open_source
from lowfar.reading.trials.matching import row_of_each
from lowfar.reading.trials.numbers import to_condition
from lowfar.reading.trials.table import InputFile, Sources, Trials
from lowfar.wording.language import Phrase

_EXAMPLES = 5


@dataclass(frozen=True, eq=False)
class Attributes:
    file: InputFile
    #: All of it as text.
    table: pl.DataFrame

    @classmethod
    def read(cls, given: Table, hints: Hints, asked: Sequence[Column]) -> Self:
        """``asked`` are the columns that options name, by which a header may be recognised."""
        hints = replace(hints, names=frozenset(name_key(str(name)) for name in asked))
        opened = open_source(given, "attributes", hints)
        width = len(opened.sample)
        loaded = opened.load(dict.fromkeys(range(width), pl.String))
        # A file without a header, such as Kaldi's spk2gender, has its columns named by number.
        names = opened.header or [f"attribute{at}" for at in range(width)]
        table = pl.DataFrame([_plain(loaded[str(at)]).alias(x) for at, x in enumerate(names)])
        return cls(InputFile(opened.name, opened.path, len(table), opened.read_as), table)

    def named(self, columns: Sequence[Column]) -> dict[Column, str]:
        """Those of the columns that are attributes, each with its name here."""
        names = {name_key(name): name for name in self.table.columns}
        return {x: names[key] for x in columns if (key := name_key(str(x))) in names}

    def check_grouped(self, by: Sequence[Column]) -> None:
        if by and not self.named(by):
            raise InputError(
                "no_such_attribute",
                "The groups are by {asked!r}, which {file} does not have. Group by one of its "
                "columns, {columns!r}, or drop {--attributes}.",
                asked=by,
                file=self.file.name,
                columns=self.table.columns,
            )

    def joined(
        self, trials: Trials, asked: Mapping[Column, str], bands: Mapping[Column, Edges]
    ) -> Trials:
        """With the attributes that were ``asked`` for, or else with those of few values."""
        if trials.sources is None:
            raise InputError(
                "attributes_without_sources",
                "{--attributes} describes sources, such as speakers, but the trials have none. "
                "Name their column with {--cluster}, twice for the two sides of a trial.",
            )
        sources = trials.sources
        key, rows = self._of_sources(sources)
        is_listed = rows[key].is_in(self.table[key].implode()).to_numpy()
        rows = rows.with_columns(map(_one_spelling, rows.drop(key)))
        few = [x.name for x in rows.drop(key) if 1 < x.drop_nulls().n_unique() <= MANY_VALUES]
        names = list(dict.fromkeys(asked.values())) or [x for x in few if x not in trials.columns]
        # Of speakers and microphones, the table describes one kind.
        sides = [x for x in sources.codes if not sources.are_crossed or is_listed[x].any()]
        absent = [code for side in sides for code in distinct(side[~is_listed[side]]).tolist()]
        notes = [_unlisted(self.file, sources.names.gather(sorted(set(absent))))] if absent else []
        edges = {name: bands.get(column) for column, name in asked.items()}
        columns = [_of_trials(rows[name], sides, edges.get(name)) for name in names]
        return replace(
            trials,
            columns=trials.columns.with_columns(columns),
            kept={**trials.kept, **asked},
            attributes=tuple(names),
            inputs=(*trials.inputs, self.file),
            notes=(*trials.notes, *notes),
            validation=trials.validation and self.joined(trials.validation, asked, bands),
        )

    def _of_sources(self, sources: Sources) -> tuple[str, pl.DataFrame]:
        """The column that lists the sources, and each source's row."""
        names = _plain(sources.names)
        listed = {x.name: int(names.is_in(x.implode()).sum()) for x in self.table}
        same_name = [name for name in self.named(sources.columns).values() if listed[name]]
        found = same_name or [name for name, n in listed.items() if n == max(listed.values())]
        if len(found) > 1 or not listed[found[0]]:
            raise InputError(
                "attributes_unmatched",
                "No single column of {file} lists the trials' sources, such as {examples!r}. Give "
                "it one that is named {column!r} and spells them so.",
                file=self.file.name,
                examples=names.head(_EXAMPLES).to_list(),
                column=sources.columns[0],
            )
        return found[0], row_of_each(names.alias(found[0]), self.table, self.file.name)


def _unlisted(file: InputFile, names: pl.Series) -> Note:
    return Note(
        "sources_unlisted",
        "{file} lacks {count:# source|# sources}, such as {examples!r}. Their trials form a group "
        "without a value.",
        {"file": file.name, "count": len(names), "examples": list(names[:_EXAMPLES])},
        about=(Phrase("the groups"),),
    )


def _plain(cells: pl.Series) -> pl.Series:
    """Without full-width letters, or the decimals that a spreadsheet gives a whole number."""
    return as_text(cells).str.normalize("NFKC").str.replace(r"^(\d+)\.0+$", "${1}")


def _one_spelling(values: pl.Series) -> pl.Series:
    """Such tables are often typed by hand, and f is then no other group than F."""
    is_empty = is_missing(values)
    if not to_condition(values, "rate").dtype.is_numeric():  # Among names, NA is Namibia.
        is_empty &= values.ne_missing("NA")
    spelling = pl.first().mode().min().over(pl.first().str.to_lowercase())
    return values.set(is_empty, None).to_frame().select(spelling).to_series()


def _of_trials(values: pl.Series, sides: Sequence[Array], edges: Edges | None) -> pl.Series:
    """The value that a trial's sides share. Numbers stay numbers unless some trial is mixed."""
    is_mixed = values.gather(sides[0]) != values.gather(sides[-1])
    if edges and is_mixed.any():  # Two people of other ages may still share a band.
        numbers, bands = banded(values, edges)
        names = {at: str(bands[at]) for at in sorted(bands)}
        shared = _of_trials(numbers.replace_strict(names).alias(values.name), sides, None)
        return shared.cast(pl.Enum([*names.values(), MIXED]))
    if is_mixed.any():
        shared = values.gather(sides[0]).set(is_mixed.fill_null(False), MIXED)
    else:
        shared = to_condition(values).gather(sides[0])
    return shared.set(is_mixed.is_null(), None)
