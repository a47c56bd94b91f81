import pytest
from command_line import TRUE, audited, claims, derive, verdicts, write

pytestmark = pytest.mark.usefixtures("folder")

HEAD = "given = ['x \\in \\mathbb{R}']\n\n[[claim]]\nid = 'good'\ncheck = 'x + x = 2 x'\n\n"


def test_crlf_and_a_byte_order_mark_change_nothing():
    text = HEAD + "[[claim]]\nid = 'long'\ncheck = '''\nx + x\n= 2 y'''\n"
    write("a.toml", text)
    plain = audited("a.toml")
    write("a.toml", b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    assert audited("a.toml") == plain
    place = plain[1]["long"]["location"]
    assert (plain[1]["long"]["line"], place["line"], place["column"]) == (7, 11, 5)


@pytest.mark.parametrize(
    ("lines", "mention"),
    [
        ('check = "\\frac{x}{1} = x"', r"\frac into a control character"),
        ('check = "x^\\top = x"', r"\top into a control character"),
        ('check = "\\nabla_x x = 1"', "single quotes"),
        ('check = "x = x"\ngiven = ["\\beta > 0"]', r"\beta"),
        ("chekc = 'x = x'", "did you mean 'check'"),
        ("check = 'x = x'\nmacros = ''", "above the first [[claim]]"),
        ("check = 'x = x'\nexpect = 'refute'", "did you mean 'refuted'"),
        ("check = 3", "'check' must be text"),
        ("check = 'x = x'\ngiven = [1]", "'given' must be a list"),
        ("says = 'Nothing.'", "nothing to check"),
        ("reason = 'r'\ncorrected = 'x = x'", "'corrected' needs a 'check'"),
        ("check = 'x = x'\nuses = ['goood']", "did you mean 'good'"),
        ("check = 'x = x'\nuses = ['other:good']", "no file of claims is named 'other'"),
        ("check = 'x = x'\nuses = ['theorem:jenson']", "did you mean 'jensen'"),
        ("check = 'x = x'\nuses = ['bad']", "cycle: bad → bad"),
    ],
)
def test_a_faulty_claim_is_an_error_and_the_others_are_checked(lines, mention):
    status, found = audited(write("a.toml", f"{HEAD}[[claim]]\nid = 'bad'\n{lines}\n"))
    assert (status, found["good"]["verdict"], found["bad"]["verdict"]) == (2, "proved", "error")
    assert mention in found["bad"]["message"]


@pytest.mark.parametrize(
    ("line", "mention"),
    [
        ("check = 'f'(x) = 1'", "three quotes"),
        ("given = ['f'(x) = 1']", "three quotes"),
        ('check = "\\alpha = 1"', "single quotes"),
        ("check = x + x", "needs quotes"),
        ("check = ‘x = x’", "straight quotes"),
        ("check = 'x = x", "not closed"),
        ("given = ['a' 'b']", "comma"),
        ("check\N{NO-BREAK SPACE}= 'x = x'", "no-break space"),
        ("```", "Markdown fence"),
        ("id = 'again'", "set twice"),
    ],
)
def test_broken_toml_names_the_line_the_cause_and_the_mend(line, mention):
    write("a.toml", f"{HEAD}[[claim]]\nid = 'bad'\n{line}\n")
    claims("b.toml", fine=TRUE)
    status, found = audited("a.toml", "b.toml")
    assert (status, found["fine"]["verdict"], found["(file)"]["line"]) == (2, "proved", 9)
    assert mention in found["(file)"]["message"]


def test_escapes_that_are_meant_are_not_mistaken_for_latex():
    path = claims(a={"check": "\\frac{2 x}{2} +\nu = u +\nx", "given": ["u \\in \\mathbb{R}"]})
    assert verdicts(path) == {"a": "proved"}


def test_a_duplicate_id_names_the_first():
    run = derive("audit", write("a.toml", f"{HEAD}[[claim]]\nid = 'good'\ncheck = 'x = x'\n"))
    assert run.exit_code == 2
    assert "duplicate id 'good': the claim on line 3" in run.stdout


def test_two_claim_files_cannot_share_a_name():
    claims("claims/a/demo.toml", one=TRUE)
    claims("claims/b/demo.toml", two=TRUE)
    status, found = audited("claims")
    assert (status, found["one"]["verdict"], found["two"]["verdict"]) == (2, "proved", "proved")
    assert "duplicate file name 'demo'" in found["(file)"]["message"]


def test_an_unknown_key_of_the_file_names_the_nearest():
    status, found = audited(claims(top={"titel": "T"}, a=TRUE))
    assert (status, found["(file)"]["line"]) == (2, 2)
    assert "did you mean 'title'" in found["(file)"]["message"]


def test_a_missing_path_is_an_error():
    run = derive("audit", "nowhere.toml")
    assert run.exit_code == 2
    assert "nowhere.toml" in run.stdout
    assert "no such file" in run.stdout


@pytest.mark.parametrize("quoted", [r"'\frac{x}{1} + y = x'", r'"\\frac{x}{1} + y = x"'])
def test_the_caret_points_into_the_users_own_line(quoted):
    path = write("a.toml", f"{HEAD}[[claim]]\nid = 'bad'\ncheck = {quoted}\n")
    lines = derive("audit", path).stdout.splitlines()
    shown = next(number for number, line in enumerate(lines) if quoted in line)
    assert lines[shown][lines[shown + 1].index("^")] == "y"
    assert f"a.toml:9:{len('check = ') + quoted.index('y') + 1}" in "\n".join(lines)


def test_an_error_in_a_shared_line_points_at_that_line():
    path = claims(top={"given": [r"x \in \mathbb{R}", "y := x + K"]}, a="y = y")
    assert audited(path)[1]["a"]["location"]["line"] == 1
