"""What LaTeX and its common packages define, written in the LaTeX that the reader knows."""

from __future__ import annotations

from derive.read.tokens.vocabulary import GREEK, commands

# LaTeX always has these, so a test for them holds and a journal's style does not replace them.
STANDARD = GREEK | commands(
    r"\ [ ] ( ) , ; : ! | { } relax empty @empty par begin end item label ref eqref cite tag notag"
    " nonumber intertext section subsection equation endequation align endalign eqnarray"
    " endeqnarray array endarray matrix endmatrix cases endcases split endsplit frac dfrac tfrac"
    " binom sqrt sum prod int lim max min sup inf log ln exp sin cos tan det Pr left right big"
    " Big bigg Bigg text mbox mathrm mathbf mathit mathsf mathcal mathbb boldsymbol bm rm bf it"
    " cal operatorname hat bar tilde dot vec overline underline underbrace overbrace overset"
    " underset stackrel le leq ge geq ne neq in to sim cdot times dots ldots cdots infty partial"
    " nabla top quad qquad hspace vspace phantom color textcolor"
)

# In force everywhere, unless the author defines the name.
BASICS = r"""
\DeclarePairedDelimiter\norm\lVert\rVert \DeclarePairedDelimiter\abs\lvert\rvert
\def\@power#1{\IfValueT{#1}{^{#1}}}
\def\@derivative#1#2#3#4{\frac{#1\@power{#2} #3}{#1 #4\@power{#2}}}
\NewDocumentCommand\dv{s o m m}{\@derivative\dd{#2}{#3}{#4}}
\NewDocumentCommand\pdv{s o m m g}{\IfValueTF{#5}
  {\frac{\partial^2 #3}{\partial #4 \partial #5}}{\@derivative\partial{#2}{#3}{#4}}}
\newcommand\xlongequal[2][]{\overset{#2}{=}} \def\iint{\int\int} \def\iiint{\int\int\int}
\def\operatornamewithlimits{\operatorname*} \def\mathchoice#1#2#3#4{#1}
\def\mathsmaller#1{{#1}} \def\mathlarger#1{{#1}} \def\cramped#1{{#1}} \def\mathinner#1{#1}
\def\mathllap#1{#1} \def\mathrlap#1{#1} \def\shoveleft#1{#1} \def\shoveright#1{#1}
\def\splitfrac#1#2{#1 #2} \def\splitdfrac#1#2{#1 #2} \def\Aboxed#1{#1\nonumber}
\def\vcentcolon{:} \def\delimsize{\middle} \def\hm{\bm} \def\mathcolor{\textcolor}
\def\adjustlimits{} \newcommand\smashoperator[2][]{#2} \def\crampedclap#1{#1} \def\mathmbox#1{#1}
\NewDocumentCommand\mathmakebox{o o m}{#3}
\NewDocumentCommand\ArrowBetweenLines{s O{\Updownarrow}}
  {\ifstrequal{#2}{\Updownarrow}{\iff}{\ifstrequal{#2}{\Downarrow}{\implies}{#2}}\nonumber}
\def\@boxed{\ifmmode\expandafter\boxed\fi} \let\fbox\@boxed \def\adjustbox#1{\@boxed}
\NewDocumentCommand\resizebox{s m m}{\@boxed} \NewDocumentCommand\scalebox{m o}{\@boxed}
\newcommand\tcboxmath[1][]{\@boxed} \let\tcbhighmath\tcboxmath
\def\class#1{\@boxed} \let\cssId\class \let\htmlClass\class \let\htmlId\class
\def\eqalign#1{\begin{aligned}#1\end{aligned}} \def\displaylines#1{\begin{gathered}#1\end{gathered}}
\def\pmatrix#1{\begin{pmatrix}#1\end{pmatrix}}
\def\hiderel#1{#1} \NewDocumentCommand\condition{s o m}{,\quad\IfBooleanTF{#1}{#3}{\text{#3}}}
\def\IEEEeqnarraymulticol#1#2#3{#3\nonumber}
\def\@firstofone#1{#1} \def\@firstoftwo#1#2{#1} \def\@secondoftwo#1#2{#2} \def\@gobble#1{}
\def\empty{} \def\@empty{} \def\makeatletter{} \def\makeatother{} \def\long{} \def\protected{}
\def\ignorespaces{} \def\ignorespacesafterend{} \def\unskip{}
\def\@namedef#1{\expandafter\def\csname#1\endcsname} \def\@nameuse#1{\csname#1\endcsname}
\let\csdef\@namedef \let\csuse\@nameuse \def\csgdef#1{\expandafter\gdef\csname#1\endcsname}
\def\undef#1{\let#1\undefined}
\def\cslet#1{\expandafter\let\csname#1\endcsname} \def\csundef#1{\cslet{#1}\undefined}
\def\letcs#1#2{\expandafter\let\expandafter#1\csname#2\endcsname}
\def\bmdefine#1#2{\def#1{\bm{#2}}} \newcommand\DeclareBoldMathCommand[1][]{\bmdefine}
\def\DeclareMathAlphabet#1#2#3#4#5{\@alphabet#1{#3}{#4}}
\def\@alphabet#1#2#3{\ifstrequal{#3}{bx}{\let#1\mathbf}{\ifstrequal{#2}{pzc}{\let#1\mathcal}{}}}
\def\newbool#1{\expandafter\newif\csname if#1\endcsname}
\def\providebool#1{\@ifundefined{if#1}{\newbool{#1}}{}}
\def\setbool#1#2{\expandafter\let\csname if#1\expandafter\endcsname\csname if#2\endcsname}
\def\booltrue#1{\setbool{#1}{true}} \def\boolfalse#1{\setbool{#1}{false}}
\let\newboolean\newbool \let\provideboolean\providebool \let\setboolean\setbool
\def\newtoggle#1{\newbool{@toggle@#1}} \def\providetoggle#1{\providebool{@toggle@#1}}
\def\settoggle#1{\setbool{@toggle@#1}}
\def\toggletrue#1{\settoggle{#1}{true}} \def\togglefalse#1{\settoggle{#1}{false}}
\def\excludecomment#1{\newenvironment{#1}{\verbatim}{}} \let\excludeversion\excludecomment
\def\includecomment#1{\newenvironment{#1}{}{}} \let\includeversion\includecomment
\def\DefineVerbatimEnvironment#1#2#3{\excludecomment{#1}}
\NewDocumentCommand\lstnewenvironment{m o o m m}{\excludecomment{#1}}
\newenvironment{empheq}[2][]{\begin{align}}{\end{align}}
\newenvironment{numcases}[1]{\begin{equation}#1\begin{cases}}{\end{cases}\end{equation}}
\let\subnumcases\numcases \let\endsubnumcases\endnumcases
"""

