"""Which probe each trial of a table belongs to, and each probe's name and source."""

import numpy as np
import polars as pl

from lowfar.core.arrays import Array
from lowfar.core.errors import InputError
from lowfar.reading.trials.table import Sources, Trials


class ProbeIds:
    def __init__(self, trials: Trials) -> None:
        sides = _names_by_side(trials)
        items = every = pl.concat(sides)
        if apart := trials.apart:
            name = pl.concat_str(pl.lit(items), *apart, separator=" ", ignore_nulls=True)
            every = pl.concat([trials.columns[apart]] * len(sides)).select(name).to_series()
        #: For each side on which a probe stands, every trial's probe, whatever the rows' order.
        self.numbers: Array = (every.rank("dense") - 1).to_numpy().reshape(len(sides), -1)
        # A probe's row is a mated one, if it has any.
        order = np.argsort(np.tile(~trials.is_positive, len(sides)), kind="stable")
        first = order[np.unique(self.numbers.ravel()[order], return_index=True)[1]]
        self.names, self.rows = every.gather(first), first % len(trials.is_positive)
        if len(self.names) == len(every) and not trials.account.gallery:
            raise InputError(
                "no_gallery",
                "Each probe has only one trial, so there is nothing to rank. Score the probes "
                "against the whole gallery, or name the model's and then the probe's column by "
                "giving {--id} twice.",
            )
        self.sources = (
            self._identities(trials, items[first]) if sides[1:] else self._sources(trials)
        )

    def is_of_probes(self, column: pl.Series) -> bool:
        """Whether all the trials of each probe agree in it."""
        return all(column.equals(column.gather(self.rows[side])) for side in self.numbers)

    def _identities(self, trials: Trials, items: pl.Series) -> Sources:
        """Probes that are each other's mates share an identity, named by the first of them."""
        mates, lowest = self.numbers[:, trials.is_positive], np.arange(len(self.names))
        np.minimum.at(lowest, mates.max(axis=0), mates.min(axis=0))
        return Sources.named(items.gather(lowest))

    def _sources(self, trials: Trials) -> Sources | None:
        """The side that stays the same through each probe's trials, or else that of its mate."""
        if (sources := trials.sources) is None:
            return None
        for column, codes in reversed(list(zip(sources.columns, sources.codes, strict=True))):
            names = sources.names.gather(codes[self.rows]).alias(column)
            if self.is_of_probes(pl.Series(codes)):
                return Sources.named(names)
        # The sources are enrolled people, so a probe without a mate is none of them.
        return Sources.named(names.zip_with(pl.Series(trials.is_positive[self.rows]), self.names))


def _names_by_side(trials: Trials) -> list[pl.Series]:
    """If the trials are every pair of some items once, each item is a probe on either side."""
    enrol, claimed = trials.roles.get("enrol"), trials.roles.get("claimed")
    # A probe may take two columns, such as a recording and its channel.
    probe = [name for name in trials.id_columns if name not in (enrol, claimed)]
    if not (probe and (enrol or trials.account.gallery)):
        raise InputError(
            "needs_two_ids",
            "Identification needs two ids for each trial: the enrolled model, and then the "
            "probe. Name those columns by giving {--id} twice.",
        )
    if len(trials.id_columns) == 2:
        run = trials.roles.get("run")
        runs = trials.columns.partition_by(run) if run else [trials.columns]
        if all(_is_every_pair(rows.select(trials.id_columns)) for rows in runs):
            return [trials.columns[side].alias("probe") for side in trials.id_columns]
    name = pl.concat_str(probe, separator=" ", ignore_nulls=True)
    return [trials.columns.select(probe=name).to_series()]


def _is_every_pair(ids: pl.DataFrame) -> bool:
    first, second = ids
    items = pl.concat([first, second]).n_unique()
    if len(ids) != items * (items - 1) // 2 or (first == second).any():
        return False
    unordered = ids.select(a=pl.min_horizontal(pl.all()), b=pl.max_horizontal(pl.all()))
    return unordered.is_unique().all()
