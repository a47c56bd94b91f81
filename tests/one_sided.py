"""The prover without the numeric side's veto, which would hide a false proof."""

import derive
from derive import symbolic
from derive.claim import Question
from derive.read import read_problem
from derive.tree import expand


def lines(given):
    return tuple(filter(None, given.split("; ")))


def read(statement, given):
    problem = read_problem(Question(statement, lines(given)))
    return expand(problem.statement), problem.context


def is_proved(statement, given):
    return symbolic.prove(*read(statement, given)) is not None


def verdict(statement, given):
    return derive.check(statement, lines(given), repairs=False).verdict
