"""Names, arithmetic, functions and matrices."""

from __future__ import annotations

from fractions import Fraction

from derive.latex import names
from derive.latex.names import script
from derive.latex.printer import Forms, Level, Printer, Text, bracketed, number
from derive.tree import ONE, Expr, Op, build, free_names

_COMMANDS = {"exp", "log", "sin", "cos", "tan", "arcsin", "arccos", "arctan", "sinh", "cosh"}
_COMMANDS |= {"tanh", "max", "min", "det"}
_LETTERS = {"gamma": r"\Gamma", "digamma": r"\psi"}
_FENCES = {"abs": "vert", "floor": "floor", "ceil": "ceil"}
_FILLED = {Op.IDENTITY: "I", Op.ONES: r"\mathbf{1}", Op.ZEROS: r"\mathbf{0}"}
_MATRIX_FUNCTIONS = {
    Op.MATRIX_EXP: "exp",
    Op.TRACE: "tr",
    Op.DETERMINANT: "det",
    Op.RANK: "rank",
    Op.DIAGONAL_MATRIX: "diag",
    Op.DIAGONAL: "diag",
    Op.VEC: "vec",
    Op.SOFTMAX: "softmax",
}
_MARKS = {Op.TRANSPOSE: r"\top", Op.INVERSE: "{-1}", Op.MATRIX_ROOT: "{1/2}"}
_HALF = Fraction(1, 2)


def _named(text: str) -> Text:
    if "^" in text or text.endswith("'"):
        return Text(text, Level.FACTOR)
    return Text(text, Level.SUBSCRIPTED if "_" in text else Level.ATOM)


def _defined(p: Printer, node: Expr) -> Text:
    name, args = node.name, node.args[1:]
    if name == names.ENTRYWISE_QUOTIENT:
        a, b = (p.at(arg, Level.PRODUCT, closed=True).text for arg in args)
        return Text(rf"{a} \oslash {b}", Level.TENSOR)
    if name == names.ENTRYWISE_POWER:
        return _raised(p, args[0], rf"{{\odot {p.tight(args[1])}}}")
    if not name.endswith("()"):
        return _named(p.name(name, args))
    count = names.slots(name)
    return Text(p.name(name[:-2], args[:count]) + bracketed(p.listed(args[count:])))


def shows_size(expr: Expr) -> bool:
    """Whether an expression has a shape of its own, which an identity beside it can take."""
    if expr.op in _FILLED:
        return False
    if expr.op in (Op.MUL, Op.ADD, Op.NEG, Op.DIV, Op.TRANSPOSE, Op.INVERSE, Op.HADAMARD):
        return any(not arg.shape.is_scalar and shows_size(arg) for arg in expr.args)
    return True


def _filled(p: Printer, node: Expr) -> Text:
    rows, columns = node.shape
    if p.is_sized and (node.op is not Op.ONES or columns == ONE):
        return Text("0" if node.op is Op.ZEROS else _FILLED[node.op])
    size = p.size(rows)
    if node.op is not Op.IDENTITY and columns != ONE:
        size += r" \times " + p.size(columns)
    return Text(f"{_FILLED[node.op]} _ {script(size)}", Level.SUBSCRIPTED)


def _add(p: Printer, node: Expr) -> Text:
    is_sized = p.is_sized or shows_size(node)
    text = ""
    for place, term in enumerate(node.args, 1):
        shown, _, is_open = p.at(term, Level.TERM, is_sized=is_sized)
        if is_open and p.shows_reach and place < len(node.args):
            shown = "-" + bracketed(shown[1:]) if term.op is Op.NEG else bracketed(shown)
        is_negated = term.op is Op.NEG or shown.startswith("-")
        text += (" - " + shown[1:] if is_negated else " + " + shown) if text else shown
    return Text(text, Level.SUM)


def _neg(p: Printer, node: Expr) -> Text:
    inner = p.at(
        node.args[0], Level.TENSOR, is_sized=p.is_sized and node.args[0].op is not Op.ZEROS
    )
    return Text("-" + inner.text, Level.TERM, inner.is_open)


def _mul(p: Printer, node: Expr) -> Text:
    a, b = node.args
    scales = p.is_sized and a.shape.is_scalar and b.op is not Op.ZEROS
    left = p.at(a, Level.PRODUCT, closed=True).text
    right = p.at(b, Level.FACTOR, is_sized=scales)
    needs_dot = right.text[0].isdigit() or (left[-1].isdigit() and _is_number_fraction(b))
    return Text(
        left + (r" \cdot " if needs_dot else " ") + right.text, Level.PRODUCT, right.is_open
    )


