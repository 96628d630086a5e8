"""English messages are written in the plural, and put into the singular where a count is 1."""

import re
from collections.abc import Mapping

_COUNTED = re.compile(
    r"\{(\w+)[^}]*\} (?:(?:false|true|independent|other|more|title|validation) )?"
    r"(misses|(?:accept|alarm|detection|difference|file|group|id|line|negative|positive|reject"
    r"|row|score|source|system|trial)s)\b"
)
#: A count that opens a message is the subject of its verbs.
_SUBJECT = re.compile(r"(?:The )?\{(count)[^}]*\}")
_VERBS = re.compile(r"(?<!they )\b(are|were)\b")


def agreeing(template: str, values: Mapping[str, object]) -> str:
    """Reword a template before it is filled, so that users' own names are never touched."""
    ones = {name for name, value in values.items() if value in (1, "1")}
    if not ones:
        return template

    def singular(found: re.Match[str]) -> str:
        return re.sub("(?<=miss)es$|s$", "", found[0]) if found[1] in ones else found[0]

    if (subject := _SUBJECT.match(template)) and subject[1] in ones:
        template = _VERBS.sub(lambda verb: "is" if verb[0] == "are" else "was", template)
    return _COUNTED.sub(singular, template)
