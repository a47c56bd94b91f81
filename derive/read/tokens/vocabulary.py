"""Tables of spellings."""

from __future__ import annotations

from derive.tree.laws import LAWS


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def commands(text: str) -> frozenset[str]:
    return frozenset("\\" + name for name in text.split())


def synonyms(table: dict[str, str]) -> dict[str, str]:
    """From each usual spelling and its others, a map to the usual one."""
    return {other: usual for usual, others in table.items() for other in others.split()}


GREEK = commands(
    "alpha beta gamma delta epsilon varepsilon zeta eta theta vartheta iota kappa varkappa lambda"
    " mu nu xi pi varpi rho varrho sigma varsigma tau upsilon phi varphi chi psi omega Gamma Delta"
    " Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega ell hbar"
)
ACCENTS = commands("hat bar tilde dot ddot vec check breve acute grave mathring underline")
FONTS = commands("mathbf mathbb mathcal mathfrak")
UPRIGHT = commands("mathrm text")
FONT_SWITCHES = {
    r"\rm": r"\mathrm",
    r"\sf": r"\mathrm",
    r"\tt": r"\mathrm",
    r"\it": r"\mathit",
    r"\bf": r"\mathbf",
    r"\cal": r"\mathcal",
}

# Operators that are also written as commands (`\sin`) and as plain letters (`sin(x)`).
OPERATOR_WORDS = words(
    "exp log ln sin cos tan cot sec csc arcsin arccos arctan sinh cosh tanh coth sech arsinh arcosh"
    " artanh arcsinh arccosh arctanh erf erfc sign sgn sigmoid logit softplus softmax relu ReLU"
    " logsumexp det Det logdet tr Tr trace rank diag Diag max min sup inf arg argmax argmin lim"
    " Pr Var var Cov cov Corr KL const"
)
PLAIN_WORDS = OPERATOR_WORDS.union(
    words("vec abs sqrt"), *(words(law.words) for law in LAWS.values())
)

ALIASES = synonyms(
    {
        r"\mathbf": r"\bm \boldsymbol \pmb \bold \mathbfit \symbf \textbf \vb",
        r"\mathbb": r"\mathbbm \mathds \Bbb",
        r"\mathcal": r"\mathscr",
        r"\mathrm": r"\operatorname \mathsf \mathtt \mathup",
        r"\text": r"\textrm \textnormal \textit \textsf \texttt \textsc \textup \mbox \hbox",
        r"\hat": r"\widehat",
        r"\bar": r"\overline \widebar",
        r"\tilde": r"\widetilde",
        r"\vec": r"\overrightarrow",
        r"\frac": r"\dfrac \tfrac \cfrac \nicefrac \sfrac",
        r"\binom": r"\dbinom \tbinom",
        r"\top": r"\intercal",
        r"\nabla": r"\bigtriangledown \triangledown",
        r"\underbrace": r"\underbracket",
        r"\overbrace": r"\overbracket",
        r"\dagger": r"\dag",
        r"\cdot": r"\cdotp \bullet \centerdot",
        r"\odot": r"\circ",
        r"\dots": r"\ldots \cdots \dotsc \dotsb \hdots ... ..",
        r"\le": r"\leq \leqslant \leqq <=",
        r"\ge": r"\geq \geqslant \geqq >=",
        r"\ne": r"\neq !=",
        r"\succeq": r"\succcurlyeq",
        r"\preceq": r"\preccurlyeq",
        r"\approx": r"\simeq",
        r"\land": r"\wedge",
        r"\lor": r"\vee",
        r"\implies": r"\Rightarrow \Longrightarrow",
        r"\impliedby": r"\Leftarrow \Longleftarrow",
        r"\iff": r"\Leftrightarrow \Longleftrightarrow \leftrightarrow",
        r"\to": r"\rightarrow \longrightarrow ->",
        r"\downarrow": r"\searrow",
        r"\uparrow": r"\nearrow",
        r"\perp": r"\bot \indep \Perp \upmodels",
        r"\|": r"\Vert \parallel",
        r"\{": r"\lbrace",
        r"\}": r"\rbrace",
        "[": r"\lbrack",
        "]": r"\rbrack",
        "(": r"\lparen",
        ")": r"\rparen",
        "|": r"\vert",
        "<": r"\lt",
        ">": r"\gt",
        "=": r"\equiv",
        ":=": r"\coloneqq \coloneq \triangleq \defeq \eqdef",
        ":": r"\colon",
        "/": r"\div \slash",
        "*": r"\ast \star",
        r"\\": r"\cr \newline",
        r"\mathbb{R}": r"\R \Reals \reals",
        r"\mathbb{N}": r"\N",
        r"\mathbb{Z}": r"\Z",
        r"\mathbb{E}": r"\E",
        r"\mathrm{d}": r"\dd \diff",
        r"\mathrm{because}": r"\because",
        **{f"\\{name}": f"\\var{name}" for name in ("Gamma", "Delta", "Theta", "Lambda", "Sigma")},
        **{f"\\{name}": f"\\var{name}" for name in ("Phi", "Psi", "Omega", "Pi", "Xi")},
        **{f"\\mathrm{{{name}}}": f"\\{name}" for name in OPERATOR_WORDS},
    }
)

