"""What the results of the calls share: they print in the caller's language, and save whole."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from lowfar.core.errors import InputError
from lowfar.core.files import FilePath, check_destinations, write_whole
from lowfar.options.declaration import LanguageOptions
from lowfar.output.blocks import Block
from lowfar.wording.language import language
from lowfar.wording.reader import Reader


class Printable:
    #: The language that the call asked for, and the terms and digits of its result.
    reader: Reader

    def blocks(self) -> Iterable[Block]:
        raise NotImplementedError

    def worded(
        self, lang: str | None = None, *, in_python: bool = False
    ) -> AbstractContextManager[None]:
        """Everything inside is in this result's language, terms and digits."""
        code = LanguageOptions(lang=lang).lang or self.reader.language
        return language(code, self.reader.field, digits=self.reader.digits, in_python=in_python)

    def __repr__(self) -> str:
        from lowfar.output.writers import terminal

        with self.worded(in_python=True):
            return terminal.render(self.blocks()).rstrip()


@contextmanager
def errors_in(lang: str | None) -> Iterator[None]:
    """An error that is raised inside speaks the language that the call asked for, if any."""
    code = LanguageOptions(lang=lang).lang
    try:
        yield
    except InputError as error:
        error.lang = code or error.lang
        raise


def save_all(
    paths: Iterable[FilePath], inputs: Sequence[Path], content: Callable[[Path], bytes]
) -> None:
    """Nothing is written unless every file can be made."""
    contents = {path: content(path) for path in check_destinations(paths, inputs)}
    for path in contents:
        write_whole(path, contents[path])
