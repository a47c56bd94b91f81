"""Time each way of using derive, as a ratio beside a peer, in one run.

    python benchmarks/speed.py [PART ...]

The parts are cookbook, startup, scale, interfaces and review; all run by default. One unit is the
time of `python -c "import sympy"`. Times are wall-clock times of whole processes, so use a quiet
machine.
"""

import compileall
import json
import os
import random
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
COOKBOOK = HERE / "cookbook.toml"
GIVEN = [r"A, B, X \in \mathbb{R}^{n \times n}", r"x, y \in \mathbb{R}^n"]
FORMS = [
    r"({a} A + {b} B)^\top = {a} A^\top + {b} B^\top",
    r"\|{a} x + {b} y\|^2 = {aa} \|x\|^2 + {ab} x^\top y + {bb} \|y\|^2",
    r"\nabla_X \operatorname{{tr}}({a} A X + {b} X^\top B) = {a} A^\top + {b} B",
    r"\nabla_x ({a} x^\top A x + {b} y^\top x) = {a} (A + A^\top) x + {b} y",
    r"({a} I + {b} A B)^{{-1}} A = A ({a} I + {b} B A)^{{-1}}",
]


def run(*command, repeat=1):
    """The median time of a command, and what it last printed."""
    times = []
    for _ in range(repeat):
        started = time.perf_counter()
        done = subprocess.run([sys.executable, *map(str, command)], capture_output=True, text=True)
        times.append(time.perf_counter() - started)
        if done.returncode:
            sys.exit(f"{command} failed:\n{done.stdout[-500:]}{done.stderr[-500:]}")
    return statistics.median(times), done.stdout


def derive(*arguments, repeat=1):
    return run("-m", "derive", *arguments, repeat=repeat)


def statements(count, seed=0):
    """Distinct true claims."""
    pairs = random.Random(seed).sample(
        [(a, b) for a in range(2, 200) for b in range(2, 200)], count
    )
    return [
        FORMS[k % len(FORMS)].format(a=a, b=b, aa=a * a, bb=b * b, ab=2 * a * b)
        for k, (a, b) in enumerate(pairs)
    ]


def claim_file(name, checks):
    rows = [f"[[claim]]\nid = 'c{k}'\ncheck = '{check}'\n" for k, check in enumerate(checks)]
    Path(name).write_text("\n".join([f"given = {json.dumps(GIVEN)}\n", *rows]))
    return name


def note(path, checks):
    given = "; ".join(GIVEN)
    if path.suffix == ".tex":
        path.write_text(f"% derive: given {given}\n" + "".join(f"\\[ {c} \\]\n" for c in checks))
        return path
    parts = [f"<!-- derive: given {given} -->\n", *(f"$$\n{check}\n$$\n" for check in checks)]
    cells = [{"cell_type": "markdown", "metadata": {}, "source": part} for part in parts]
    notebook = json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4})
    path.write_text(notebook if path.suffix == ".ipynb" else "\n".join(parts))
    return path


def cookbook(unit):
    seconds, output = derive("audit", COOKBOOK, "--json", "--no-cache", "--jobs", 1, repeat=3)
    claims = json.loads(output)["claims"]
    peer = json.loads(run(HERE / "sympy_peer.py", COOKBOOK)[1])
    proved = sum(claim["verdict"] == "proved" for claim in claims)
    yield f"proved, of {peer['true']} true", f"{proved}; SymPy {peer['proved']}"
    yield "cold, one core", f"{seconds:.1f} s; {seconds / len(claims) / unit:.3f} units a claim"
    yield "  of SymPy's time", f"{seconds / peer['seconds']:.3f} (of {peer['seconds']:.1f} s)"
    yield "  of its symbolic attempt alone", f"{seconds / peer['symbolic seconds']:.3f}"
    yield "median claim", f"{statistics.median(c['seconds'] for c in claims) / unit:.3f} units"


