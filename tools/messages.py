"""Bring the catalogues in line with the source: ``make messages``.

New messages are added with an empty translation, and those no longer used are removed.
"""

import ast
import builtins
import re
from pathlib import Path

import polib

import lowfar
from lowfar.wording.reader import LANGUAGES, catalogue_path

PACKAGE = Path(lowfar.__file__).parent
#: For each function, which of its arguments is a message.
ARGUMENTS = {
    "_": 0,
    "later": 0,
    "FileLayout": 0,
    "Phrase": 0,
    "option": 0,
    "output_option": 0,
    "Note": 1,
    "Question": 1,
    "define": 1,
    "derive": 1,
    "must_be": 2,
    "cannot_write": 2,
    "refuse_rows": 3,
    "figure": 1,
}


def _texts(node):
    """The literal, or both literals of a conditional."""
    if isinstance(node, ast.IfExp):
        return _texts(node.body) + _texts(node.orelse)
    return [node.value] if isinstance(node, ast.Constant) and isinstance(node.value, str) else []


def _messages_at(node):
    match node:
        case ast.Call(func=ast.Name(id=name), args=[_code, template]) if name.endswith("Error"):
            return [] if hasattr(builtins, name) else _texts(template)
        case ast.FunctionDef(decorator_list=[ast.Call(func=ast.Name(id="command"))]):
            return ast.get_docstring(node).splitlines()[:1]
        case ast.Call(func=ast.Name(id=name), args=args) if len(args) > ARGUMENTS.get(name, 99):
            is_message = name != "figure" or _texts(args[0])
            return _texts(args[ARGUMENTS[name]]) if is_message else []
        case ast.Assign(targets=[ast.Name(id="template")]):
            return _texts(node.value)
        case ast.Assign(targets=[ast.Name(id="_HEADERS")], value=ast.Dict(keys=titles)):
            return [text for title in titles for text in _texts(title)]
    return []


def messages():
    """Every message, by file and line, with the first file that has it."""
    found = {}
    for path in sorted(PACKAGE.rglob("*.py")):
        nodes = filter(_messages_at, ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
        for node in sorted(nodes, key=lambda node: (node.lineno, node.col_offset)):
            for text in _messages_at(node):
                found.setdefault(text, path.relative_to(PACKAGE).as_posix())
    for path in sorted(PACKAGE.rglob("*.html")):
        for text in re.findall(r'\b_\("([^"]*)"', path.read_text(encoding="utf-8")):
            found.setdefault(text, path.relative_to(PACKAGE).as_posix())
    # A stored note is shown as it was saved.
    return {text: file for text, file in found.items() if text not in ("", "{text}")}


def refresh(code):
    path = Path(catalogue_path(code))
    known = {entry.msgid: entry.msgstr for entry in polib.pofile(str(path))}
    catalogue = polib.POFile(wrapwidth=0)
    catalogue.metadata = {"Language": code, "Content-Type": "text/plain; charset=UTF-8"}
    for text, file in messages().items():
        entry = polib.POEntry(msgid=text, msgstr=known.get(text, ""), occurrences=[(file, "")])
        catalogue.append(entry)
    catalogue.save(str(path))
    for entry in catalogue.untranslated_entries():
        print(f"{path.name} needs a translation of: {entry.msgid}")


if __name__ == "__main__":
    for language in set(LANGUAGES) - {"en"}:
        refresh(language)
