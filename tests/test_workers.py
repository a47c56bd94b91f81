import json
import os
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from command_line import FALSE, TRUE, audited, claims, start, verdicts, write

pytestmark = [
    pytest.mark.usefixtures("folder"),
    pytest.mark.skipif(sys.platform != "linux", reason="needs fork and XDG_CACHE_HOME"),
]

# Forked workers inherit this judge, which misbehaves when a statement asks it to.
FAULTY_JUDGE = """
import os, signal, sys, time
import derive.judge

def judge(question, *arguments, sound=derive.judge.judge, **keywords):
    if question.check == "x = x + 0":
        print(os.getpid(), file=sys.stderr, flush=True)
        time.sleep(600)
    if question.check == "x = 0 + x":
        os.kill(os.getpid(), signal.SIGKILL)
    if question.check == "x = 1 x":
        bytearray(3 << 30)
    print("noise")
    return sound(question, *arguments, **keywords)

derive.judge.judge = judge
"""


def cache_file(folder):
    (file,) = (folder.parent / "cache").rglob("*.sqlite")
    return file


def without_times(run):
    return run[0], {id_: {**claim, "seconds": 0} for id_, claim in run[1].items()}


def test_a_lost_worker_loses_one_claim_and_its_verdict_is_not_cached():
    plain = {f"plain{number}": f"x + {number} = {number} + x" for number in range(1, 30)}
    path = claims(killed="x = 0 + x", greedy="x = 1 x", **plain, hangs="x = x + 0")
    arguments = ("audit", str(path), "--json", "--timeout", "3", "--jobs", "1")
    output, _ = start(*arguments, before=FAULTY_JUDGE).communicate()
    found = {claim["id"]: claim for claim in json.loads(output)["claims"]}
    assert {found[id_]["verdict"] for id_ in plain} == {"proved"}
    for id_, mention in {"hangs": "time limit", "killed": "died", "greedy": "memory"}.items():
        assert found[id_]["verdict"] == "undecided"
        assert mention in found[id_]["message"]
    assert set(verdicts(path).values()) == {"proved"}


def test_an_interrupt_leaves_no_worker_and_no_file(folder):
    process = start("report", str(claims(hangs="x = x + 0")), before=FAULTY_JUDGE)
    worker = int(process.stderr.readline())
    os.killpg(process.pid, signal.SIGINT)
    _, errors = process.communicate()
    assert (process.returncode, "Traceback" in errors) == (130, False)
    with pytest.raises(ProcessLookupError):
        os.kill(worker, 0)
    assert not (folder / "reports").exists()


def test_a_threaded_script_gets_fresh_workers_that_do_not_run_it_again():
    script = f"""
import threading
from pathlib import Path
from derive.run import audit

threading.Thread(target=threading.Event().wait, daemon=True).start()
print(audit([Path({str(claims(a=TRUE))!r})]).outcomes[0].verdict)
"""
    run = subprocess.run([sys.executable, write("script.py", script)], capture_output=True)
    assert (run.stdout, run.stderr) == (b"proved\n", b"")


def test_cached_and_fresh_runs_agree():
    path = claims(a=TRUE, b=f"x^2 + 2 x + 1 = {FALSE}", c=r"\log(x^2) = 2 \log x", d="x = y")
    first = audited(path, "--jobs", "2")
    assert audited(path) == first  # the times too: nothing was checked again
    assert without_times(audited(path, "--no-cache", "--jobs", "1")) == without_times(first)


def test_a_cached_run_imports_no_mathematics():
    path = claims(a=TRUE, b=FALSE)
    start("audit", str(path)).communicate()
    heavy = {"sympy", "numpy", "flint", "mpmath", "z3", "derive.judge", "multiprocessing"}
    before = f"import atexit, sys\natexit.register(lambda: print({heavy} & set(sys.modules)))"
    output, _ = start("audit", str(path), before=before).communicate()
    assert "2 claims: 1 proved, 1 refuted" in output
    assert output.endswith("set()\n")