THIN_SPACES = words(r"\, \; \: \> ~") | {"\\ ", "\\\n"}
THIN_SPACES |= commands("thinspace medspace thickspace enspace space")
THICK_SPACES = words(r"\; \thickspace \enspace")
WIDE_SPACES = commands("quad qquad hfill")
IGNORED = words(r"$ \( \) \[ \] \! \/") | commands(
    "displaystyle textstyle scriptstyle limits nolimits nonumber notag negthinspace mathstrut strut"
    " allowbreak mathit mathnormal"
    " hline qedhere protect xspace relax small large normalsize displaybreak"
    " scriptscriptstyle tiny scriptsize footnotesize square blacksquare qed MoveEqLeft"
)
IGNORED_WITH_ARGUMENT = commands(
    "label tag hspace vspace phantom hphantom vphantom color textcolor intertext shortintertext"
    " cancelto colorbox raisebox"
)
TRANSPARENT = commands(
    "boxed cancel bcancel xcancel smash lefteqn mathclap substack mathop mathbin mathrel mathord"
    " mathopen mathclose ensuremath bbox"
)
SIZES = commands("big Big bigg Bigg")
LEFT_SIZES = commands("left mleft bigl Bigl biggl Biggl")
RIGHT_SIZES = commands("right mright bigr Bigr biggr Biggr")
MIDDLE_SIZES = commands("middle bigm Bigm biggm Biggm")

LAYOUT_ENVIRONMENTS = words(
    "equation align aligned alignat alignedat gather gathered multline multlined split eqnarray"
    " flalign displaymath math subequations IEEEeqnarray IEEEeqnarraybox lgathered rgathered"
    " autobreak"
)
GRID_ENVIRONMENTS = synonyms(
    {
        "matrix": "matrix bmatrix pmatrix Bmatrix smallmatrix bsmallmatrix psmallmatrix array",
        "vmatrix": "vmatrix",
        "cases": "cases dcases",
    }
)

