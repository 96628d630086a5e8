"""From chosen rows to checked trials: everything that has to see all the rows."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import polars as pl

from lowfar.core.errors import InputError
from lowfar.reading.formats.cells import as_text
from lowfar.reading.formats.lazy_table import PART
from lowfar.reading.schema.request import RUN, TEST_SET
from lowfar.reading.schema.schema import Schema
from lowfar.reading.schema.vocabulary import BREAKDOWNS, CONDITIONS, OPEN
from lowfar.reading.trials.account import column_uses, input_files
from lowfar.reading.trials.axes import find_axes, with_only_id
from lowfar.reading.trials.checks.leaks import find_leaks
from lowfar.reading.trials.checks.repeats import check_repeats, repeating
from lowfar.reading.trials.job import Job
from lowfar.reading.trials.missing_scores import check_scored
from lowfar.reading.trials.numbers import to_condition
from lowfar.reading.trials.rows import IS_POSITIVE, IS_VALIDATION, REPEATS, STRATUM, WEIGHT, Rows
from lowfar.reading.trials.sources import find_sources
from lowfar.reading.trials.splits import ALL_TEST
from lowfar.reading.trials.systems import side_by_side
from lowfar.reading.trials.table import Account, Trials


def collect(rows: Rows, loaded: Mapping[Schema, Rows], job: Job) -> Trials:
    """``rows`` are those to be used, with their classes, and outputs that are numbers."""
    check_scored(rows, job)
    asked, rows_read = job.asked, rows.count() + job.left_out.total()
    every = rows = with_only_id(rows, job)
    axes = find_axes(rows, job)
    repeated = None if asked.per else repeating(rows, axes.columns)
    question = repeated and check_repeats(repeated, axes.columns, job)
    rows, systems = side_by_side(rows, axes, job)
    apart = {RUN: " ".join(axes.runs), TEST_SET: "".join(axes.test_set)}
    sources = find_sources(rows, job, ids_repeat=repeated is not None)
    job.uses |= dict.fromkeys(sources.columns if sources else (), "source")
    # Several keys share one threshold, so what one of them validates on is no test in another.
    within = [apart[RUN]] if job.inputs.keys[1:] else [*apart.values()]
    job.notes += find_leaks(rows, sources, within) if IS_VALIDATION in rows.frame else []
    job.uses = dict.fromkeys(rows.ids, "id") | job.uses
    rows = _with_wanted_ids(rows, job, are_apart=any(apart.values()))
    shown, (conditions, unnamed) = [x for x in asked.shown if x in rows.names], _others(rows, job)
    declared = [name for name in conditions if name not in unnamed]
    uses = dict.fromkeys([*declared, *shown, *rows.having("rate")], "condition")
    job.uses = uses | dict.fromkeys(rows.having("cover_id"), "cover") | job.uses
    unnamed = [] if job.options.cluster else unnamed
    roles = _roles(rows) | {role: name for role, name in apart.items() if name}
    positive, negative, field = job.classes
    arrays = {x.name: x.to_numpy() for x in rows.select(WEIGHT, STRATUM, REPEATS, IS_VALIDATION)}
    rows_used = rows_read - job.left_out.total()
    splits = [x for x in asked.where if "split" in (every.roles[x], job.uses[x])]
    trials = Trials(
        is_positive=rows[IS_POSITIVE].to_numpy(),
        systems=tuple(systems),
        weights=arrays.get(WEIGHT),
        sources=sources,
        columns=_columns(rows, [*roles.values(), *shown, *conditions, *unnamed], positive),
        roles=roles,
        id_columns=tuple(rows.ids),
        by=tuple(name for name in asked.by if name in shown),
        kept=asked.kept,
        conditions=tuple(conditions),
        open_columns=tuple(unnamed),
        cluster_given=bool(job.options.cluster),
        questions=(question,) if question else (),
        where=asked.lasting_filter(rows.label, *splits),
        stacked_by=next(iter(axes.systems), None),
        account=Account(column_uses(every, job), rows_read, rows_used, dict(job.left_out)),
        positive=positive,
        negative=negative,
        field="stego" if field == "general" and {"algorithm", "rate"} <= set(roles) else field,
        inputs=input_files(loaded, job),
        notes=tuple(job.notes),
        strata=arrays.get(STRATUM),
        repeats=arrays.get(REPEATS),
    )
    if (is_validation := arrays.get(IS_VALIDATION)) is None or not is_validation.any():
        return replace(trials, is_test_only=is_validation is not None or ALL_TEST in rows.frame)
    if is_validation.all():
        template = "No test trial is left with a label and a score. Check the test rows."
        raise InputError("no_test_trial", template)
    validation = replace(trials.subset(is_validation), notes=())
    return replace(trials.subset(~is_validation), validation=validation)


def _with_wanted_ids(rows: Rows, job: Job, *, are_apart: bool) -> Rows:
    """Ids are kept only where they are needed. For want of any, trials are named by their line."""
    are_asked = job.request.keep_ids or job.asked.per
    if rows.ids or not are_asked:
        return rows if are_asked or are_apart or rows.having("cover_id") else replace(rows, ids=())
    name = "line" if "line" not in rows.frame else "line in file"
    lines = rows.lines(rows.outputs[0])
    if len(batches := rows.origins[rows.outputs[0]][0].source.batches) > 1:
        files = pl.Series([batch.name for batch in batches])
        lines = files.gather((lines // PART).clip(0, len(files) - 1)) + ":" + as_text(lines % PART)
    return replace(rows.with_columns(lines.alias(name)), ids=[name])


def _others(rows: Rows, job: Job) -> tuple[list[str], list[str]]:
    """Of the columns without a use: those of few values, and those without a role."""
    kinds, root = job.inputs.kinds, int(rows.count() ** 0.5)
    of_paths = {name for table in job.inputs.tables for name in table.source.path_columns}
    free = rows.free([name for name, use in job.uses.items() if use != "filter"])
    conditions = []
    for name in (x for x in free if rows.roles[x] in (*CONDITIONS, "fold", *OPEN)):
        values = rows.values(name) if rows.roles[name] or name not in of_paths else None
        count = 0 if values is None else len(values) + rows[name].has_nulls()
        if 1 < count <= rows.count() / 2 or (count and rows.roles[name] in BREAKDOWNS):
            conditions.append(name)
    names = [x for x in rows.having(*OPEN) if x in free and x not in job.asked.names]
    # Decimals with over √n values are measurements.
    unnamed = [x for x in names if kinds.get(x) != "decimal" or rows.values(x, root) is not None]
    return conditions, unnamed


def _roles(rows: Rows) -> dict[str, str]:
    roles = {role: name for role in (*BREAKDOWNS, "cover_id") if (name := rows.with_role(role))}
    if len(rows.ids) > 1:
        enrol = rows.with_role("enrol") or rows.ids[0]
        test = rows.with_role("test") or [name for name in rows.ids if name != enrol][-1]
        roles |= {"enrol": enrol, "test": test}
        if (claimed := rows.with_role("claimed")) in rows.ids:
            roles["claimed"] = claimed
    return {"label": rows.label, **roles}


def _columns(rows: Rows, names: Sequence[str], positive: str) -> pl.DataFrame:
    """The ids as text, and conditions as numbers wherever they are numbers."""
    repeats = rows.frame.get_column(REPEATS, default=None)
    as_written = [*rows.ids, *rows.having("cover_id", "enrol", "test")]
    if not positive[0].isdigit():
        as_written.append(rows.label)

    def typed(column: pl.Series) -> pl.Series:
        values = rows.values(column.name) if column.dtype == pl.String else None
        return to_condition(column, rows.roles[column.name], repeats, values)

    columns = rows.select(*rows.ids, *names)
    return pl.DataFrame([x if x.name in as_written else typed(x) for x in columns])
