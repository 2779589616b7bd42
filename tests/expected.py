"""Compares what warpstep shows with what a program that uses programs/cpp/expected.h says it should."""

import functools

from support import Session, warpstep


@functools.cache
def expectations(program):
    """Maps each heading, such as "In main:", to the expressions under it and their values. The first has none."""
    sections = {"": {}}
    section = sections[""]
    for text in warpstep("run", program, check=True).stdout.splitlines():
        expression, arrow, value = text.partition(" => ")
        if arrow:
            section[expression] = value
        else:
            section = sections[text] = {}
    return sections


def assert_shown(program, commands, expected, options=()):
    """Runs the commands, and then prints each expression."""
    assert expected
    session = Session(program, *commands, *(f"output {expression}" for expression in expected), options=options)
    assert dict(zip(expected, session.replies[len(commands):])) == expected, session.text