def _is_number_fraction(expr: Expr) -> bool:
    return expr.op is Op.NUMBER or (expr.op is Op.DIV and all(a.op is Op.NUMBER for a in expr.args))


def _div(p: Printer, node: Expr) -> Text:
    above, below = map(p.text, node.args)
    if above.startswith("d") and below.startswith("d "):  # it would read as a derivative
        below = bracketed(below)
    return Text(rf"\frac{{{above}}}{{{below}}}", Level.FACTOR)


def _tensor(p: Printer, node: Expr) -> Text:
    a, b = node.args
    is_sized = node.op is Op.HADAMARD and shows_size(node) and Op.ZEROS not in (a.op, b.op)
    level = Level.TENSOR if a.op is node.op else Level.PRODUCT
    left = p.at(a, level, closed=True, is_sized=is_sized)
    right = p.at(b, Level.PRODUCT, is_sized=is_sized)
    sign = r"\odot" if node.op is Op.HADAMARD else r"\otimes"
    return Text(f"{left.text} {sign} {right.text}", Level.TENSOR, right.is_open)


def _raised(p: Printer, base: Expr, mark: str) -> Text:
    shown = p.at(base, Level.SUBSCRIPTED, closed=True).text
    is_entry = base.op is Op.ENTRY and not base.args[0].shape.is_vector
    is_log = base.op is Op.FUNCTION and base.name == "log" and shown.startswith(r"\log")
    if is_log or (is_entry and mark == "{-1}"):
        shown = bracketed(shown)
    return Text(f"{shown}^{mark}", Level.FACTOR)


def _power(p: Printer, node: Expr) -> Text:
    base, exponent = node.args
    if exponent.op is Op.NUMBER and exponent.value == _HALF:
        return Text(rf"\sqrt{{{p.text(base)}}}")
    mark = str(exponent.value) if exponent.op is Op.NUMBER else p.tight(exponent)
    if mark in ("T", "-T", "t", "-t") or mark.startswith("("):
        is_product = base.op in (Op.MUL, Op.ADD, Op.NEG) and mark == "T"
        if is_product or not base.shape.is_scalar or (mark[0] == "(" and mark[-1] == ")"):
            mark = "+" + mark  # so that it is not read as a transpose or a label
    if base.op is Op.MATRIX_ROOT and exponent.op is Op.NUMBER and exponent.value % 2:
        return _raised(p, base.args[0], f"{{{mark}/2}}")
    return _raised(p, base, script(mark))


def _marked(p: Printer, node: Expr) -> Text:
    base = node.args[0]
    if node.op is Op.TRANSPOSE and base.op is Op.INVERSE:
        return _raised(p, base.args[0], r"{-\top}")
    if node.op is Op.INVERSE and base.op is Op.MATRIX_ROOT:
        return _raised(p, base.args[0], "{-1/2}")
    if node.op is Op.PSEUDOINVERSE:
        return _raised(p, base, r"\dagger" if base.shape.is_scalar else "{+}")
    return _raised(p, base, _MARKS[node.op])


def function_name(name: str) -> str:
    return _LETTERS.get(name) or (f"\\{name}" if name in _COMMANDS else rf"\mathrm{{{name}}}")


def call(p: Printer, name: str, args: tuple[Expr, ...]) -> str:
    return function_name(name) + bracketed(p.listed(args))


def _function(p: Printer, node: Expr) -> Text | str:
    name, args = node.name, node.args
    if name in _FENCES and args[0].shape.is_scalar:
        return bracketed(p.text(args[0]), rf"\l{_FENCES[name]}", rf"\r{_FENCES[name]}")
    if name == "log" and args[0].op in (Op.DENSITY, Op.PDF, Op.DETERMINANT):
        return Text(rf"\log {p.text(args[0])}", Level.FACTOR, is_open=True)
    if name == "factorial":
        return Text(p.at(args[0], Level.SUBSCRIPTED, closed=True).text + "!", Level.FACTOR)
    if name == "binomial":
        return rf"\binom{{{p.text(args[0])}}}{{{p.text(args[1])}}}"
    if name == "polygamma":
        return rf"\psi^{{({p.tight(args[0])})}}" + bracketed(p.text(args[1]))
    return call(p, name, args)


