"""The commands of LaTeX mathematics that every format can typeset, with amsmath and amssymb alone."""

import re
from functools import cache


def _commands(names: str) -> frozenset[str]:
    return frozenset("\\" + name for name in names.split())


GREEK = _commands("""
    alpha beta gamma delta epsilon varepsilon zeta eta theta vartheta iota kappa lambda mu nu xi pi
    varpi rho varrho sigma varsigma tau upsilon phi varphi chi psi omega Gamma Delta Theta Lambda Xi Pi
    Sigma Upsilon Phi Psi Omega
""")
RELATIONS = _commands("""
    le leq ge geq ne neq approx sim simeq cong equiv propto to rightarrow leftarrow leftrightarrow
    Rightarrow Leftarrow Leftrightarrow longrightarrow longleftarrow Longrightarrow Longleftarrow
    Longleftrightarrow iff implies impliedby mapsto in notin ni subset subseteq supset supseteq ll gg
    perp mid parallel leqslant geqslant lesssim gtrsim asymp doteq triangleq prec succ preceq succeq
    uparrow downarrow nearrow searrow nsim rightsquigarrow
""") | {"=", "<", ">"}
OPERATIONS = _commands("""
    cdot times pm mp div ast star circ bullet cup cap setminus wedge vee land lor oplus otimes odot bmod
""") | {"+", "-"}
LARGE = _commands("sum prod int iint iiint oint bigcup bigcap")
WORDS = _commands("""
    log ln lg exp sin cos tan cot sec csc sinh cosh tanh coth arcsin arccos arctan min max inf sup lim
    liminf limsup arg det dim gcd ker deg Pr
""")
SIGNS = _commands("""
    infty partial nabla ell hbar prime emptyset varnothing forall exists neg top bot dagger dots ldots
    cdots vdots ddots surd dotsc dotsb langle rangle lvert rvert lVert rVert vert Vert lfloor rfloor
    lceil rceil lbrace rbrace backslash square blacksquare Box therefore colon intercal Re Im checkmark
    { } | % # & _ $
""")
SPACES = {r"\,": 0.17, r"\:": 0.22, r"\;": 0.28, r"\!": -0.17, r"\ ": 0.33, r"\quad": 1.0, r"\qquad": 2.0}
SIZES = _commands(" ".join(size + side for size in ("big", "Big", "bigg", "Bigg") for side in ("", *"lrm")))
STACKS = _commands("frac dfrac tfrac binom dbinom tbinom overset underset stackrel")
TEXTS = _commands("text textrm textit textbf textsf texttt mbox")
FONTS = _commands("mathrm mathbf mathit mathsf mathtt mathcal mathbb mathfrak boldsymbol operatorname")
ONE_ARGUMENT = _commands("""
    hat widehat bar overline underline tilde widetilde vec dot ddot check breve sqrt underbrace
    overbrace boxed substack xrightarrow pmod mathop mathrel mathbin phantom hphantom
""")
SILENT = _commands("""
    left right middle limits nolimits displaystyle textstyle scriptstyle not over choose rm bf it cal
    begin end \\
""")
ENVIRONMENTS = frozenset({"cases", "matrix", "pmatrix", "bmatrix", "vmatrix", "array"})
KNOWN = GREEK | RELATIONS | OPERATIONS | LARGE | WORDS | SIGNS | SIZES | STACKS | TEXTS | FONTS
KNOWN |= ONE_ARGUMENT | SILENT | set(SPACES)

# Commands of other packages, and the nearest that needs none.
STAND_INS = {
    r"\bm": r"\boldsymbol",
    r"\mathbbm": r"\mathbf",
    r"\mathds": r"\mathbf",
    r"\mathscr": r"\mathcal",
    r"\coloneqq": ":=",
    r"\lt": "<",
    r"\gt": ">",
    r"\nonumber": "",
    r"\notag": "",
}
_TOKEN = re.compile(r"\\[a-zA-Z]+|\\.|.", re.DOTALL)


def tokens_of(latex: str) -> list[str]:
    return _TOKEN.findall(latex)


@cache
def command_for_character() -> dict[str, str]:
    """The mathematics that stands for each Greek letter or sign that a keyboard can type."""
    from latex2mathml.symbols_parser import convert_symbol

    found = {}
    for command in sorted(GREEK | RELATIONS | OPERATIONS | LARGE | SIGNS, key=lambda c: (-len(c), c)):
        code = convert_symbol(command)
        if code and int(code, 16) > 127:
            found[chr(int(code, 16))] = command
    found |= {
        greek: rf"\mathrm{{{latin}}}" for greek, latin in zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧ", "ABEZHIKMNOPTX", strict=True)
    }
    found |= {
        digit: f"_{{{value}}}" for digit, value in zip("₀₁₂₃₄₅₆₇₈₉ᵢⱼₖₙ₍₎", "0123456789ijkn()", strict=True)
    }
    found |= {digit: f"^{{{value}}}" for digit, value in zip("⁰¹²³⁴⁵⁶⁷⁸⁹ⁿ⁻", "0123456789n-", strict=True)}
    found |= {letter: rf"\mathbb{{{name}}}" for letter, name in zip("ℝℕℤℚ𝔼ℙ", "RNZQEP", strict=True)}
    return found | {"−": "-", "ο": "o", "µ": r"\mu", "ε": r"\varepsilon", "√": r"\surd", "…": r"\dots"}


# Combining marks, as in X̄ and θ̂.
ACCENTS = {"\u0302": r"\hat", "\u0304": r"\bar", "\u0305": r"\bar", "\u0303": r"\tilde", "\u0307": r"\dot"}
