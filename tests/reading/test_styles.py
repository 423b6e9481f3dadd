"""Ways of writing. Each text is proved with its true value for `@`, and refuted once with a near miss."""

import pytest

COUNTS = r"Let $X_1,\dots,X_n$ be iid Poisson with mean $\lambda$. "

STYLES = {
    "arrows that start rows": (
        COUNTS + r"$$\begin{aligned} \bar X = 2\lambda + 1 &\iff \bar X - 1 = 2\lambda \\"
        r"&\iff \lambda = @ \end{aligned}$$",
        r"(\bar X - 1)/2",
        r"(\bar X + 1)/2",
    ),
    "a question in the next paragraph": (
        COUNTS + "\n\n$$Var(2\\bar X) = @$$\n\nwait, is that too big??",
        r"4\lambda/n",
        r"2\lambda/n",
    ),
    "moments given one variable at a time": (
        r"Let $U$ and $V$ be independent, both with mean $m$; $U$ has variance $a$ and $V$ has variance $b$. "
        r"Then $E[(U+V)^2] = @$.",
        "4m^2+a+b",
        "4m^2+2a+b",
    ),
    "the maximiser of a likelihood": (
        COUNTS + r"Look at the likelihood. It is maximised by $\hat\lambda = @$.",
        r"\bar X",
        r"n\bar X",
    ),
    "information as an expectation": (
        COUNTS + r"The information in one observation is $I(\lambda) = @$.",
        r"E[X_1/\lambda^2]",
        r"E[X_1/\lambda]",
    ),
    "an inverse function": (
        r"Let $Y = 3X$. The inverse is $g^{-1}(Y) = Y/3$, with slope $\frac{d}{dy}g^{-1}(y) = @$.",
        "1/3",
        "3",
    ),
    "the generating function of a law that is not read": (
        r"Let $X$ have an ex-Gaussian law. It has $M_X(t) = e^{t^2}/(1-t)$. So $M_X'(0) = @$.",
        "1",
        "2",
    ),
    "a range that comes with a noun": (
        r"Claims pass a known floor $c > 0$. Let $X$ have density $f(x) = 3c^3/x^4$, $x > c$. Then $E[X] = @$.",
        "3c/2",
        "3c/4",
    ),
    "the law of a formula, in passing": (
        r"Let $X$ be uniform on $(0, 1)$. Now $-\log X$ is exponential, and the geometric mean $G$ is small. "
        r"Also $E[\log X] = @$.",
        "-1",
        "-2",
    ),
    "a pronoun for the sample, and its total": (
        r"Call the counts $K_1,\dots,K_n$. They are independent and Poisson with mean $m$. Write $t$ for the "
        r"total number of calls. The log-likelihood is $\ell(m) = @$.",
        r"t\log m - nm",
        r"t\log m + nm",
    ),
    "values in plain digits": (
        r"A variable $X$ takes the values -1, 0 and 1 with probabilities $a$, $1-3a$ and $2a$. Then $E[X] = @$.",
        "a",
        "3a",
    ),
    "a chain over several formulas": (
        COUNTS + "\n\n> $E[X_1^2] = Var(X_1) + \\lambda^2$\n> $= @$",
        r"\lambda(1+\lambda)",
        r"2\lambda",
    ),
    "the coefficients of a model equation": (
        r"$$Y_i = \alpha + \beta x_i + \epsilon_i, \quad \epsilon_i \overset{iid}{\sim} N(0, 1)$$"
        "\n\n## The slope\n\n"
        r"Put $\hat\beta = \sum (x_i - \bar x) Y_i / \sum (x_i - \bar x)^2$. Then $E[\hat\beta] = @$.",
        r"\beta",
        r"\alpha + \beta",
    ),
    "two subjects with a verb each": (
        r"Let $x_k = A + w_k$, $k = 1,\dots,N$, where $A$ is deterministic and the $w_k$ are iid normal "
        r"with mean 0 and variance $v$. Then $Var(\sum_{k=1}^N x_k) = @$.",
        "Nv",
        "N^2v",
    ),
    "a simplification with no cue": (
        r"This gives $$t^2\left[\frac{1}{n} - \frac{1}{n+1}\right] = @.$$",
        r"\frac{t^2}{n(n+1)}",
        r"\frac{t^2}{n+1}",
    ),
    "the variance of a normal limit": (
        r"Let $X_1, X_2, \dots$ be iid $N(0, \sigma^2)$. Then $\sqrt n \bar X/(2\sigma) \xrightarrow{d} N(0, @)$.",
        "1/4",
        "1/2",
    ),
    "two limits in a sentence": (
        COUNTS + r"Put $T = \bar X^2$. As $\bar X \xrightarrow{p} \lambda$, also $T \xrightarrow{p} @$.",
        r"\lambda^2",
        r"\lambda",
    ),
    "an ornate initial and an empty script": (
        COUNTS + r"Then $\mathbb{V}\mathrm{ar}[X_1^{}] + \mathbb{C}ov(X_1, X_1) = @$.",
        r"2\lambda",
        r"\lambda",
    ),
    "the logarithm of the density": (
        r"Let $X$ be exponential with mean $\theta$. Then $\log f(x; \theta) = @$.",
        r"-\log\theta - x/\theta",
        r"\log\theta - x/\theta",
    ),
    "a posterior variance": (
        r"Let $X \mid p \sim Bin(n, p)$, with the prior $p \sim U(0, 1)$. Then $Var(p \mid X) = @$.",
        r"\frac{(X+1)(n-X+1)}{(n+2)^2(n+3)}",
        r"\frac{(X+1)(n-X+1)}{(n+2)^3}",
    ),
    "a capital S that counts": (
        r"Let $X_1,\dots,X_n$ be iid $N(0,1)$. Over all the folds, $\sum_{k=1}^S 2k = @$.",
        "S(S+1)",
        "S(S-1)",
    ),
}


@pytest.mark.parametrize(("text", "truth", "near_miss"), STYLES.values(), ids=STYLES)
def test_style(verdicts, text, truth, near_miss):
    assert set(verdicts(text.replace("@", truth)).split()) in (
        {"proved"},
        {"conditional"},
        {"proved", "conditional"},
    )
    assert verdicts(text.replace("@", near_miss)).split().count("refuted") == 1
