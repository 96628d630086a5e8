"""What became of every input, column and row."""

from collections.abc import Mapping

from lowfar.reading.schema.schema import Schema
from lowfar.reading.schema.vocabulary import role_of
from lowfar.reading.trials.job import Job
from lowfar.reading.trials.rows import Rows
from lowfar.reading.trials.table import ColumnUse, InputFile


def input_files(loaded: Mapping[Schema, Rows], job: Job) -> tuple[InputFile, ...]:
    """Each input once, though it may serve both sides or both classes."""
    found: dict[int, InputFile] = {}
    for table in job.inputs.tables:
        source, read_as = table.source, (*table.source.read_as, *filter(None, [table.layout]))
        file = InputFile(source.name, source.path, loaded[table].count(), read_as)
        found.setdefault(id(source), file)
    return tuple(found.values())


def column_uses(rows: Rows, job: Job) -> tuple[ColumnUse, ...]:
    """Every column of every input, with what it was used as."""
    found: dict[tuple[str, str], ColumnUse] = {}
    origins = [(x, use) for name, use in job.uses.items() for x in rows.origins.get(name, ())]
    # A key is given the runs of its score file, which then seem to be its own.
    in_keys = {name for key in job.inputs.keys for name in key.names}
    copied = {x: use for x, use in job.uses.items() if job.inputs.keys and x not in in_keys}
    for part in filter(None, (job.inputs, job.inputs.validation)):
        for table in (*part.scores, *part.keys):
            uses = copied | {x.column: use for x, use in origins if x.source is table.source}
            uses |= dict.fromkeys(table.ids if part.joins else (), "join_key")
            uses |= {name: table.roles[name] or "" for name in table.outputs}
            uses[table.label], file = "label", table.source.name
            for name in table.names:
                if name in uses:
                    found[file, name] = ColumnUse(file, name, uses[name], _reason(table, name))
                found.setdefault((file, name), ColumnUse(file, name, "unused"))
    return tuple(found.values())


def _reason(table: Schema, name: str) -> str:
    """Who says what a column is: an option, the layout, its name, or else its content."""
    if name in table.asked:
        return "option"
    if not table.source.header:
        return "layout" if table.layout else "content"
    return "name" if role_of(name) or table.roles[name] not in (None, "score") else "content"