def startup(unit):
    given = [part for line in GIVEN for part in ("--given", line)]
    seconds = derive("check", statements(4)[3], *given, "--no-cache", repeat=5)[0]
    yield "one fresh statement", f"{seconds / unit:.2f} units"
    derive("audit", COOKBOOK)
    yield "unchanged audit of 231", f"{derive('audit', COOKBOOK, repeat=5)[0] / unit:.2f} units"
    checks = statements(1005)
    Path("notes").mkdir()
    for k in range(50):
        note(Path(f"notes/n{k}.md"), checks[20 * k : 20 * k + 20])
    derive("audit", claim_file("thousand.toml", checks[:1000]), "notes")
    for label, new in (("claim file", checks[1000:1002]), ("notes", checks[1002:1004])):
        times = []
        for check in new:
            claim_file("thousand.toml", [check, *checks[1:1000]])
            note(Path("notes/n0.md"), [check, *checks[1:20]])
            times.append(derive("audit", "notes" if label == "notes" else "thousand.toml")[0])
        yield f"one edit among 1,000, {label}", f"{statistics.median(times) / unit:.2f} units"


def scale(unit):
    small, large = (claim_file(f"s{n}.toml", statements(n, seed=1)) for n in (1000, 10000))
    one, two = (derive("audit", small, "--no-cache", "--jobs", n, repeat=3)[0] for n in (1, 2))
    yield "two workers against one", f"{one / two:.2f} times as fast"
    many = derive("audit", large, "--no-cache", "--jobs", 1)[0]
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
    yield "10,000 against 1,000", f"{many / one:.1f} times the time; {peak:.0f} MB at most"


def interfaces(unit):
    for count in (10, 200):
        checks = statements(count, seed=count)
        path = claim_file(f"i{count}.toml", checks)
        for suffix in (".md", ".qmd", ".ipynb", ".tex"):
            seconds = derive("audit", note(Path(f"i{count}{suffix}"), checks), "--no-cache")[0]
            yield f"{count} equations in {suffix}", f"{seconds / unit:.1f} units"
        script = f"import derive\nfor c in {checks!r}: assert derive.check(c, {GIVEN!r})"
        yield f"{count} through derive.check", f"{run('-c', script)[0] / unit:.1f} units"
        yield (
            f"{count} through pytest",
            f"{run('-m', 'pytest', '--derive', path)[0] / unit:.1f} units",
        )
        for command in ("report", "list", "show", "cite"):
            target = [path] if command == "report" else ["--claims", path]
            target += [f"i{count}:c3"] if command in ("show", "cite") else []
            yield f"{count}, cached: {command}", f"{derive(command, *target)[0] / unit:.1f} units"
    for length in (6, 60):
        links = " = ".join(rf"({k} A + B)^\top - {k} A^\top" for k in range(2, length + 3))
        terms = [rf"{k} x^\top A^{{{k % 3 + 1}}} (y + {k} x)" for k in range(2, length + 2)]
        sums = f"{' + '.join(terms)} = {' + '.join(reversed(terms))}"
        for label, check in (("links", links), ("terms", sums)):
            output = derive("audit", claim_file("long.toml", [check]), "--json", "--no-cache")[1]
            seconds = json.loads(output)["claims"][0]["seconds"]
            yield f"one claim of {length} {label}", f"{seconds / unit:.2f} units"


def paper(name, checks):
    """Nothing is declared, and every fifth display rests on something that is never said."""
    rows = [rf"{c} + \kappa_{{{k}}}" if k % 5 == 4 else c for k, c in enumerate(checks)]
    Path(name).write_text("".join(f"It follows that\n\\[ {row} \\]\n" for row in rows))
    return name


def review(unit):
    checks = statements(1003, seed=2)
    small, large = (paper(f"p{count}.tex", checks[:count]) for count in (100, 1000))
    cold, many = (derive("review", p, "--no-cache", "--jobs", 1)[0] for p in (small, large))
    yield "a cold review, one core", f"{cold / 100 / unit:.3f} units a display"
    yield "1,000 displays against 100", f"{many / cold:.1f} times the time"
    derive("review", small)
    times = [derive("review", paper(small, [new, *checks[1:100]]))[0] for new in checks[1000:]]
    yield "one edit among 100 displays", f"{statistics.median(times) / unit:.1f} units"


def main(wanted):
    compileall.compile_dir(HERE.parent / "derive", quiet=1)  # as an install does
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ["XDG_CACHE_HOME"] = str(Path(folder, "cache"))
        unit = run("-c", "import sympy", repeat=7)[0]
        print(f"{'one unit':40}{unit:.3f} s")
        for part in (cookbook, startup, scale, interfaces, review):
            if not wanted or part.__name__ in wanted:
                for label, figure in part(unit):
                    print(f"{label:40}{figure}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
