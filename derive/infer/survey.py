"""Gathering what a document's formulas and sentences show of its names."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from derive.infer.spelling import (
    CAPITAL,
    Key,
    has_transpose,
    in_subscripts,
    is_label,
    key_of,
    member,
    script,
    stem,
)
from derive.infer.usage import Fact, Usage, base_of, holds_arguments, is_plain
from derive.read.names.application import resolved
from derive.read.names.built_in import MOMENTS, SPELLINGS
from derive.read.syntax.lists import with_subject
from derive.read.syntax.nodes import Node, Syntax
from derive.read.syntax.parser import parse
from derive.read.syntax.properties import property_words
from derive.read.tokens.source import letter_run
from derive.read.tokens.spelling import is_letter, upright, word_of
from derive.read.tokens.vocabulary import INCREMENTS, NUMBER_SETS
from derive.tree import Property

_SCALAR_FUNCTIONS = ("log", "exp", "gamma", "digamma", "sin", "cos", "erf")
_PROPERTIES = re.compile(
    r"(?:(?<![\w-])|(?<=variance-))(?<!skew )(?<!block )(?<!not )"
    r"(?:symmetric|diagonal\b|orthogonal|invertible|positive[ -]+(?:semi-?)?definite"
    r"|covariance matri|precision matri|random|complex|operator)|matri(?:x|ces)|vector|scalar"
)
# After one of these, or before some, a phrase does not say that the matrix itself has the property.
_WEAKENS = re.compile(
    r"\b(?:not?|never|n?either|n?or|almost|nearly|approximately|rarely|seldom|sometimes|often"
    r"|usually|necessarily|whose|plus|except|cross|similar|close)\b"
)
_IS_OBJECT = re.compile(r"\b(?:of|between)\s+(?:\w+\s+){0,2}(?:\$[^$]*\$[\s,]*(?:and\s+)?)*$")
_SAYS = {"covariance matri": "positive definite", "precision matri": "positive definite"}
_SAYS |= {"matrix": "array", "matrices": "array", "vector": "array"}
_SAYS |= dict.fromkeys(("complex", "operator"), "unreal")


def spelling_of(trees: Sequence[Node]) -> Usage:
    """Which names are functions, and which runs of letters are words. Calls are made with this."""
    called, bare, runs = set[str](), Counter[str](), Counter[str]()
    brackets = defaultdict[str, set[Key]](set)
    for tree in trees:
        for node in tree.walk():
            if node.kind is Syntax.PRODUCT:
                runs.update(_runs(node.children))
            for name, following in _names_in_products(node):
                if following and following.unscripted.is_bracket:
                    if holds_arguments(following.unscripted) or is_plain(following):
                        called.add(name.text)
                    elif following.unscripted.is_group("(") and not following.gap:
                        brackets[name.text].add(key_of(following.unscripted.tokens))
                elif name is not tree:  # a sentence may mention a function by its bare name
                    bare[name.text] += 1
    # A factor would stand by itself somewhere.
    called.update(n for n, own in brackets.items() if len(own) > 1 and not bare[n] and n != r"\pi")
    facts = [Fact(name, "function") for name in sorted(called)]
    facts += [
        Fact(run, "word") for run, count in sorted(runs.items()) if _is_word(run, count, bare)
    ]
    return Usage(tuple(facts))


def with_values(usage: Usage, statement: Node) -> Usage:
    """In one statement, a name that also stands without a bracket is a value."""
    values = {
        name.text
        for node in statement.walk()
        for name, following in _names_in_products(node)
        if not (following and following.unscripted.is_bracket) and "function" in usage.of(name.text)
    }
    facts = (*usage.facts, *(Fact(name, "value") for name in sorted(values)))
    return Usage(facts, usage.has_arrays, usage.primes_transpose) if values else usage


def _names_in_products(node: Node) -> Iterator[tuple[Node, Node | None]]:
    """Each name directly under a node, with the factor after it."""
    if node.kind is Syntax.DERIVATIVE:
        return
    following = (*node.children[1:], None) if node.kind is Syntax.PRODUCT else ()
    for place, child in enumerate(node.children):
        if child.kind is Syntax.NAME:
            yield child, following[place] if following else None


def _runs(factors: Sequence[Node]) -> Iterator[str]:
    end = 0
    for factor, following in pairwise(factors):
        if factor.kind is not Syntax.NAME or factor.part.start < end:
            continue
        if factor.text in INCREMENTS and following.kind is Syntax.NAME and not factor.has_scripts:
            yield f"{factor.text} {following.text}"
        elif len(run := letter_run(factor.source, factor.part.start, factors[-1].part.stop)) > 2:
            end = factor.part.start + len(run)
            yield upright(run)


def _is_word(run: str, count: int, bare: Counter[str]) -> bool:
    """Whether some letter of it hardly occurs outside it."""
    if not (letters := word_of(run)):
        return run.startswith(r"\Delta") and bare[r"\Delta"] <= 3 * count
    return (
        letters[0] != "d"
        and any(bare[x] <= count * letters.count(x) for x in letters)
        and (count > 1 or len(letters) > 3)
    )


def shown_by_use(tree: Node) -> Iterator[Fact]:
    """What a formula, with its calls made, shows of its names."""
    for node in tree.walk():
        if has_transpose(node) and not _may_be_a_power(node):
            yield from _about(node, "array")
        elif node.kind is Syntax.NAME and script(node, node.sup) == ("-", "1"):
            yield from _about(node, "square") if CAPITAL.search(node.text) else ()
        if node.kind is Syntax.FRACTION:
            for factor in node.children[1].parts(Syntax.PRODUCT):
                yield from (
                    ()
                    if node.children[1].kind is Syntax.PRODUCT
                    and any(map(has_transpose, node.children[1].children))
                    else _about(factor, "scalar")
                )
        elif node.kind is Syntax.OPERATOR and node.sup:
            yield from _about(parse(node.source, node.sup), "scalar")
        elif node.is_group(r"\|"):
            yield from _about(node.inside, "array")
        elif node.kind is Syntax.PRODUCT:
            yield from _in_products(node.children)
        elif node.argument and node.head.kind is Syntax.NAME:
            yield from _in_calls(node.word, node.content)


def _may_be_a_power(node: Node) -> bool:
    """A plain `^T` that no factor follows, in a formula where T is also an index."""
    texts = node.source.texts
    is_followed = any(is_letter(text) or text == "(" for text in texts[node.part.stop :][:1])
    is_index = any(is_below and texts[at] == "T" for at, is_below in in_subscripts(texts))
    return script(node, node.sup) == ("T",) and is_index and not is_followed


def _in_products(factors: Sequence[Node]) -> Iterator[Fact]:
    for left, right in pairwise(factors):
        if has_transpose(left) and right.unscripted.kind is Syntax.NAME:
            yield from _about(right, "array")
    for a, b in ((a, b) for i, a in enumerate(factors) for b in factors[i + 1 : i + 3]):
        is_gram = a.kind is b.kind is Syntax.NAME and stem(a) == stem(b)
        if is_gram and has_transpose(a) != has_transpose(b) and CAPITAL.search(a.text):
            yield Fact(stem(a), "rectangular")


def _in_calls(word: str, inside: Node) -> Iterator[Fact]:
    if SPELLINGS.get(word) in ("tr", "det", "logdet"):
        yield from _about(inside, "square")
    elif SPELLINGS.get(word) in _SCALAR_FUNCTIONS:
        yield from _about(inside, "scalar")
    elif word in MOMENTS and word != "V":
        for item in inside.split(r"\mid")[0].split(","):
            yield from _about(item, "random")


def _about(node: Node, says: str) -> Iterator[Fact]:
    name = node.inside.unbraced if node.kind is Syntax.SCRIPTS else node
    if name.head.kind is Syntax.NAME:
        yield Fact(stem(name), says)
    elif says == "array" and name.is_bracket:  # so is each term of a sum
        for term in name.inside.parts(Syntax.SUM):
            if (term := term.inside if term.kind is Syntax.SIGNED else term).kind is Syntax.NAME:
                yield Fact(stem(term), says)


def stated(statement: Node) -> Iterator[Fact]:
    r"""What `x, y \in \mathbb{R}^n`, `a > 0` or `z \sim …` says."""
    waiting: list[Node] = []
    for item in (
        statement.inside.split(",") if statement.kind is Syntax.QUALIFIED else statement.split(",")
    ):
        if item.kind not in (Syntax.RELATION, Syntax.DESCRIBED):
            waiting.append(item)
            continue
        for each in (*(with_subject(item, subject) for subject in waiting), item):
            yield from _stated(each)
        waiting = []


def declared(line: Node) -> Iterator[Fact]:
    """What a `given` line says. No other evidence counts against it."""
    for fact in stated(line):
        yield fact._replace(is_declared=True)
        yield from [Fact(base_of(fact.stem), "value")] * (fact.says == "shape")
    if line.kind is Syntax.LIST and line.text == ":" and line.inside.kind is Syntax.NAME:
        yield Fact(line.inside.text, "function")


def _stated(item: Node) -> Iterator[Fact]:
    if item.kind is Syntax.DESCRIBED:
        subject = item.inside.inside if item.inside.kind is Syntax.RELATION else item.inside
        if _is_name(subject):
            names = property_words(item.children[1].tokens) or []
            yield from (_said(subject, name) for name in names)
        item = item.inside
    if item.signs == [r"\sim"]:
        drawn = filter(_is_name, item.inside.split(","))
        yield from (Fact(stem(name), "random", is_stated=True) for name in drawn)
    if item.kind is not Syntax.RELATION or not _is_name(subject := item.inside):
        return
    name, right = stem(subject), item.children[1]
    if item.signs == [">"] and right.tokens == ["0"]:
        yield _said(subject, "positive")
    elif item.signs == [r"\in"] and right.text == r"\mathbb{C}":
        yield Fact(name, "unreal", is_stated=True)
    elif item.signs == [r"\in"] and (kind := NUMBER_SETS.get(right.text)):
        marks = script(right, right.sub) + script(right, right.sup)
        if marks in (("+",), ("+", "+"), (">", "0")):
            yield _said(subject, "positive")
        is_sized = right.sup and script(right, right.sup)[0] not in "+>*"
        parts = right.source.split(right.sup, r"\times") if right.sup and is_sized else []
        sizes = tuple("".join(script(right, part)) for part in parts)
        if len(sizes) < 3:
            yield Fact(name, "shape", sizes * (2 if kind == "S" else 1), is_stated=True)


def _said(name: Node, says: str) -> Fact:
    return Fact(stem(name), says, is_stated=True, member=member(name))


def _is_name(node: Node) -> bool:
    return node.kind is Syntax.NAME and (not node.sup or is_label(node))


def described(name: Node, before: str, after: str) -> Iterator[Fact]:
    """What the words around an inline name say: "a symmetric matrix $A$", "$A$ is symmetric"."""
    subject = name.inside if name.kind is Syntax.RELATION else name
    yield from _unusual(subject, after)
    if not _is_name(subject):
        return
    leading = re.search(r"[^.,;:()$]{0,50}$", _without_links(before))
    # In "the square of $A$ is diagonal", the predicate is not about A.
    following = None if _IS_OBJECT.search(before) else _PREDICATE.match(_without_links(after))
    phrases = [
        leading[0].rpartition(" of ")[2] if leading else "",
        following[1] if following else "",
    ]
    phrases[0] = " ".join(phrases[0].split()[-4:]) if phrases[0].rstrip().endswith(_NOUNS) else ""
    phrases[1] = re.split(r" (?:of|with|that|and|which|in|for|from) ", phrases[1])[0]
    for phrase in map(str.lower, phrases):
        for word in _PROPERTIES.findall(phrase):
            says = _SAYS.get(word) or (property_words([word.replace(" ", "")]) or [word])[0]
            if says not in (*Property,) or not _WEAKENS.search(phrase):
                yield _said(subject, says)


def _unusual(subject: Node, after: str) -> Iterator[Fact]:
    """That a name with a usual meaning is said to be something else."""
    is_called = subject.kind is Syntax.PRODUCT and subject.children[-1].is_bracket
    name = subject.inside if is_called else subject
    letter = r"\bar" if name.text.startswith(r"\bar") else name.text
    usual = _USUAL.get(letter + "()" * is_called) or _USUAL.get(letter)
    said = name.kind is Syntax.NAME and _PREDICATE.match(_without_links(after))
    if (
        usual
        and said
        and re.match(r"be |\w+ (?:an?|the) ", said[1])
        and not re.search(usual, said[1])
    ):
        stems = dict.fromkeys((name.text, stem(name), f"{stem(name)}()"))
        yield from (Fact(each, "own", is_stated=True) for each in stems)


_PREDICATE = re.compile(
    r"(?:\s*(?:,|and|, and)\s*\$[^$]*\$)*\s*((?:is|be|are)\b(?:\$[^$]*\$|[^.,;:$]){0,70})"
)
_USUAL = {
    r"\sigma": "sigmoid|logistic|deviation|varia|scale|width|noise|singular|positive",
    r"\sigma()": "sigmoid|logistic",
    r"\tau": "precision|temperature|time|scale|positive",
    r"\bar": r"(?<!weighted )(?:mean|average)",
    r"\psi": "digamma",
    r"\delta": "Kronecker",
    "E": "expect|mean",
    "e": "Euler|base",
    "I": "identity|unit",
    **dict.fromkeys("pq", r"(?<!unnormali[sz]ed )(?:densit|distribut|probab|prior|poster|likel)"),
}
_NOUNS = ("matrix", "matrices", "vector", "vectors", "variable", "variables", "scalar")


def _without_links(text: str) -> str:
    return re.sub(r"\]\([^()]*\)|[\[*]", "", text)


def with_calls(tree: Node, usage: Usage) -> Node:
    return resolved(tree, with_values(usage, tree))


def gathered(spelling: Usage, trees: Iterable[Node], said: Iterable[Fact]) -> Usage:
    """All that these formulas, with their calls made, show, and all that these facts say."""
    facts = dict.fromkeys(spelling.facts)
    primes_transpose = False
    for tree in trees:
        facts |= dict.fromkeys(shown_by_use(tree))
        primes_transpose |= any(n.kind is Syntax.SCRIPTS and n.primes for n in tree.walk())
    facts |= dict.fromkeys(said)
    has_arrays = any(fact.says in ("array", "square") or fact.sizes for fact in facts)
    return Usage(tuple(facts), has_arrays, primes_transpose)