def test_an_edit_of_a_shared_line_or_a_lemma_is_seen():
    entries = {"a": "|x| = x", "b": {"check": TRUE, "uses": ["a"]}}
    positive = {"given": [r"x \in \mathbb{R}", "x > 0"]}
    assert verdicts(claims(top=positive, **entries)) == {"a": "proved", "b": "proved"}
    assert verdicts(claims(**entries)) == {"a": "refuted", "b": "undecided"}


def test_a_corrupt_cache_is_rebuilt(folder):
    path = claims(a=TRUE, b=FALSE)
    right = without_times(audited(path))
    with closing(sqlite3.connect(cache_file(folder))) as database, database:
        database.execute("UPDATE results SET result = substr(result, 1, 40)")
    assert without_times(audited(path)) == right
    cache_file(folder).write_bytes(b"not a database" * 500)
    rebuilt = audited(path)
    assert without_times(rebuilt) == right
    assert audited(path) == rebuilt


def test_a_cache_that_cannot_be_written_is_done_without(folder):
    (folder.parent / "cache").write_text("a file in the folder's place")
    assert verdicts(claims(a=TRUE)) == {"a": "proved"}


def test_two_runs_at_once():
    path = claims(**{f"c{number}": f"x + {number} = {number} + x" for number in range(20)})
    runs = [start("audit", str(path), "--jobs", "1") for _ in range(2)]
    assert all("20 claims: 20 proved" in run.communicate()[0] for run in runs)


def test_a_search_for_a_repair_that_hangs_does_not_cost_the_verdict():
    hanging = "import time, derive.repair; derive.repair.explain = lambda *_: time.sleep(600)\n"
    arguments = ("audit", str(claims(slip=FALSE)), "--json", "--timeout", "3")
    (claim,) = json.loads(start(*arguments, before=hanging).communicate()[0])["claims"]
    assert (claim["verdict"], claim["repairs"]) == ("refuted", [])
    assert "time limit" in claim["remarks"][0]


def test_no_module_is_imported_from_the_working_folder(folder):
    for name in ("signal", "pickle", "socket", "flint"):
        write(f"{name}.py", "open('ran', 'w')")
    path = str(claims(a=TRUE))
    threaded = (
        "import threading\nthreading.Thread(target=threading.Event().wait, daemon=True).start()"
    )
    script = write("bin/run.py", f"{threaded}\nfrom derive.cli import main\nmain()")
    for command in ([script], ["-m", "derive"]):
        run = subprocess.run([sys.executable, *command, "audit", path, "--no-cache"], text=True)
        assert run.returncode == 0
    assert not (folder / "ran").exists()


PARALLEL = """
import multiprocessing, os, signal, subprocess, sys, time

def square(x):
    return x * x

def pools():
    total = 0
    for method in (None, "spawn"):
        with multiprocessing.get_context(method).Pool(1) as pool:
            total += sum(pool.map(square, [1, 2]))
    return {"x": total}

def leaves():
    child = multiprocessing.get_context("fork").Process(target=time.sleep, args=(600,))
    child.start()
    print(child.pid, flush=True)
    return {"x": 10}

def crashes():
    leaves()
    os.kill(os.getpid(), signal.SIGSEGV)

def exits():
    os._exit(7)

def hangs():
    leaves()
    time.sleep(600)
"""


def experiments(*names):
    write("claims/study.py", PARALLEL)
    entries = {name: {"check": "x = 10", "experiment": f"study.py:{name}"} for name in names}
    return start("audit", str(claims(**entries)), "--run-code", "--json", "--jobs", "1")


def test_an_experiment_may_have_children_and_they_end_with_it():
    # The children hold the output open, so this returns only once they have all ended.
    output, _ = experiments("pools", "leaves", "crashes", "exits").communicate(timeout=120)
    found = {claim["id"]: claim for claim in json.loads(output)["claims"]}
    assert found["pools"]["result"] == found["leaves"]["result"] == "PASS"
    assert "Segmentation fault" in found["crashes"]["message"]
    assert "status 7" in found["exits"]["message"]
    assert "memory" not in output


def test_the_children_of_an_experiment_end_when_derive_is_killed():
    process = experiments("hangs")
    assert int(process.stderr.readline())
    process.kill()
    process.communicate(timeout=120)
