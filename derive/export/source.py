"""A tree as Python source, in the terms of `explicit`. No text of the user's enters it."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator

from derive.export.errors import ExportError
from derive.tree import (
    Context,
    Expr,
    IndexRange,
    Op,
    Property,
    Shape,
    Variable,
    build,
    free_names,
    walk,
)
from derive.tree.identifiers import plain_names
from derive.tree.laws import LAWS

_OWN_NAMES = ("sp", "laws", "facts", "outcomes", "sum", "all", "any", "list", "set", "len", "int")
_STRUCTURE = (
    Property.SYMMETRIC,
    Property.SKEW_SYMMETRIC,
    Property.DIAGONAL,
    Property.LOWER_TRIANGULAR,
    Property.UPPER_TRIANGULAR,
)
SYMPY_FUNCTIONS = {
    **{f"arc{name}": f"a{name}" for name in ("sin", "cos", "tan")},
    **{f"ar{name}": f"a{name}" for name in ("sinh", "cosh", "tanh")},
    **{name: name.title() for name in ("abs", "max", "min")},
    "ceil": "ceiling",
}
SYMPY_RELATIONS = {"=": "Eq", "!=": "Ne", "<": "Lt", "<=": "Le", ">": "Gt", ">=": "Ge"}
# {0}, {1}, ... are the arguments, and {size} is the node's rows and columns.
_TEMPLATES = {
    Op.NEG: "(-{0})",
    Op.DIV: "({0} / {1})",
    Op.POWER: "({0} ** {1})",
    Op.DELTA: "sp.KroneckerDelta({0}, {1})",
    Op.IDENTITY: "sp.eye({size})",
    Op.ZEROS: "sp.zeros({size})",
    Op.ONES: "sp.ones({size})",
    Op.TRANSPOSE: "{0}.T",
    Op.INVERSE: "inverse({0})",
    Op.MATRIX_POWER: "({0} ** {1})",
    Op.MATRIX_EXP: "{0}.exp()",
    Op.TRACE: "{0}.trace()",
    Op.DETERMINANT: "determinant({0})",
    Op.DIAGONAL_MATRIX: "sp.diag(*{0})",
    Op.DIAGONAL: "{0}.diagonal().T",
    Op.VEC: "{0}.vec()",
    Op.SOFTMAX: "({0}.applyfunc(sp.exp) / sum({0}.applyfunc(sp.exp)))",
    Op.HADAMARD: "{0}.multiply_elementwise({1})",
    Op.KRONECKER: "sp.kronecker_product(mat({0}), mat({1}))",
    Op.ENTRY: "mat({0})[{1} - 1, {2} - 1]",
    Op.DERIVATIVE: "derivative({0}, {1})",
}
_NORMS = {
    "2": "sp.sqrt(sum(_**2 for _ in mat({0})))",
    "1": "sum(abs(_) for _ in mat({0}))",
    "inf": "sp.Max(*(abs(_) for _ in mat({0})))",
}


class Writer:
    def __init__(self, statement: Expr, context: Context, reserved: Collection[str]) -> None:
        self.context = context
        runs = [run for v in context.variables.values() for run in v.ranges]
        runs += [run for v in context.variables.values() for law in v.laws for run in law.ranges]
        roots = [statement, *context.assumptions, *(run.index for run in runs)]
        roots += [law.distribution for v in context.variables.values() for law in v.laws]
        bound = [node.name for root in roots for node in walk(root) if node.op is Op.SYMBOL]
        names = [*context.variables, *context.functions, *bound]
        self.names = plain_names(names, {*reserved, *_OWN_NAMES})

    def declaration(self, variable: Variable) -> str:
        name = self.names[variable.name]
        indices = [self.names[run.index.name] for run in variable.ranges]
        label = f'f"{name}{"".join(f"_{{{i}}}" for i in indices)}"' if indices else f'"{name}"'
        value = self._unknown(label, variable.shape, variable.properties)
        if indices:
            value = f"{{({', '.join(indices)}): {value} {self._loops(variable.ranges)}}}"
        return f"{name} = {value}"

    def laws(self, variable: Variable) -> Iterator[str]:
        if variable.random and not variable.laws:
            raise ExportError(f"SymPy has no arbitrary random variable such as {variable.name}")
        for law in variable.laws:
            if (exported := LAWS[law.distribution.name].sympy) is None:
                raise ExportError.unsupported(law.distribution, "SymPy")
            family, parameters = exported
            parameters = parameters.format(*map(self.value, law.distribution.args))
            draw = self.value(build.symbol(variable.name, variable.shape, *law.indices))
            yield f'laws += [({draw}, "{family}", ({parameters})) {self._loops(law.ranges)}]'

    def facts(self, assumption: Expr, sizes: Collection[str]) -> Iterator[str]:
        """What a script can use of an assumption. To leave one out only makes the claim harder."""
        if not free_names(assumption) <= set(sizes):
            try:
                yield f"*{self._relations(assumption)}"
            except ExportError:
                return

    def orthogonality(self, variable: Variable) -> Iterator[str]:
        if Property.ORTHOGONAL in variable.properties and not variable.ranges:
            q = self.names[variable.name]
            yield f'({q}.T * {q}, "=", sp.eye({q}.rows))'

    def statement(self, node: Expr, facts: str) -> str:
        """Source that is true if SymPy can derive `node` from `facts`."""
        args = node.args
        match node.op:
            case Op.AND | Op.CHAIN | Op.OR:
                parts = ", ".join(self.statement(arg, facts) for arg in args)
                return f"{'any' if node.op is Op.OR else 'all'}([{parts}])"
            case Op.FOR_ALL:
                return f"all([{self.statement(args[0], facts)} {self._loop(*args[1:])}])"
            case Op.IMPLIES:
                return self.statement(args[1], f"{facts}.also(*{self._relations(args[0])})")
            case Op.IFF:
                both = [Expr(Op.IMPLIES, args), Expr(Op.IMPLIES, args[::-1])]
                return self.statement(build.conjunction(*both), facts)
            case Op.UP_TO_CONSTANT:
                return f"{facts}.free_of({self.value(build.sub(*args))}, {self._varying()})"
            case Op.PROPORTIONAL if args[0].shape.is_scalar:
                return f"{facts}.free_of({self.value(build.div(*args))}, {self._varying()})"
            case Op.APPROXIMATELY:
                gap = f"abs({self.value(build.sub(*args))})"
                return f'{facts}.holds({gap}, "<=", {self.value(build.number(node.value / 2))})'
            case Op.RELATION if node.name == "=" and args[0].op in (Op.OPTIMIZER, Op.OPTIMUM):
                return self._optimum(args[0], args[1], facts)
            case Op.RELATION if is_comparison(node):
                return f"{facts}.holds(*{self._relations(node)}[0])"
        raise ExportError.unsupported(node, "SymPy")

    def value(self, node: Expr) -> str:
        if template := _TEMPLATES.get(node.op):
            return template.format(*map(self.value, node.args), size=self._size(node.shape))
        args = node.args
        match node.op:
            case Op.NUMBER if node.value.denominator == 1:
                return f"sp.Integer({node.value})"
            case Op.NUMBER:
                return f"sp.Rational({node.value.numerator}, {node.value.denominator})"
            case Op.CONSTANT:
                return "sp.pi" if node.name == "pi" else "sp.oo"
            case Op.SYMBOL:
                return self.names[node.name] + (f"[{self._list(args)}]" if args else "")
            case Op.ADD:
                return f"({' + '.join(map(self.value, args))})"
            case Op.MUL:
                product = f"({' * '.join(map(self.value, args))})"
                return product if args[0].shape.is_scalar else _shaped(product, node)
            case Op.FUNCTION:
                return self._function(node)
            case Op.NORM if node.name in _NORMS:
                return _NORMS[node.name].format(self.value(args[0]))
            case Op.APPLY:
                label = f'"{self.names[node.name]}"'
                label += "".join(f" + str([{self.value(index)}])" for index in args[0].args)
                call = f"arbitrary({label}, {self._size(node.shape)}, {self._list(args[1:])})"
                return _shaped(call, node)
            case Op.CASES:
                pairs = zip(map(self.value, args[::2]), map(self._test, args[1::2]), strict=True)
                return f"sp.Piecewise({', '.join(f'({v}, {test})' for v, test in pairs)})"
            case Op.ARRAY:
                spans = zip(args[1].args, map(build.size, node.shape), strict=True)
                rows, columns = (self._loop(i, build.number(1), last) for i, last in spans)
                return f"sp.Matrix([[{self.value(args[0])} {columns}] {rows}])"
            case Op.BLOCKS:
                lines = (", ".join(f"mat({self.value(b)})" for b in row.args) for row in args)
                return f"sp.Matrix.vstack({', '.join(f'sp.Matrix.hstack({r})' for r in lines)})"
            case Op.SUM | Op.PRODUCT | Op.INTEGRAL | Op.AT | Op.LIMIT:
                return self._binder(node)
        return self._probabilistic(node)

    def _probabilistic(self, node: Expr) -> str:
        args = node.args
        match node.op:
            case Op.EXPECTATION if len(args) == 1:
                return f"expectation({self.value(args[0])}, laws)"
            case Op.COVARIANCE if len(args) == 2:
                return _shaped(f"covariance({self._list(args)}, laws)", node)
            case Op.PDF:
                return f"sp.exp(log_normal({self.value(args[0])}, *{self._normal(args[1])}))"
            case Op.ENTROPY:
                return f"cross_entropy({self._normal(args[0])}, {self._normal(args[0])})"
            case Op.KL:
                p, q = self._normal(args[0]), self._normal(args[2])
                return f"(cross_entropy({p}, {q}) - cross_entropy({p}, {p}))"
        raise ExportError.unsupported(node, "SymPy")

    def _normal(self, law: Expr) -> str:
        if law.op is not Op.DISTRIBUTION or law.name != "normal":
            raise ExportError.unsupported(law, "SymPy")
        return f"({self._list(law.args)})"

    def _function(self, node: Expr) -> str:
        inner, function = node.args[0], f"sp.{SYMPY_FUNCTIONS.get(node.name, node.name)}"
        if node.name == "log" and inner.op is Op.PDF:
            return f"log_normal({self.value(inner.args[0])}, *{self._normal(inner.args[1])})"
        if node.shape.is_scalar:
            return f"{function}({self._list(node.args)})"
        return f"{self.value(inner)}.applyfunc({function})"

    def _binder(self, node: Expr) -> str:
        body, variable, rest = self.value(node.args[0]), node.args[1], node.args[2:]
        name = self.names[variable.name]
        is_finite = not any(n.name == "infinity" for end in rest for n in walk(end))
        if node.op is Op.SUM and is_finite:
            return (
                f"sum(({body} {self._loop(variable, *rest)}), {self.value(build.zero(node.shape))})"
            )
        if node.op is Op.PRODUCT and is_finite:
            return f"sp.Mul(*({body} {self._loop(variable, *rest)}))"
        declared = self.context.variables.get(variable.name.partition("#")[0])
        properties = declared.properties if declared else frozenset()
        fresh = self._unknown(f'"{name}_"', variable.shape, properties)
        function = f"(lambda {name}: {body})({fresh})"
        if node.op is Op.AT:
            return f"at({function}, {fresh}, {self.value(rest[0])})"
        if node.op is Op.LIMIT:
            return f'sp.limit({function}, {fresh}, {self.value(rest[1])}, "{node.name or "+-"}")'
        method = {Op.SUM: "summation", Op.PRODUCT: "product", Op.INTEGRAL: "integrate"}[node.op]
        return f"sp.{method}({function}, ({fresh}, {self._list(rest)}))"

    def _optimum(self, optimum: Expr, claimed: Expr, facts: str) -> str:
        body, variables, feasible = optimum.args
        variable = variables.args[0]
        if len(variables.args) > 1 or not variable.shape.is_scalar:
            raise ExportError.unsupported(optimum, "SymPy")
        name, sign = self.names[variable.name], ">=" if optimum.name == "max" else "<="
        method = "optimal" if optimum.op is Op.OPTIMIZER else "optimum"
        arguments = f"{self.value(body)}, {name}, {self._relations(feasible)}"
        problem = f"(lambda {name}: ({arguments}))(sp.Dummy(real=True))"
        return f'{facts}.{method}("{sign}", *{problem}, {self.value(claimed)})'

    def _relations(self, node: Expr) -> str:
        """A list of (left, sign, right)."""
        if node.op in (Op.AND, Op.CHAIN):
            return f"[{', '.join(f'*{self._relations(arg)}' for arg in node.args)}]"
        if node.op is Op.FOR_ALL:
            return f"[_ {self._loop(*node.args[1:])} for _ in {self._relations(node.args[0])}]"
        if is_comparison(node):
            return f'[({self.value(node.args[0])}, "{node.name}", {self.value(node.args[1])})]'
        raise ExportError.unsupported(node, "SymPy")

    def _test(self, node: Expr) -> str:
        if node.op is Op.RELATION and node.name in SYMPY_RELATIONS:
            return f"sp.{SYMPY_RELATIONS[node.name]}({self._list(node.args)})"
        if node.op not in (Op.AND, Op.CHAIN, Op.OR):
            raise ExportError.unsupported(node, "SymPy")
        return f"sp.{'Or' if node.op is Op.OR else 'And'}({', '.join(map(self._test, node.args))})"

    def _varying(self) -> str:
        parts = []
        for name in self.context.wrt:
            if name.name not in self.context.variables:
                raise ExportError(f"SymPy cannot vary the function {name.name}")
            is_family = self.context.variables[name.name].ranges and not name.args
            parts.append(f"*{self.value(name)}.values()" if is_family else self.value(name))
        return ", ".join(parts)

    def _unknown(self, label: str, shape: Shape, properties: Collection[Property]) -> str:
        if shape.is_scalar:
            return f"sp.Symbol({label}, real=True)"
        structure = "".join(f', "{each}"' for each in _STRUCTURE if each in properties)
        return f"unknown({label}, {self._size(shape)}{structure})"

    def _size(self, shape: Shape) -> str:
        return ", ".join(str(size.fixed or self.value(build.size(size))) for size in shape)

    def _list(self, nodes: Iterable[Expr]) -> str:
        return ", ".join(map(self.value, nodes))

    def _loop(self, index: Expr, first: Expr, last: Expr) -> str:
        return f"for {self.names[index.name]} in span({self._list((first, last))})"

    def _loops(self, ranges: Iterable[IndexRange]) -> str:
        return " ".join(self._loop(run.index, run.first, run.last) for run in ranges)


def is_comparison(node: Expr) -> bool:
    """An equation, or an inequality between scalars."""
    if node.op is not Op.RELATION or node.name not in SYMPY_RELATIONS:
        return False
    return node.name == "=" or node.args[0].shape.is_scalar


def _shaped(matrix: str, node: Expr) -> str:
    return f"{matrix}[0]" if node.shape.is_scalar else matrix
