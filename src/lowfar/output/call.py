"""A call of lowfar as text that a reader can run: the one that was made, or one that follows it."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from lowfar.wording.reader import current_reader
from lowfar.wording.template import shell_word


@dataclass(frozen=True)
class Variable:
    """An object that cannot be written down, such as a data frame, under a name for it."""

    name: str

    def __repr__(self) -> str:
        return self.name


@dataclass(frozen=True)
class Call:
    command: str
    #: Both hold only text, numbers, variables, and lists and dicts of those.
    tables: tuple[Any, ...]
    options: Mapping[str, Any]
    #: The keywords that each command takes, with their choices if they have any.
    keywords: Mapping[str, Mapping[str, Collection[str]]] = field(default_factory=dict, repr=False)
    outputs: tuple[str, ...] = ()

    def then(self, command: str, *dropped: str, **changed: Any) -> Self:
        """Another command on the same input. It keeps the options that it takes."""
        known = self.keywords[command]
        dropped = (*dropped, *changed, "outcomes", "verbose", "title")
        options = {
            name: value
            for name, value in self.options.items()
            if name in known and name not in dropped
            if not known[name] or all(str(x).casefold() in known[name] for x in self.listed(name))
        }
        options |= {name: value for name, value in changed.items() if value not in (None, [])}
        return replace(self, command=command, options=options, outputs=())

    def into(self, path: str) -> Self:
        return replace(self, outputs=(path,))

    def listed(self, keyword: str) -> list[Any]:
        value = self.options.get(keyword, [])
        return value if isinstance(value, list) else [value]

    def where(self, column: str, value: object) -> Self:
        """On those of its rows only."""
        old = self.options.get("where")
        rows = old | {column: value} if isinstance(old, dict) else None
        where = rows or [*self.listed("where"), f"{column}={value}"]
        return replace(self, options={**self.options, "where": where})

    @property
    def in_python(self) -> bool:
        """Whether it is written as Python: for a reader in Python, or as no shell could run it."""
        values = [*self.tables, *(item for name in self.options for item in self.listed(name))]
        is_plain = all(isinstance(value, str | int | float) for value in values)
        return current_reader().in_python or not is_plain

    def __str__(self) -> str:
        """It asks for the reader's language, which may differ from that of the first call."""
        language = current_reader().language
        options = {name: value for name, value in self.options.items() if name != "lang"}
        if language != "en" and not (self.in_python and self.command == "plan"):
            options["lang"] = language
        if not self.in_python:
            return " ".join(map(shell_word, ["lowfar", self.command, *self._words(options)]))
        arguments = [*map(repr, self.tables), *(f"{name}={x!r}" for name, x in options.items())]
        saving = f".save({', '.join(map(repr, self.outputs))})" if self.outputs else ""
        return f"lowfar.{self.command}({', '.join(arguments)}){saving}"

    def _words(self, options: Mapping[str, Any]) -> Iterator[str]:
        for table in map(str, self.tables):
            yield f"./{table}" if table.startswith("-") and table != "-" else table
        for name, value in options.items():
            flag = "metric" if name == "metrics" else name.replace("_", "-")
            if isinstance(value, bool) and name not in ("positive", "negative"):
                yield f"--{flag}" if value else f"--no-{flag}"
            else:
                items = value if isinstance(value, list) else [value]
                yield from (word for item in items for word in (f"--{flag}", str(item)))
        yield from (word for path in self.outputs for word in ("-o", path))
