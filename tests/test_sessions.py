"""A proof depends on nothing that ran before or beside it, and z3 cannot harm its caller."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from one_sided import read

from derive import symbolic
from derive.symbolic.order import z3_client

CLAIMS = [
    (r"\lim_{n \to \infty} \frac{\Gamma(n + 1) e^n}{n^n \sqrt{n}} = \sqrt{2 \pi}", ""),
    (r"\int_0^1 \frac{1}{1 + x^2} dx = \frac{\pi}{4}", ""),
    (r"A (A + B)^{-1} B = (A^{-1} + B^{-1})^{-1}", r"A, B \in \mathbb{R}^{n \times n}"),
    (r"\log(1 + x) \ge \frac{x}{1 + x}", r"x \in (0, \infty)"),
    (r"\operatorname{tr}(A B) = \operatorname{tr}(A B^\top)", r"A, B \in \mathbb{R}^{n \times n}"),
]
EASY = "(declare-const x Real) (assert (< (* x x) 0.0))"


def proof(claim):
    return symbolic.prove(*read(*claim))


def test_order_and_threads_change_no_proof():
    expected = [proof(claim) for claim in CLAIMS]
    assert [found is not None for found in expected] == [True, True, True, True, False]
    assert [proof(claim) for claim in CLAIMS[::-1]] == expected[::-1]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(proof, CLAIMS * 2)) == expected * 2


def test_the_death_of_z3_loses_one_answer():
    assert z3_client.ask(EASY, "qfnra-nlsat", {}, 10_000).satisfiable is False
    server = z3_client._idle[-1]
    server.kill()
    server.wait()
    server.poll = lambda: None  # as if it died on the question
    assert z3_client.ask(EASY, "qfnra-nlsat", {}, 10_000).satisfiable is None
    assert z3_client.ask(EASY, "qfnra-nlsat", {}, 10_000).satisfiable is False


def test_a_matrix_identity_starts_no_z3():
    script = r"""
import derive
from derive.symbolic.order import z3_client
z3_client.ask = None
given = [r"A, B \in \mathbb{R}^{n \times n}"]
assert derive.check(r"A (A + B)^{-1} B = (A^{-1} + B^{-1})^{-1}", given).verdict == "proved"
"""
    subprocess.run([sys.executable, "-c", script], check=True)
