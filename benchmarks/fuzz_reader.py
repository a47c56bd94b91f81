"""Coverage-guided fuzzing of the reader and the printer, with atheris.

    python benchmarks/fuzz_reader.py -max_total_time=900

An input's first line is a statement, and the others are `given` lines. The run stops if reading
raises anything but a ReadError, points outside the text, takes over a minute, or accepts a
claim that cannot be described. The seeds are the spellings in the tests.
"""

import random
import re
import runpy
import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["derive.read", "derive.latex"]):
    from derive.claim import Question
    from derive.read import ReadError, describe, needed, read_problem

SPELLINGS = runpy.run_path(str(Path(__file__).parents[1] / "tests" / "test_spellings.py"))
PIECE = re.compile(r"\\[a-zA-Z]+(?:\{\w+\})?|\\.|.", re.DOTALL)


def seeds() -> list[str]:
    def texts(table: str) -> list[str]:
        return [text for pair in SPELLINGS["pairs"](SPELLINGS[table]) for text in pair]

    return [
        *(f"{text} = ?" for text in texts("EXPRESSIONS")),
        *texts("STATEMENTS"),
        *(f"r = r\n{text}" for text in texts("LINES")),
        *(f"r_1 = r_n\n{text}" for text in texts("FAMILIES")),
        *(f"a = a\n{line}" for line in SPELLINGS["GIVEN"]),
        "\\nabla_x F(x) = \\pdv{L}{r}\nF(v) := v^T A v\nr := A x\nL := r^T r",
        "r_2 = l_2\nr_t := A h_t\nl_1 \\sim N(x, I)\nl_t \\sim N(l_{t-1}, I) for t = 2..m",
    ]


SEEDS = [PIECE.findall(seed) for seed in seeds()]


def mutate(data: bytes, size: int, seed: int) -> bytes:
    """Mostly swap runs of whole tokens, since random bytes seldom get past the lexer."""
    rng = random.Random(seed)
    if rng.random() < 0.1:
        return atheris.Mutate(data, size)
    pieces, donor = PIECE.findall(data.decode(errors="ignore")), rng.choice(SEEDS)
    here, there = rng.randint(0, len(pieces)), rng.choice([0, rng.randrange(len(donor))])
    graft = donor[there : there + rng.choice([0, 1, 1, 2, 5, len(donor) - 4])]
    pieces[here : here + rng.choice([0, 1, 1, 3])] = graft
    return "".join(pieces).encode()[:size]


def read_one(data: bytes) -> None:
    check, *given = data.decode(errors="ignore").split("\n")
    question = Question(check, (*SPELLINGS["GIVEN"], *given), ("a",), SPELLINGS["MACROS"])
    try:
        problem = read_problem(question)
    except ReadError as error:
        assert error.place and 0 <= error.place.start <= error.place.end <= len(error.place.text)
        return
    needed(problem)
    describe(question)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for number, pieces in enumerate(SEEDS):
            Path(folder, str(number)).write_text("".join(pieces), encoding="utf-8")
        options = ["-seed=1", "-timeout=60", "-max_len=400", "-print_final_stats=1"]
        atheris.Setup(
            [sys.argv[0], *options, *sys.argv[1:], folder], read_one, custom_mutator=mutate
        )
        atheris.Fuzz()
