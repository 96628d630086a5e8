"""Errors are matched by code, so that their wording can change."""

from contextlib import contextmanager

import pytest

from lowfar import InputError


@contextmanager
def refused(code):
    with pytest.raises(InputError) as found:
        yield found
    assert found.value.code == code, str(found.value)
    # Wording it fails if the template names a value that was not given.
    assert str(found.value)
