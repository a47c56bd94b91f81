"""The Python interface, the pytest plugin and `init`."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import derive
from derive.starter import init

pytestmark = pytest.mark.usefixtures("folder")

CLAIMS = r"""
given = [
  'S \in \mathbb{R}^{n \times n} \text{ positive definite}',
  'x_t \in \mathbb{R}^n \text{ for } t = 1, \dots, T',
  'A, B \in \mathbb{R}^{n \times n}',
  'C := \sum_{t=1}^{T} x_t x_t^\top',
]

[[claim]]
id = "distance"
check = '\sum_{t=1}^{T} x_t^\top S^{-1} x_t = \operatorname{tr}(S^{-1} C)'

[[claim]]
id = "slip"
check = '(A B)^\top = A^\top B^\top'
corrected = '(A B)^\top = B^\top A^\top'

[[claim]]
id = "false"
check = 'A B = B A'

[[claim]]
id = "quoted"
reason = "a figure"
"""


@pytest.fixture
def claims(tmp_path):
    (tmp_path / "demo.toml").write_text(CLAIMS, encoding="utf-8")
    return derive.load(tmp_path / "demo.toml")


def python(*arguments, cwd=None):
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True, cwd=cwd)


def test_a_result_is_true_only_if_it_passes_and_displays_as_mathematics():
    right, wrong = (derive.check(s, r"a \in \mathbb{R}") for s in ("a + a = 2 a", "a + a = a"))
    assert right
    assert not wrong
    assert "$$" in right._repr_markdown_()
    assert "refuted" in str(wrong)


def test_claims_by_id(claims):
    assert {id_: claim.verdict.outcome for id_, claim in claims.items()} == {
        "distance": "PASS",
        "slip": "FAIL",
        "false": "FAIL",
        "quoted": "OPEN",
    }
    assert "**distance**" in claims._repr_markdown_()
    with pytest.raises(KeyError, match="did you mean 'distance'"):
        claims["distanc"]


def test_a_formula_needs_no_audit_and_importing_needs_no_library(claims):
    code = f"""if True:
        import sys, derive
        assert not {{"numpy", "sympy", "derive.api"}} & sys.modules.keys()
        derive.load({str(claims.document.path)!r})["distance"].function()
        assert not {{"derive.judge", "derive.run", "sympy"}} & sys.modules.keys()
    """
    assert python("-c", code).stderr == ""


def test_right_code_implements_a_claim(claims):
    def whitened(S, x):  # it needs S to be positive definite
        return (np.linalg.solve(np.linalg.cholesky(S), x.T) ** 2).sum()

    derive.assert_implements(whitened, claims["distance"])
    derive.assert_implements(lambda S, C: np.trace(np.linalg.solve(S, C)), claims["distance"])
    derive.assert_implements(lambda A, B: (A @ B).T, claims["slip"])


def test_wrong_code_gets_the_smallest_mismatch(claims):
    with pytest.raises(AssertionError, match=r"A = \[\[[^][]+\], \[[^][]+\]\]\n"):  # 2 by 2
        derive.assert_implements(lambda A, B: A.T @ B.T, claims["slip"])
    with pytest.raises(AssertionError, match="it gives nan"):
        derive.assert_implements(lambda S: np.nan, claims["distance"])
    with pytest.raises(AssertionError, match="raises ZeroDivisionError"):
        derive.assert_implements(lambda S: 1 / 0, claims["distance"])
    with pytest.raises(AssertionError, match="the claim is refuted"):
        derive.assert_implements(lambda A, B: B @ A, claims["false"])
    with pytest.raises(TypeError, match="'cov' is none of"):
        derive.assert_implements(lambda cov: 0, claims["distance"])


def test_the_pytest_plugin(claims, tmp_path):
    (tmp_path / "note.md").write_text("By [proved: demo:gone 00000000](x).", encoding="utf-8")
    (tmp_path / "broken.ipynb").write_text("{", encoding="utf-8")
    assert "no tests ran" in python("-m", "pytest", cwd=tmp_path).stdout
    output = python("-m", "pytest", "--derive", cwd=tmp_path).stdout
    assert "3 failed, 2 passed, 1 skipped" in output
    assert "FAILED demo.toml::false" in output
    assert "demo:gone is missing" in output


def test_the_pre_commit_hook_audits_every_kind_of_file():
    hook = (Path(__file__).parent.parent / ".pre-commit-hooks.yaml").read_text(encoding="utf-8")
    assert f"({'|'.join(suffix[1:] for suffix in derive.files.SUFFIXES)})" in hook


def test_init_writes_a_working_example_and_never_overwrites(tmp_path):
    [path] = init(None, tmp_path)
    assert derive.load(path).audit.status == 0
    path.write_text("mine", encoding="utf-8")
    with pytest.raises(derive.FileError, match="never overwrites"):
        init(None, tmp_path)
    assert path.read_text(encoding="utf-8") == "mine"


def test_init_proposes_lines_under_which_a_paper_is_checked(tmp_path):
    paper = tmp_path / "my paper.tex"
    paper.write_text(
        r"""
        \newcommand{\R}{\mathbb{R}} \newcommand{\bw}{\mathbf{w}} \title{It's '''quoted'''}
        Let $X \in \R^{n \times p}$, and take a symmetric matrix $A \in \R^{p \times p}$.
        \[ L(\bw) = \|y - X \bw\|^2 + \bw^\top A \bw \]
        \[ \nabla_{\bw} L(\bw) = 2 X^\top (X \bw - y) + 2 A \bw \label{gradient} \]
        \[ m := \frac{1}{N} \sum_{i=1}^N \mathbf{x}_i \]
        \[ \sum_{i=1}^N (\mathbf{x}_i - m) = 0 \label{centred} \]
        For $z \sim \mathcal{N}(\mu, \Sigma)$,
        \[ \mathbb{E}[z^\top z] = \mu^\top \mu \label{slip} \]
        \[ \frac{d}{du} f(u)^2 = 2 f(u) f'(u) \label{chain} \]
        \[ v_{t+1} = v_t - \eta \label{update} \]
        \[ \mathbb{E}[u^2] = \mathbb{E}[u]^2 \label{means} \]
        \[ \max(a, b) - a = \max(0, b - a) \label{max} \]
        \[ \oint B = 0 \label{unread} \]
        """,
        encoding="utf-8",
    )
    [path] = init(paper, tmp_path)
    claims = derive.load(path)
    assert (path.name, claims.document.title) == ("my-paper.toml", "It's '''quoted'''")
    assert {id_: claim.verdict.outcome for id_, claim in claims.items()} == {
        **dict.fromkeys(("gradient", "centred", "chain", "max"), "PASS"),
        **dict.fromkeys(("means", "unread"), "OPEN"),
        "slip": "FAIL",
    }
    assert r"'y \in \mathbb{R}^{n}',  # REVIEW: forced by use" in path.read_text(encoding="utf-8")
