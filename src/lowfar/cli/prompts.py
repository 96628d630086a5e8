"""Questions: on a terminal, the command runs again with their answers. JSON lists them."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import reduce

import click

from lowfar.cli.console import print_json, say
from lowfar.cli.invocation import Invocation
from lowfar.core.questions import Choice, Question, UnansweredError, question_records
from lowfar.options.declaration import several
from lowfar.output.blocks import visible
from lowfar.wording.language import _
from lowfar.wording.template import keyword_of

#: Runs a command, and returns the questions that its results ended with.
Run = Callable[[Invocation], Sequence[Question] | None]


def run_and_ask(run: Run, typed: Invocation) -> None:
    answered = typed
    try:
        while answers := _answers_after(run, answered):
            answered = reduce(_with_answer, answers, answered)
    finally:
        if answered is not typed:
            say(_("To repeat this run:"))
            say(str(answered.call))


def _answers_after(run: Run, typed: Invocation) -> list[Choice]:
    try:
        questions = run(typed) or ()
    except UnansweredError as error:
        if typed.as_json:
            print_json({"format": 1, "questions": question_records(error.questions)})
        if _can_prompt(typed) and (answers := _answers(error.questions, are_shown=False)):
            return answers
        raise
    return _answers(questions, are_shown=len(questions) == 1) if _can_prompt(typed) else []


def _can_prompt(typed: Invocation) -> bool:
    """Not where a program reads the output, nor where standard input is a table."""
    reads_stdin = {"-", "/dev/stdin"} & {*typed.files, *typed.options.paths("FILE")}
    is_terminal = all(x and x.isatty() for x in (sys.stdin, sys.stdout, sys.stderr))
    return is_terminal and not (reads_stdin or typed.as_json)


def _answers(questions: Sequence[Question], *, are_shown: bool) -> list[Choice]:
    """One for each question, or none."""
    answers = []
    for question in questions:
        if not are_shown and question.choices:
            say(str(question))
        if not (question.choices and (answer := _answer(question))):
            return []
        answers.append(answer)
    return answers


def _answer(question: Question) -> Choice | None:
    choices = {str(number): choice for number, choice in enumerate(question.choices, 1)}
    prompt = _("Type a number from 1 to {last}, or Enter to stop:", last=len(choices))
    while (typed := _typed(prompt)) and typed not in choices:
        pass
    choice = choices.get(typed)
    if choice is None or not choice.is_placeholder:
        return choice
    # In a placeholder such as camera=VALUE, only the last part is the user's to give.
    column, equals, blank = str(choice.value).rpartition("=")
    value = _typed(_("Type {blank} for {option}:", blank=blank, option=choice))
    return Choice(choice.name, column + equals + value) if value else None


def _typed(prompt: str) -> str:
    click.echo(f"{visible(prompt)} ", nl=False, err=True)
    return sys.stdin.readline().strip()


def _with_answer(typed: Invocation, answer: Choice) -> Invocation:
    """It replaces an earlier value of its option, unless that can have several."""
    name = keyword_of(answer.name)
    declared, given = typed.options.declared()[name], typed.options.given()
    value = answer.values[0] if declared.metavar else answer.value
    given[name] = [*several(given.get(name)), *answer.values] if declared.many else value
    return replace(typed, options=type(typed.options)(**given))