_PHYSICS = r"""
\def\diffd{\mathrm{d}}
\def\@fenced#1#2#3{\NewDocumentCommand#1{l m}{\left#2##2\right#3}}
\@fenced\pqty() \@fenced\bqty[] \@fenced\Bqty\{\} \@fenced\vqty\lvert\rvert
\@fenced\abs\lvert\rvert \@fenced\norm\lVert\rVert \let\absolutevalue\abs
\NewDocumentCommand\qty{t\big t\Big t\bigg t\Bigg g}{\IfValueT{#5}{\left\{#5\right\}}}
\NewDocumentCommand\order{l m}{\mathcal{O}\left(#2\right)}
\NewDocumentCommand\comm{l m m}{\left[#2, #3\right]} \let\commutator\comm \let\quantity\qty
\NewDocumentCommand\eval{s m}{\left.#2\right|} \let\evaluated\eval
\def\pmqty#1{\begin{pmatrix}#1\end{pmatrix}} \def\bmqty#1{\begin{bmatrix}#1\end{bmatrix}}
\def\vmqty#1{\begin{vmatrix}#1\end{vmatrix}} \let\mdet\vmqty
\def\@matrix#1{\begin{matrix}#1\end{matrix}}
\def\@round{\NewDocumentCommand\@inside{r()}{\pmqty{##1}}\@inside}
\def\@square[#1]{\bmqty{#1}} \def\@upright|#1|{\vmqty{#1}}
\NewDocumentCommand\mqty{s}{\@ifnextchar({\@round}{\@ifnextchar[{\@square}
  {\@ifnextchar|{\@upright}{\@matrix}}}} \let\smqty\mqty \let\matrixquantity\mqty
\NewDocumentCommand\vb{s m}{\mathbf{#2}} \NewDocumentCommand\va{s m}{\vec{\mathbf{#2}}}
\NewDocumentCommand\vu{s m}{\hat{\mathbf{#2}}} \let\vectorbold\vb
\def\vdot{\cdot} \let\dotproduct\vdot \NewDocumentCommand\grad{g}{\nabla\IfValueT{#1}{ #1}}
\NewDocumentCommand\laplacian{g}{\nabla^2\IfValueT{#1}{ #1}} \def\cross{\times} \let\cp\cross
\let\gradient\grad \def\div{\divergence} \DeclareMathOperator\Trace{Tr}
\DeclareMathOperator\trace{tr}
\NewDocumentCommand\dd{o g}{\diffd\@power{#1}\IfValueT{#2}{ #2}} \let\differential\dd
\NewDocumentCommand\dv{s o m g}{\IfValueTF{#4}
  {\@derivative\diffd{#2}{#3}{#4}}{\@derivative\diffd{#2}{}{#3}}}
\NewDocumentCommand\pdv{s o m g g}{\IfValueTF{#5}{\frac{\partial^2 #3}{\partial #4 \partial #5}}
  {\IfValueTF{#4}{\@derivative\partial{#2}{#3}{#4}}{\@derivative\partial{#2}{}{#3}}}}
\let\derivative\dv \let\partialderivative\pdv \let\pderivative\pdv \def\var{\variation}
\def\flatfrac#1#2{#1 / #2}
\NewDocumentCommand\expval{s m}{\left\langle #2\right\rangle} \let\ev\expval
\NewDocumentCommand\ip{s m g}{\left\langle #2, \IfValueTF{#3}{#3}{#2}\right\rangle}
\let\braket\ip \let\innerproduct\ip
\def\@trigonometric#1{\NewDocumentCommand#1{o}{\IfValueTF{##1}
  {\@ifnextchar({\primitive#1^{##1}}{\primitive#1[##1]}}{\primitive#1}}}
\forcsvlist\@trigonometric{\sin,\cos,\tan,\cot,\sec,\csc,\sinh,\cosh,\tanh,\log,\ln}
\NewDocumentCommand\qq{s m}{\quad\text{#2}\quad} \let\qqtext\qq \def\qc{,\quad} \let\qcomma\qc
\def\@word#1{\expandafter\NewDocumentCommand\csname q#1\endcsname{s}{\qq{#1}}}
\forcsvlist\@word{if,then,else,otherwise,unless,given,using,assume,since,let,for,all,and,or,as,in}
"""

