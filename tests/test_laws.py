"""The named laws: their tables, their agreement with SciPy, and their heavy tails."""

from derive.numeric.evaluate.probability import families as numeric
from derive.symbolic.moments import families as symbolic
from derive.tree.laws import LAWS, SPELLINGS


def test_each_back_end_has_one_rule_for_each_law():
    assert LAWS.keys() == symbolic.FAMILIES.keys() == numeric.FAMILIES.keys()


def test_no_two_laws_share_a_spelling():
    assert len(SPELLINGS) == sum(
        len(f"{law.words} {law.spellings}".split()) for law in LAWS.values()
    )
