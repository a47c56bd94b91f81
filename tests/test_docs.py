"""Every example of the README and the docs is run.

A page runs from top to bottom in a folder of its own. A page that names one of the project's files
under `claims/` finds a copy of them there.

| fence | what happens |
| --- | --- |
| any, with `title="FILE"` | it is written to that file |
| `console` | each `$ derive` or `$ pytest` command is run, and must print the lines under it |
| `python` | it is run, in one namespace for the page; as a doctest if it has `>>>` |
| `toml`, with `[[claim]]` | it is audited, and must end as expected unless it has a title |
| others, such as `sh` and `text` | nothing |

A command must exit with 0, unless it ends in a comment such as `# exit 1`. `> FILE` and `>> FILE`
work. Printed lines must come in order; white space is ignored, and `...` matches anything.
"""

import doctest
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
PROGRAMS = {
    "derive": ["-c", "from derive.cli import main; main()"],
    "pytest": ["-m", "pytest"],
    "python": [],
}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples(page, folder):
    text = page.read_text(encoding="utf-8")
    stems = [file.stem for file in ROOT.glob("claims/*.toml")]
    if any(re.search(rf"claims/{stem}\b|\b{stem}:\w", text) for stem in stems):
        shutil.copytree(ROOT / "claims", "claims")
    namespace = {}
    for block in MarkdownIt().parse(text):
        if block.type == "fence":
            run_block(block.info, block.content, namespace, f"{page.name}:{block.map[0] + 1}")


def run_block(info, content, namespace, place):
    language = info.partition(" ")[0]
    if title := re.search(r'title="([^"]+)"', info):
        Path(title[1]).parent.mkdir(parents=True, exist_ok=True)
        Path(title[1]).write_text(content, encoding="utf-8")
    elif language == "toml" and "[[claim]]" in content:
        Path("example.toml").write_text(content, encoding="utf-8")
        run_command("derive audit example.toml", "", place)
        os.remove("example.toml")
    elif language == "console":
        for example in re.split(r"(?m)^\$ ", content.replace("\\\n", " "))[1:]:
            command, _, printed = example.partition("\n")
            run_command(command, printed, place)
    elif language == "python" and ">>>" in content:
        test = doctest.DocTestParser().get_doctest(content, namespace, place, place, 0)
        runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
        assert not runner.run(test, clear_globs=False).failed, place
        namespace |= test.globs
    elif language == "python":
        exec(compile(content, place, "exec"), namespace)


def run_command(command, printed, place):
    status = re.search(r"#\s*exit (\d)\s*$", command)
    program, *arguments = shlex.split(command, comments=True)
    assert program in PROGRAMS, f"{place}: put `{program}` in a `sh` block"
    redirect = arguments[-2:] if arguments[-2:-1] in ([">"], [">>"]) else []
    run = subprocess.run(
        [sys.executable, *PROGRAMS[program], *arguments[: len(arguments) - len(redirect)]],
        capture_output=True,
        encoding="utf-8",
        env={**os.environ, "PYTHONUTF8": "1", "COLUMNS": "100"},
    )
    output = run.stdout + run.stderr
    assert run.returncode == (int(status[1]) if status else 0), f"{place}: {command}\n{output}"
    if redirect:
        with open(redirect[1], "a" if redirect[0] == ">>" else "w", encoding="utf-8") as file:
            file.write(run.stdout)
    rest = "".join(output.split())
    for piece in re.split(r"\n|\.\.\.", printed):
        wanted = "".join(piece.split())
        assert wanted in rest, f"{place}: {command} does not print `{piece}`:\n{output}"
        rest = rest[rest.index(wanted) + len(wanted) :]
