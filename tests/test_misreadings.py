"""Layout changes no meaning, two readings are an error, and a claim's errors come at once."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import derive
from derive.claim import Question
from derive.read import describe

GIVEN = (
    r"a, b, p, q, x, \theta \in \mathbb{R}",
    r"u, v \in \mathbb{R}^n",
    r"A \in \mathbb{R}^{n \times n}",
    r"T \in \mathbb{N}",
    r"f : \mathbb{R} \to \mathbb{R}",
    r"g : \mathbb{R} \to \mathbb{R}",
)
WRAPPERS = [
    r"\textcolor{blue}{%s}",
    r"{\color{blue} %s}",
    r"\colorbox{yellow}{$%s$}",
    r"\underbrace{%s}_{\text{new}}",
    r"\boxed{%s}",
    r"\fbox{$%s$}",
    r"\alert{%s}",
    r"{%s}",
]


def canonical(check):
    return describe(Question(check, GIVEN)).canonical


@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_a_wrapped_term_keeps_its_sign(wrapper):
    assert derive.check(f"p {wrapper % '- q'} = -q + p", GIVEN).verdict == "proved"
    assert derive.check(f"p {wrapper % '- q'} = -p q", GIVEN).verdict == "refuted"


@settings(derandomize=True, max_examples=100, deadline=None)
@given(
    st.lists(
        st.tuples(
            st.sampled_from(["+ a", "- b", "+ 2 a b", r"- \frac{a}{b}", r"+ u^\top v"]),
            st.sampled_from(["%s", r"\, %s", r"\\ & %s", r"\nonumber \\ &\quad %s", *WRAPPERS]),
        ),
        min_size=1,
        max_size=4,
    )
)
def test_layout_around_the_terms_of_a_sum_changes_nothing(terms):
    plain = " ".join(term for term, _ in terms)
    laid_out = " ".join(layout % term for term, layout in terms)
    assert canonical(f"x = p {laid_out}") == canonical(f"x = p {plain}")


@pytest.mark.parametrize(
    ("check", "verdict"), [("p q < 1", "proved"), ("p q > 0", "proved"), ("p < q", "refuted")]
)
def test_two_bounds_around_a_list_bound_each_member(check, verdict):
    assert derive.check(check, [GIVEN[0], "0 < p, q < 1"]).verdict == verdict


def test_bounds_on_lines_of_their_own_are_one_sided():
    assert derive.check("p + q > 0", [GIVEN[0], "0 < p", "q < 1"]).verdict == "refuted"


@pytest.mark.parametrize(
    ("check", "other"),
    [
        (
            r"\frac{d}{dx} (f(x) g(x)) = \frac{d}{dx} f(x) \cdot g(x) + f(x) g'(x)",
            r"(\frac{d}{dx} f(x)) \cdot g(x)",
        ),
        (r"\sum_{i=1}^n u_i - v_i = -\sum_{i=1}^n (v_i - u_i)", r"\sum_{i=1}^n (u_i - v_i)"),
        (r"\sin (a + b)\theta = \sin(a \theta + b \theta)", r"\sin [(a + b)\theta]"),
        (r"A^T = A A^{T-1}", r"A^{1 \cdot T}"),
        (r"\prod_{i=1}^n u_i a = a \prod_{i=1}^n u_i", r"(\prod_{i=1}^n u_i) a"),
        (r"2 \textcolor{red}{a + b} = 2 a + b", "(a + b)"),
    ],
)
def test_a_verdict_that_turns_on_the_reading_is_an_error_that_shows_the_other(check, other):
    result = derive.check(check, GIVEN)
    assert result.verdict == "error"
    assert "two readings" in result.message
    assert f"`{other}`" in result.message


@pytest.mark.parametrize(
    "check",
    [
        r"\frac{d}{dx} (f(x) g(x)) = \frac{d}{dx} f(x) \cdot g(x) - f(x) g'(x)",
        r"\sin (a + b)\theta = \cos(a \theta)",
    ],
)
def test_a_claim_that_fails_under_every_reading_is_refuted(check):
    assert derive.check(check, GIVEN).verdict == "refuted"


@pytest.mark.parametrize(
    ("check", "shown"),
    [
        (r"\sum_{i=1}^n u_i + a = a + \sum_{i=1}^n u_i", r"(\sum_{i=1}^{n}u_i)+a="),
        (r"\frac{d}{dx} x^2 + a = a + 2 x", r"(\frac{\partial}{\partialx}x^2)+a="),
        (r"\sin 2a \cos b = \cos b \sin 2a", r"\sin(2a)\cos(b)="),
    ],
)
def test_the_statement_as_read_shows_how_far_an_operator_reaches(check, shown):
    statement = derive.check(check, GIVEN).statement
    assert statement.replace(" ", "").replace(r"\left", "").replace(r"\right", "").startswith(shown)


@pytest.mark.parametrize(
    ("check", "lines", "mentions"),
    [
        ("y + z = w", [], [r"y \in", r"z \in", r"w \in"]),
        (r"u + a = \oops", [], [r"`\oops`", "one shape"]),
        ("u + a = u v", [], ["one shape", "inner dimensions"]),
        ("y = c", [r"c \in \oops"], [r"\oops", "`y`"]),
        ("(a + [b = a", [], ["`(`", "`[`"]),
    ],
)
def test_all_errors_come_at_once(check, lines, mentions):
    message = derive.check(check, [*GIVEN, *lines]).message
    assert [mention for mention in mentions if mention not in message] == []