_COMMATH = r"""
\def\dif{\mathrm{d}} \newcommand\od[3][\NoValue]{\@derivative\dif{#1}{#2}{#3}}
\newcommand\pd[3][\NoValue]{\@derivative\partial{#1}{#2}{#3}}
\let\tod\od \let\dod\od \let\tpd\pd \let\dpd\pd
\def\@fenced#1#2#3{\newcommand#1[2][]{\left#2##2\right#3}}
\@fenced\del() \@fenced\sbr[] \@fenced\cbr\{\} \@fenced\set\{\} \@fenced\eval.|
\@fenced\abs\lvert\rvert \@fenced\norm\lVert\rVert \let\envert\abs \let\enVert\norm
"""

PACKAGES = {
    "physics": _PHYSICS,
    "commath": _COMMATH,
    "derivative": r"\NewDocumentCommand\odv{o m m}{\@derivative\dd{#1}{#2}{#3}}",
    "esdiff": r"""
        \newcommand\diff[3][\NoValue]{\@derivative\dd{#1}{#2}{#3}}
        \newcommand\diffp[3][\NoValue]{\@derivative\partial{#1}{#2}{#3}}""",
    "braket": r"\def\braket#1{\langle #1\rangle} \def\set#1{\{#1\}} \let\Set\set",
    # A copy of one of these beside a paper says nothing that the reader does not know.
    **dict.fromkeys(("amsmath", "amssymb", "bm", "mathtools", "empheq", "breqn", "cases"), ""),
    **dict.fromkeys(("ifthen", "etoolbox", "xparse", "environ", "comment", "import"), ""),
}
