"""Files and options in, validated trials out."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lowfar.core.errors import InputError, listing
from lowfar.core.notes import Note
from lowfar.reading.options import Column, InputOptions, Table, several
from lowfar.reading.schema.columns import Input
from lowfar.reading.schema.plan import Plan
from lowfar.reading.schema.request import Request
from lowfar.reading.schema.vocabulary import CONDITIONS, name_key, role_of
from lowfar.reading.sources.source import REPEATS, STRATUM
from lowfar.reading.trials.clusters import default_sources, named_sources
from lowfar.reading.trials.filter import apply_where
from lowfar.reading.trials.gather import Gathered, aligned, gather, gather_classes
from lowfar.reading.trials.labels import IS_POSITIVE, Truth, classify, to_decisions
from lowfar.reading.trials.missing_scores import check_weights, make_systems
from lowfar.reading.trials.numbers import to_condition
from lowfar.reading.trials.rows import Rows, lines_of, output_column, stack
from lowfar.reading.trials.splits import ALL_TEST, IS_VALIDATION, find_leaks, mark_sides
from lowfar.reading.trials.table import Trials

_WEIGHT = "\0weight"


def read_trials(
    tables: Sequence[Table],
    options: InputOptions,
    *,
    by: Sequence[Column] = (),
    keep: Sequence[Column] = (),
    keep_ids: bool = False,
    three_classes: bool = False,
) -> Trials:
    """Read score files or frames, each of them one system or more, into checked trials.

    ``by`` names further columns to load, and ``keep_ids`` asks for the ids. With
    ``three_classes``, a file of target, nontarget and spoof trials has both others as negatives.
    """
    _check_options(tables, options)
    over = [] if options.over in (None, "none", "files") else [options.over]
    by = [x for x in by if x != "none"]
    request = Request(options, [*by, *keep, *over], keep_ids)
    notes: list[Note] = []
    key = None if options.key is None else request.describe(request.open(options.key, "key"), "key")
    if tables:
        names = (
            ["the data frame"]
            if len(tables) == 1
            else [f"frame {i + 1}" for i in range(len(tables))]
        )
        main = gather(list(map(request.open, tables, names)), key, request, notes)
        classes = options
    else:
        files = {"positive": options.positives, "negative": options.negatives}
        sheets = {
            x: request.open(table, f"{x}s") for x, table in files.items() if table is not None
        }
        main = gather_classes(sheets, request)
        classes = replace(options, positive="positive", negative="negative")
    checked = partial(_checked, notes=notes, three_classes=three_classes)
    if options.validation is None:
        rows, truth = checked(main, classes, only=None)
    else:
        main, held_out = _gather_validation(main, key, request, notes)
        rows, truth = checked(main, classes, only="test")
        validation, _ = checked(held_out, options, only="validation")
        rows = stack(_marked(rows, False), _marked(aligned(validation, rows), True))
        rows = rows.with_columns(
            *(rows.numbers(output_column(i)) for i, x in enumerate(rows.systems.values()) if not x)
        )
    if main.plan.unread:
        template = (
            "Streaming does not read {columns}, so it looks for no repeated ids, leaks or matched "
            "covers."
        )
        notes.append(Note("ids_not_read", template, {"columns": ", ".join(main.plan.unread)}))
    if keep_ids and not rows.ids:
        rows = rows.with_line_ids()
    trials = _to_trials(rows, truth, main.plan, options, notes)
    few = [
        x
        for x in trials.columns
        if x.name not in (rows.label, *rows.ids) and x.name in main.plan.few
    ]
    found = {
        "by": trials.by[: len(by)],
        "kept": dict(zip(keep, trials.by[len(by) :], strict=False)),
        "roles": trials.roles | ({"run": trials.by[-1]} if over else {}),
        "conditions": tuple(x.name for x in few if 1 < x.n_unique() <= 40),
    }
    validation = trials.validation and replace(trials.validation, **found)
    return replace(trials, **found, validation=validation)


def _check_options(tables: Sequence[Table], options: InputOptions) -> None:
    by_class = options.positives is not None or options.negatives is not None
    if bool(tables) == by_class or (by_class and options.key is not None):
        raise InputError(
            "Give either score files, with --key if they hold no labels, "
            "or one file for each class with --positives and --negatives."
        )
    if options.missing not in ("refuse", "drop", "reject"):
        raise InputError(f"--missing is refuse, drop or reject, not {options.missing!r}.")
    if len(several(options.cluster)) > 2:
        raise InputError("Give --cluster once, or twice for the two sides of a trial.")
    inputs = [*tables, options.key, options.positives, options.negatives, options.validation]
    if sum(isinstance(table, str) and table == "-" for table in inputs) > 1:
        raise InputError(
            "Standard input (-) can be read only once. Save the other input to a file."
        )


def _gather_validation(
    main: Gathered, key: Input | None, request: Request, notes: list[Note]
) -> tuple[Gathered, Gathered]:
    sheet = request.open(request.options.validation, "validation")
    if key and request.describe(sheet, "scores").has_truth:
        key = None
    held_out = gather([sheet], key, replace(request, by=()), notes)
    ours, theirs = main.rows.systems, held_out.rows.systems
    if list(ours.values()) != list(theirs.values()):
        raise InputError(
            f"The test data has the systems {listing(ours)}, but {sheet.name} has "
            f"{listing(theirs)}. Put both parts of each system in one file, with a split column."
        )
    for column in map(output_column, range(len(ours))):
        origins = main.rows.origins[column][0], held_out.rows.origins[column][0]
        names = [origin.column for origin in origins if origin.sheet.header]
        if len(set(map(name_key, names))) > 1:
            raise InputError(
                f"The test scores are in column {names[0]!r}, but those of {sheet.name} are in "
                f"{names[1]!r}. A threshold holds for one system only: if both are the same "
                "system's, give the two columns the same name."
            )
    if key:
        # One key serves both files: each of its trials needs a score in one of them.
        lines = lines_of(key.sheet)
        rows = held_out.rows.keep(~held_out.rows.is_absent(output_column(0)))
        elsewhere = main.rows.frame[lines].is_in(rows.frame[lines].implode())
        unscored = main.rows.is_absent(output_column(0))
        main = replace(main, rows=main.rows.keep(~(elsewhere & unscored)))
        held_out = replace(held_out, rows=rows)
    plan = held_out.plan
    where = {x: plan.where[x] for x in plan.where if x not in plan.splits and role_of(x) != "split"}
    if plan.checks_repeats:
        main = replace(main, plan=replace(main.plan, checks_repeats=True))
    return main, replace(held_out, plan=replace(plan, where=where))


def _marked(rows: Rows, is_validation: bool) -> Rows:
    return rows.with_columns(
        pl.repeat(is_validation, len(rows.frame), eager=True).alias(IS_VALIDATION)
    )


def _checked(
    gathered: Gathered,
    options: InputOptions,
    notes: list[Note],
    *,
    only: str | None,
    three_classes: bool,
) -> tuple[Rows, Truth]:
    """The rows that are to be used, with classes, scores and weights parsed."""
    plan, named = gathered.plan, gathered.plan.named
    rows = apply_where(gathered.rows, plan.where, plan.splits, notes)
    for name in [name for name in plan.splits if name in rows.origins][:1]:
        asked, filtered = bool(named["split"]), name in plan.where
        rows = mark_sides(rows, name, notes, asked=asked, filtered=filtered, only=only)
    rows, truth = classify(rows, options, notes, three_classes=three_classes)
    for i, is_decision in enumerate(rows.systems.values()):
        name = output_column(i)
        output = to_decisions(rows, name, truth.classes) if is_decision else rows.numbers(name)
        rows = rows.with_columns(output.alias(name))
    for name in named["weight"]:
        rows = rows.with_columns(check_weights(rows, name).alias(_WEIGHT))
    return rows, truth


def _to_trials(
    rows: Rows, truth: Truth, plan: Plan, options: InputOptions, notes: list[Note]
) -> Trials:
    label, named = rows.label, plan.named
    assert label is not None
    roles = {role: rows.roles[role] for role in CONDITIONS if role in rows.roles}
    rows = rows.with_columns(
        *(
            to_condition(
                rows.frame[roles[x]],
                fold_case=True,
                repeats=rows.frame.get_column(REPEATS, default=None),
            )
            for x in roles
            if x != "cover_id"
        )
    )
    typed = [name for name in named["by"] if name not in rows.ids]
    typed += [label] * (rows.frame[label].dtype == pl.String and truth.positive[0].isdigit())
    names = dict.fromkeys(
        [*rows.ids, label, *roles.values(), *named["by"], *(x for x in plan.few if x in rows.frame)]
    )
    columns = rows.frame[list(names)]
    columns = columns.with_columns(to_condition(columns[name]) for name in set(typed))
    systems, kept = make_systems(rows, roles.get("carrier"), options, notes)
    is_positive = rows.frame[IS_POSITIVE].to_numpy()

    def optional(name: str) -> NDArray[Any] | None:
        return rows.frame[name].to_numpy() if name in rows.frame else None

    is_validation = optional(IS_VALIDATION)
    is_test = None if is_validation is None else ~is_validation
    sources = named_sources(rows, named["cluster"]) if named["cluster"] else None
    if not several(options.cluster):
        sources = default_sources(
            rows, is_positive, is_test, notes, checks_repeats=plan.checks_repeats
        )
    if is_validation is not None:
        notes += find_leaks(rows, sources, is_validation)
    is_stego = truth.classes.field == "general" and {"algorithm", "rate"} <= set(roles)
    trials = Trials(
        is_positive=is_positive,
        systems=tuple(systems),
        weights=optional(_WEIGHT),
        sources=sources,
        columns=columns,
        roles={"label": label, **roles},
        id_columns=tuple(rows.ids),
        by=tuple(named["by"]),
        positive=truth.positive,
        negative=truth.negative,
        field="stego" if is_stego else truth.classes.field,
        inputs=rows.inputs,
        notes=tuple(notes),
        is_test_only=is_validation is None and ALL_TEST in rows.frame,
        strata=optional(STRATUM),
        repeats=optional(REPEATS),
    )
    if is_validation is None:
        return trials if kept is None else trials.subset(kept)
    kept = np.ones_like(is_validation) if kept is None else kept
    test, validation = kept & ~is_validation, kept & is_validation
    if not test.any():
        raise InputError("No test trial is left with a label and a score. Check the test rows.")
    held_out = replace(trials.subset(validation), notes=()) if validation.any() else None
    return replace(trials.subset(test), validation=held_out, is_test_only=held_out is None)
