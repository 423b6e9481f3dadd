"""Models, definitions and equations, as the words around the formulas give them."""

import pytest

SAMPLE = r"$X_1,\dots,X_n$"

MODELS = [
    (f"Let {SAMPLE} be independent and exponential with mean $\\theta$.", r"\theta^2/n"),
    (f"The times {SAMPLE} follow an exponential distribution with rate $r>0$.", r"1/(nr^2)"),
    (f"{SAMPLE} is a random sample from a Poisson($\\lambda$) population.", r"\lambda/n"),
    (f"Suppose {SAMPLE} are uniformly distributed between $0$ and $b$.", r"b^2/(12n)"),
    (f"Take {SAMPLE} iid gamma with shape $a$ and scale $s$.", r"as^2/n"),
    (f"Let {SAMPLE} be iid with mean $\\mu$ and standard deviation $\\tau$.", r"\tau^2/n"),
    (f"Let {SAMPLE} be iid with density $f(x) = 2x/t^2$ for $0<x<t$.", r"t^2/(18n)"),
    (r"Consider a sample of size $m$ from a normal law with mean $\mu$ and variance $v$.", r"v/m"),
    (r"Let $X_i \overset{iid}{\sim} \text{Bern}(p)$, $i = 1,\dots,k$.", r"p(1-p)/k"),
]


@pytest.mark.parametrize(("model", "variance"), MODELS)
def test_model(verdicts, model, variance):
    assert verdicts(f"{model} Then $Var(\\bar X) = {variance}$.") == "proved"
    assert verdicts(f"{model} Then $Var(\\bar X) = 2 \\cdot {variance}$.") == "refuted"


POISSON = f"Let {SAMPLE} be iid Poisson with mean $\\lambda$. "


@pytest.mark.parametrize(
    "text",
    [
        r"For $c\bar X$ to be unbiased we would need $E[c\bar X] = \lambda$.",
        r"Matching moments, $E[X_1^2] = \frac1n\sum X_i^2$.",
        r"The slope is $\sum X_i/\lambda - n = 0$ at the top.",
        r"It is tempting to write $E[\bar X^2] = \lambda^2$.",
        r"One might write $E[\bar X^2] = \lambda^2$. This is wrong.",
        r"Is $Var(\bar X) = \lambda$?",
        r"With 25 counts, $Var(\bar X) = \lambda/25$.",
        r"The two agree, $Var(\bar X) = Var(X_1)$, only when there is one count.",
        r"For large $n$, $\bar X \sim N(\lambda, \lambda/n)$.",
        r"To first order, $E[e^{\bar X}] = e^\lambda$.",
        r"Overdispersed counts have $Var(X_1) = 2\lambda$.",
        r"The covariates are centred, so $\sum (z_i-\bar z)^2 = \sum z_i^2$.",
        r"Put $Y = X_1$. Next, $Y = 2X_1$ is larger.",
        "\n\n## Problem 2\n\nNow $E[X_1] = \\lambda/2$.",
        r"Then $\frac{2\lambda}{n+1} + \frac{\lambda^2}{n} = \frac{\lambda}{n}$. So $\lambda = (1-n)/(n+1)$.",
        r"The share is $3/8 = 37.5$ percent.",
        r"Also $\log 1000 = 3$, and the odds are $3:1 = 6:2$.",
        r"The mean of a Bernoulli variable is $E(X) = \lambda/n$.",
    ],
)
def test_no_false_alarm(verdicts, text):
    assert "refuted" not in verdicts(POISSON + text)


@pytest.mark.parametrize(
    "text",
    [
        r"For any random variables $X$ and $Y$, $Var(X+Y) = Var(X) + Var(Y)$.",
        r"For any random variables $X$ and $Y$, $Var(X+Y) = Var(X) + Var(Y) - 2Cov(X,Y)$.",
        r"We have $E[y^2] = E[y]^2$.",
        POISSON + r"Here $\bar X = 2$. So $E[\bar X^2] = 4$.",
        POISSON + r"Set $\bar X = \lambda$. Then $E[\bar X^2] = \lambda^2$.",
        r"Let $X \sim \mathrm{Wald}(a, b)$. Then $E[X] = a/b$. Again, $E[X] = a/b$.",
        r"Let $X \sim \mathrm{Exp}(\lambda)$. Then $E[X] = \lambda$.",
        POISSON + r"Then $\sqrt n(\bar X - \lambda)/(2\sqrt\lambda) \xrightarrow{d} N(0, 1/2)$.",
        r"Solve $x^2 = -1 \iff x^2 = -2$.",
        r"Let $y$ depend on $x$. Then $\frac{dy}{dx} = 0$.",
    ],
)
def test_what_is_not_shown_is_not_proved(verdicts, text):
    assert not {"proved", "conditional"} & set(verdicts(text).split())


