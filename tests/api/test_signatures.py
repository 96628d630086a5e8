"""Every public name is documented, and takes as keywords what its command takes as flags."""

import inspect

import pytest

import lowfar
from lowfar.cli.main import COMMANDS, command_named

#: What a call returns or writes with ``save`` instead.
COMMAND_ONLY = {"files", "saved", "as_json", "output"}


@pytest.mark.parametrize("name", lowfar.__all__)
def test_a_public_name_has_typed_keywords_and_an_example(name):
    found = getattr(lowfar, name)
    assert "Examples\n--------\n>>> " in inspect.getdoc(found)
    if inspect.isfunction(found):
        for keyword, parameter in inspect.signature(found).parameters.items():
            assert parameter.kind != parameter.VAR_KEYWORD
            assert parameter.annotation is not parameter.empty
            assert keyword in inspect.getdoc(found).partition("Parameters\n----------\n")[2]


@pytest.mark.parametrize("name", sorted(set(COMMANDS) - {"plot"}))
def test_a_command_and_its_call_have_the_same_options(name):
    flags = {parameter.name for parameter in command_named(name).params} - COMMAND_ONLY
    assert flags - {"lang"} <= inspect.signature(getattr(lowfar, name)).parameters.keys()


def test_a_flags_synonym_is_a_keyword_too():
    negatives = {"score": list(range(1000))}
    assert lowfar.threshold(negatives=negatives, max_far="5%").cap.rate == 0.05
