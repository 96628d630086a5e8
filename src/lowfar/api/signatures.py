"""A public call's keywords and their documentation, from its declared options."""

import inspect
import textwrap
from collections.abc import Callable
from difflib import get_close_matches
from functools import wraps
from itertools import combinations
from numbers import Real
from typing import Any, ParamSpec, Protocol, TypeVar, cast, overload

import numpy as np

from lowfar.api.forks import refuse_if_forked
from lowfar.api.printable import errors_in
from lowfar.api.provenance import check_reading_options
from lowfar.core.errors import InputError
from lowfar.options.declaration import Options, Table
from lowfar.wording.language import _, language

Keywords = ParamSpec("Keywords")
Returned = TypeVar("Returned", covariant=True)


class PublicCall(Protocol[Keywords, Returned]):
    """Tables, then keywords. A type cannot put any number of tables before a ``ParamSpec``."""

    @overload
    def __call__(self, *_: Keywords.args, **options: Keywords.kwargs) -> Returned: ...
    @overload
    def __call__(self, a: Table, /, *_: Keywords.args, **options: Keywords.kwargs) -> Returned: ...
    @overload
    def __call__(
        self, a: Table, b: Table, /, *_: Keywords.args, **options: Keywords.kwargs
    ) -> Returned: ...
    @overload
    def __call__(
        self, a: Table, b: Table, c: Table, /, *_: Keywords.args, **options: Keywords.kwargs
    ) -> Returned: ...


def takes(
    declared: Callable[Keywords, Options],
) -> Callable[[Callable[..., Returned]], PublicCall[Keywords, Returned]]:
    """Make ``f(*leading, tables, options)`` the public ``f(*leading, *tables, **keywords)``.

    The line ``{options}`` in its docstring becomes an entry for each keyword.
    """
    kind = cast(type[Options], declared)

    def decorate(function: Callable[..., Returned]) -> PublicCall[Keywords, Returned]:
        own = inspect.signature(function)
        leading = list(own.parameters.values())[:-2]

        @wraps(function)
        def call(*arguments: Any, **keywords: Any) -> Returned:
            with errors_in(keywords.get("lang")):
                refuse_if_forked()
                tables = _flat(arguments[len(leading) :])
                check_reading_options(tables, options := _options(kind, keywords))
                return function(*arguments[: len(leading)], tables, options)

        tables = inspect.Parameter("tables", inspect.Parameter.VAR_POSITIONAL, annotation=Table)
        parameters = [*leading, tables, *(_keyword(kind, name) for name in kind.declared())]
        vars(call)["__signature__"] = own.replace(parameters=parameters)
        call.__annotations__ = {one.name: one.annotation for one in parameters}
        call.__annotations__["return"] = own.return_annotation
        call.__doc__ = inspect.cleandoc(function.__doc__ or "").replace("{options}", _entries(kind))
        return call

    return decorate


def _keyword(kind: type[Options], name: str) -> inspect.Parameter:
    field = kind.__dataclass_fields__[name]
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=field.default, annotation=field.type
    )


def _entries(kind: type[Options]) -> str:
    lines = []
    for name, declared in kind.declared().items():
        with language("en", in_python=True):
            text = _(declared.help) + (" Several are a list." if declared.many else "")
        lines.append(f"{name} : {_type_name(kind.__dataclass_fields__[name].type)}")
        lines += [f"    {line}" for line in textwrap.wrap(text, 84)]
    return "\n".join(lines)


def _type_name(annotation: Any) -> str:
    if isinstance(annotation, str):
        return annotation
    return inspect.formatannotation(annotation).replace("collections.abc.", "")


def _options(kind: type[Options], keywords: dict[str, Any]) -> Options:
    """A flag's synonym is a keyword too."""
    names = {
        x.removeprefix("--").replace("-", "_"): name
        for name, one in kind.declared().items()
        for x in (name, *one.flags)
    }
    if unknown := sorted(keywords.keys() - names.keys()):
        template = "{name} is not an option here. They are {known}."
        if close := get_close_matches(unknown[0], kind.declared(), n=1):
            template = "{name} is not an option here. Did you mean {known}?"
        if unknown[0] == "output":
            template = "A call returns its result. Write it to a file with .save(path)."
        raise InputError(
            "unknown_option", template, name=unknown[0], known=close or [*kind.declared()]
        )
    given = [keyword for keyword, value in keywords.items() if value is not None]
    for one, other in combinations(given, 2):
        if names[one] == names[other]:
            template = "{names} are one option. Give just one."
            raise InputError("repeated_option", template, names=[one, other])
    return kind(**{names[keyword]: keywords[keyword] for keyword in given})


def _flat(tables: tuple[Table, ...]) -> list[Table]:
    """One list of tables stands for several arguments."""
    if len(tables) == 2 and all(map(_is_bare_column, tables)):
        raise InputError(
            "arrays_for_table",
            "This call takes files or data frames. Pass two arrays as one table: "
            "{{'label': y_true, 'score': y_score}}.",
        )
    if len(tables) != 1 or not isinstance(tables[0], list | tuple):
        return list(tables)
    (items,) = tables
    return [np.asarray(items)] if items and _is_bare_column(items) else list(items)


def _is_bare_column(table: Table) -> bool:
    if isinstance(table, np.ndarray):
        return table.ndim == 1 and not table.dtype.names
    return isinstance(table, list) and all(isinstance(item, Real) for item in table[:1])
