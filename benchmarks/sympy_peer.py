"""SymPy's best attempt at the claims of a file, with one second for each.

    python benchmarks/sympy_peer.py benchmarks/cookbook.toml

It first tries to prove a claim with symbolic dimensions. If that fails, it writes the matrices out
at small sizes, as a user would to tell true from false. Reading the LaTeX is not counted.
"""

import contextlib
import io
import json
import signal
import sys
import time
from pathlib import Path

import sympy as sp

from derive import files
from derive.export import ExportError, sympy_script
from derive.export.reading import read
from derive.export.to_sympy import Converter
from derive.tree import Op, Property, expand

SECONDS = 1.0


class OutOfTime(BaseException):
    pass


class WithMatrixCalculus(Converter):
    def convert(self, node):
        if node.op is Op.DERIVATIVE:
            body, variable = map(self.convert, node.args)
            return body.diff(variable)
        return super().convert(node)


def is_zero(gap, facts):
    for step in (lambda e: e.doit(), sp.expand, sp.block_collapse, sp.simplify):
        gap = sp.refine(step(gap), facts)
        if gap == 0 or isinstance(gap, sp.ZeroMatrix):
            return True
    return False


def proves(problem):
    statement = expand(problem.statement)
    links = statement.args if statement.op is Op.CHAIN else [statement]
    if not all(link.op is Op.RELATION and link.name == "=" for link in links):
        return False
    convert = WithMatrixCalculus(statement, problem.context).convert
    gaps = [convert(link.args[0]) - convert(link.args[1]) for link in links]
    known = {Property.SYMMETRIC: sp.Q.symmetric, Property.ORTHOGONAL: sp.Q.orthogonal}
    symbols = {s.name: s for gap in gaps for s in gap.atoms(sp.MatrixSymbol)}
    facts = [
        known[quality](symbols[name])
        for name, variable in problem.context.variables.items()
        for quality in variable.properties & known.keys()
        if name in symbols
    ]
    return all(is_zero(gap, sp.And(*facts)) for gap in gaps)


def timed(job, seconds):
    """The job's answer, or None if it fails or runs out of time; and the time it took."""
    started, answer = time.process_time(), None
    with contextlib.suppress(Exception, OutOfTime, SystemExit):
        signal.setitimer(signal.ITIMER_PROF, max(seconds, 0.001))
        try:
            with contextlib.redirect_stdout(io.StringIO()):
                answer = job()
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
    return answer, time.process_time() - started


def stop(*_):
    raise OutOfTime


def main(path):
    signal.signal(signal.SIGPROF, stop)
    totals = dict.fromkeys(("true", "proved", "wrong", "symbolic seconds", "seconds"), 0)
    for claim in files.load(Path(path)).claims:
        totals["true"] += claim.expect == "pass"
        try:
            problem = read(claim.question)
        except ExportError:
            continue
        proved, spent = timed(lambda problem=problem: proves(problem), SECONDS)
        totals["proved" if claim.expect == "pass" else "wrong"] += bool(proved)
        totals["symbolic seconds"] += spent
        if not proved:
            with contextlib.suppress(ExportError):
                script = compile(sympy_script(claim.question), claim.id, "exec")
                spent += timed(lambda script=script: exec(script, {}), SECONDS - spent)[1]
        totals["seconds"] += spent
    print(json.dumps(totals))


if __name__ == "__main__":
    main(sys.argv[1])