def _norm(p: Printer, node: Expr) -> Text:
    inner = node.args[0]
    text = bracketed(p.text(inner), r"\lVert", r"\rVert")
    if node.name == "2" and inner.shape.is_vector:
        return Text(text)
    kind = {"2": "F", "1": "1", "inf": r"\infty", "spectral": "2"}[node.name]
    return Text(f"{text} _ {kind}", Level.SUBSCRIPTED)


def _entry(p: Printer, node: Expr) -> Text:
    matrix, row, column = node.args
    indices = [row, column]
    if matrix.shape.is_vector:
        indices = [column if matrix.shape.rows == ONE else row]
    owner = p.show(matrix)
    is_name = matrix.op in (Op.SYMBOL, Op.DEFINED) and owner.level is Level.ATOM
    text = owner.text if is_name else bracketed(owner.text, "[", "]")
    return Text(f"{text} _ {_index_list(p, indices)}", Level.SUBSCRIPTED)


def _array(p: Printer, node: Expr) -> Text:
    entry, indices = node.args
    with p.binding(node):
        sides = zip(indices.args, node.shape, strict=True)
        ranges = [rf"{p.text(index)} \le {p.size(size)}" for index, size in sides]
        if node.shape.columns == ONE and indices.args[1].name not in free_names(entry):
            ranges.pop()
        return Text(f"{bracketed(p.text(entry))} _ {{{', '.join(ranges)}}}", Level.FACTOR)


def _index_list(p: Printer, indices: list[Expr] | tuple[Expr, ...]) -> str:
    texts = [p.tight(index) for index in indices]
    return script(("" if all(len(text) == 1 for text in texts) else ",").join(texts))


def _blocks(p: Printer, node: Expr) -> str:
    rows = [row.args for row in node.args]

    def cell(i: int, j: int) -> str:
        is_sized = any(map(shows_size, rows[i])) and any(shows_size(row[j]) for row in rows)
        return p.show(rows[i][j], is_sized=is_sized).text

    lines = [" & ".join(cell(i, j) for j in range(len(row))) for i, row in enumerate(rows)]
    return r"\begin{bmatrix} " + r" \cr ".join(lines) + r" \end{bmatrix}"


def _cases(p: Printer, node: Expr) -> Text:
    lines = [
        f"{p.text(value)} & "
        + (r"\text{otherwise}" if condition == build.TRUE else r"\text{if } " + p.text(condition))
        for value, condition in zip(node.args[::2], node.args[1::2], strict=True)
    ]
    return Text(r"\begin{cases} " + r" \cr ".join(lines) + r" \end{cases}", Level.FACTOR)


FORMS: Forms = {
    Op.NUMBER: lambda p, node: number(node.value, is_typed=node.span is not None),
    Op.CONSTANT: lambda p, node: r"\pi" if node.name == "pi" else r"\infty",
    Op.SYMBOL: lambda p, node: _named(p.name(node.name, node.args)),
    Op.SLICE: lambda p, node: names.indexed(node.name, [":".join(map(p.tight, node.args))]),
    Op.DEFINED: _defined,
    Op.TUPLE: lambda p, node: bracketed(p.listed(node.args)),
    Op.UNKNOWN: lambda p, node: "?",
    Op.ADD: _add,
    Op.NEG: _neg,
    Op.MUL: _mul,
    Op.DIV: _div,
    Op.POWER: _power,
    Op.MATRIX_POWER: _power,
    Op.FUNCTION: _function,
    Op.CASES: _cases,
    Op.DELTA: lambda p, node: Text(rf"\delta _ {_index_list(p, node.args)}", Level.SUBSCRIPTED),
    Op.APPLY: lambda p, n: p.name(n.name, n.args[0].args) + bracketed(p.listed(n.args[1:])),
    Op.EIGENVALUE: lambda p, n: rf"\lambda _ {script(p.tight(n.args[1]))}({p.text(n.args[0])})",
    Op.NORM: _norm,
    Op.ENTRY: _entry,
    Op.ARRAY: _array,
    Op.BLOCKS: _blocks,
    **dict.fromkeys(_FILLED, _filled),
    **dict.fromkeys((*_MARKS, Op.PSEUDOINVERSE), _marked),
    **dict.fromkeys((Op.HADAMARD, Op.KRONECKER), _tensor),
    **dict.fromkeys(_MATRIX_FUNCTIONS, lambda p, n: call(p, _MATRIX_FUNCTIONS[n.op], n.args)),
}
