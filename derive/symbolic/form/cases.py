"""Asking for a proof by cases, from deep inside a calculation."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NoReturn

from derive.symbolic.form.facts import BELOW, NOT_BELOW
from derive.symbolic.form.matrices import Matrix
from derive.symbolic.form.poly import Poly, Unsupported
from derive.symbolic.form.scope import facts


@dataclass(frozen=True)
class Case:
    quantity: Poly
    sign: int
    zero: Matrix | None = None  # a matrix that vanishes in this case


class Split(Exception):
    """The calculation must start again in each of these cases, which leave nothing out."""

    def __init__(self, *cases: Case) -> None:
        self.cases = cases


def split_on(*cases: Case) -> NoReturn:
    if cases[0].quantity.names <= facts().parameters:
        raise Split(*cases)
    raise Unsupported("cases that depend on a bound variable")


def decide_nonnegative(poly: Poly) -> bool:
    """True if poly >= 0, and False if poly <= 0."""
    if facts().nonnegative(poly) or facts().nonnegative(-poly):
        return facts().nonnegative(poly)
    split_on(Case(poly, NOT_BELOW), Case(poly, BELOW))
