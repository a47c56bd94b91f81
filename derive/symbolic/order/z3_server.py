"""The script that runs z3 in a process of its own: one line of JSON in, one line out.

Its argument is the folder that holds z3. It imports nothing of derive, so that it starts quickly.
"""

from __future__ import annotations

import faulthandler
import json
import sys
from typing import Any

# z3 counts no steps inside its root isolation, and does not always stop there when told to.
_BACKSTOP_SECONDS = 10


def _answer(text: str, tactic: str, options: dict[str, bool], steps: int) -> dict[str, Any]:
    import z3

    # In a context of its own, z3's search does not depend on what it was asked before.
    context = z3.Context()
    last = z3.With(z3.Tactic(tactic, context), **options)
    solver = z3.Then("simplify", "solve-eqs", last, ctx=context).solver()
    solver.set(rlimit=steps)
    solver.from_string(text)
    status = solver.check()
    if status == z3.unknown:
        return {"status": "unknown" if "incomplete" in solver.reason_unknown() else "cancelled"}
    values = {}
    for name in (model := solver.model()) if status == z3.sat else ():
        value = model[name].approx(20) if z3.is_algebraic_value(model[name]) else model[name]
        if z3.is_rational_value(value) or z3.is_int_value(value):
            values[name.name()] = value.as_string()
    return {"status": str(status), "values": values}


def _serve() -> None:
    for line in sys.stdin:
        faulthandler.dump_traceback_later(_BACKSTOP_SECONDS, exit=True)
        try:
            answer = _answer(**json.loads(line))
        except Exception as error:
            answer = {"status": "error", "message": repr(error)}
        print(json.dumps(answer), flush=True)
        faulthandler.cancel_dump_traceback_later()


if __name__ == "__main__":
    sys.path.append(sys.argv[1])
    _serve()