def test_dependence_is_allowed_for(verdicts):
    text = r"Let $X$ and $Y$ be random variables. Then $Var(X-Y) = Var(X) + Var(Y) - 2Cov(X,Y)$."
    assert verdicts(text) == "conditional"


def test_the_document_settles_rate_or_scale(verdicts):
    text = r"Let $X \sim Gamma(a, b)$. Then $E[X] = ab$ and $E[X^2] = a(a+1)b^2$. Also $Var(X) = a/b^2$."
    assert verdicts(text) == "proved proved refuted"
    assert (
        verdicts(r"Let $X \sim Gamma(a, b)$. Then $E[X] = ab$. Also $Var(X) = a/b^2$.")
        == "undecided undecided"
    )


def test_one_slip_earns_one_complaint(read):
    links = read(POISSON + r"First, $Var(X_1) = 2\lambda$. Hence $Var(\bar X) = Var(X_1)/n = 2\lambda/n$.")
    assert [link.verdict for link in links[-3:]] == ["refuted", "proved", "undecided"]
    assert "follows from line 1" in links[-1].reason


@pytest.mark.parametrize(("root", "expected"), [(r"\bar X", "proved"), (r"2\bar X", "refuted")])
def test_solving(verdicts, root, expected):
    text = POISSON + rf"Solve $\sum X_i - n\lambda = 0 \iff \hat\lambda = {root}$."
    assert verdicts(text) == expected


def test_named_estimator_is_a_claim(verdicts):
    assert verdicts(POISSON + r"The MLE is $\hat\lambda = \bar X$.") == "proved"
    assert verdicts(POISSON + r"The MLE is $\hat\lambda = \bar X/n$.") == "refuted"
    assert verdicts(POISSON + r"Another estimator is $\hat\lambda = \bar X/n$.") == ""


def test_hypothesis_and_its_scope(read):
    model = f"Let {SAMPLE} be iid exponential with rate $r$, and $T = \\sum X_i$. "
    links = read(model + r"For $n \ge 2$, $E[1/T] = r/(n-1)$. Again, $E[1/T] = r/(n-1)$.")
    assert [(link.verdict, link.conditions) for link in links[-2:]] == [
        ("proved", ()),
        ("conditional", ("n >= 2",)),
    ]


def test_definition_after_its_use(verdicts):
    assert verdicts(POISSON + r"Then $E[T] = n\lambda$, where $T = \sum_i X_i$.") == "proved"


def test_directives(verdicts):
    text = (
        "% thetahat: model X_1,\\dots,X_n \\sim N(\\mu,1)\n% thetahat: let T = 2\\bar X\n$E[T] = 2\\mu$.\n\n"
    )
    assert verdicts(text, "a.tex") == "proved"
    assert verdicts("$(a+b)^2 = a^2+b^2$") == ""
    assert verdicts("<!-- thetahat: claim -->\n$(a+b)^2 = a^2+b^2$") == "refuted"
    assert verdicts("$1+1 = 3$ % thetahat: skip\n\n$1+1 = 4$", "a.tex") == "refuted"
    assert verdicts("% thetahat: off\n$1 = 3$, $1 = 4$\n% thetahat: on\n$2 = 1+1$", "a.tex") == "proved"
    assert verdicts("<!-- thetahat: assume a < 0 -->\n<!-- thetahat: claim -->\n$|a| = -a$") == "proved"


def test_a_withheld_alarm_names_its_directive(read):
    link = read(POISSON + r"To first order, $E[\bar X^2] = \lambda^2$.", "a.tex")[-1]
    assert (link.verdict, link.directive) == ("undecided", "% thetahat: claim")