COMPARISONS = words(r"= \ne < \le > \ge \succ \succeq \prec \preceq \approx \propto")
RELATIONS = COMPARISONS | words(r"\sim \perp \in :=")
CONNECTIVES = words(r"\land \lor \implies \impliedby \iff")
INFIXES = RELATIONS | CONNECTIVES | words(r"+ - / * \cdot \times \odot \oslash \otimes")
JOINTS = RELATIONS | CONNECTIVES
# These part a formula as relations do, though no claim can use them.
OTHER_RELATIONS = commands(
    "to mapsto leftarrow gets longleftarrow subset subseteq supset supseteq notin ni ll gg asymp"
    " lesssim gtrsim doteq cong approxeq eqqcolon rightsquigarrow xrightarrow equalsinlaw"
)
OTHER_SIGNS = commands(
    "pm mp cup cap setminus backslash oplus ominus bmod pmod mod neg lnot not exists forall"
    " vdots ddots emptyset varnothing over choose atop triangle"
)
BARS = words(r"| \| \mid \lvert \rvert \lVert \rVert")
BIG_OPERATORS = commands("sum prod int bigcup bigcap bigotimes bigoplus coprod")
TRANSPOSES = words(r"T \top \mathrm{T} \mathrm{t} \mathbf{T}")  # a plain T may also be a power
# A formula with one of these was written for arrays, although it may fit scalars too.
MATRIX_NOTATION = TRANSPOSES | words(r"' \| \lVert \langle \otimes \dagger I \mathbf{I} \mathbf{1}")
MATRIX_NOTATION |= {
    rf"\mathrm{{{word}}}"
    for word in words("tr Tr trace det Det logdet rank diag Diag vec softmax logsumexp")
}
INCREMENTS = (r"\Delta", r"\delta")  # these may be the first half of a name
_ALSO_NAMES = words("rank trace sign logit logdet max min sup inf arg lim Pr Var var Cov cov Corr")
_ALSO_NAMES |= words("KL const sec Det Diag diag Tr")
# A sign after one of these starts its argument.
FUNCTION_TOKENS = frozenset(rf"\mathrm{{{word}}}" for word in OPERATOR_WORDS - _ALSO_NAMES)
NUMBER_SETS = synonyms(
    {
        "R": r"\mathbb{R} \mathbf{R} \mathrm{R} \mathcal{R} R \Re",
        "N": r"\mathbb{N} \mathbf{N} N",
        "Z": r"\mathbb{Z} \mathbf{Z} Z",
        "S": r"\mathbb{S} \mathbf{S} \mathcal{S} S",
    }
)

UNICODE = synonyms(
    {
        "-": "− – ‐ ‑",
        r"\cdot": "· ⋅ ∙ •",
        r"\times": "×",
        "/": "÷ ∕ ⁄",
        "*": "∗ ⋆",
        "'": "′ ’",
        "' '": "″",
        r"\le": "≤ ⩽",
        r"\ge": "≥ ⩾",
        r"\ne": "≠",
        r"\approx": "≈ ≃",
        "=": "≡",
        ":=": "≔ ≜ ≝",
        r"\propto": "∝",
        r"\sim": "∼",
        r"\succ": "≻",
        r"\succeq": "⪰ ≽",
        r"\prec": "≺",
        r"\preceq": "⪯ ≼",
        r"\in": "∈ ∊",
        r"\to": "→ ⟶",
        r"\implies": "⇒ ⟹",
        r"\iff": "⇔ ⟺",
        r"\land": "∧",
        r"\lor": "∨",
        r"\forall": "∀",
        r"\perp": "⊥ ⟂ ⫫",
        r"\top": "⊤",
        r"\dagger": "†",
        r"\odot": "⊙ ∘",
        r"\oslash": "⊘",
        r"\otimes": "⊗",
        r"\|": "‖ ∥",
        "|": "∣",
        r"\langle": "⟨",
        r"\rangle": "⟩",
        r"\lfloor": "⌊",
        r"\rfloor": "⌋",
        r"\lceil": "⌈",
        r"\rceil": "⌉",
        r"\sum": "∑",
        r"\prod": "∏",
        r"\int": "∫",
        r"\partial": "∂",
        r"\nabla": "∇",
        r"\sqrt": "√",
        r"\infty": "∞",
        r"\pm": "±",
        r"\dots": "… ⋯",
        r"\ell": "ℓ",
        r"\mu": "µ",
        r"\lambda": "λ",
        r"\Lambda": "Λ",
        r"\Delta": "∆",
        r"\epsilon": "ϵ",
        r"\phi": "ϕ",
    }
)
COMBINING_ACCENTS = synonyms(
    {
        r"\hat": "\u0302",
        r"\tilde": "\u0303",
        r"\bar": "\u0304 \u0305",
        r"\dot": "\u0307",
        r"\ddot": "\u0308",
        r"\vec": "\u20d7",
    }
)
