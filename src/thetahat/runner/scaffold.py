"""What `thetahat new` writes."""

import re
from keyword import iskeyword
from pathlib import Path

from thetahat.errors import InputError
from thetahat.runner.defaults import FOLDER, default_folder

_CHAPTER = "chapter7"
_EXERCISE = """\
from sympy import Symbol

from thetahat import MLE, Derivation, E, Poisson, Sample, Var, derivation, equals

n = Symbol("n", integer=True, positive=True)
lam = Symbol("lambda", positive=True)


@derivation("{title}")
def {function}(d: Derivation) -> None:
    X = Sample("X", Poisson(lam), n)
    d.ask(r"Find the maximum likelihood estimator of $\\lambda$, with its mean and variance.")

    # Each link is checked against the line before it. Change a right side to see it fail.
    d.show(MLE(lam, X), equals(X.mean()))
    d.show(
        E(X.mean()),
        equals(E(X[1]), "the draws have one law"),
        equals(lam),
    )

    # Or let the engine write the chain.
    d.derive(Var(X.mean()))
"""


def new_exercise(name: str) -> list[Path]:
    stem = name.strip().removeprefix(f"{FOLDER}/").removesuffix(".py")
    if not re.fullmatch(r"[^\W_][\w .-]{0,99}", stem):
        raise InputError(
            f"{name!r} cannot name an exercise: use letters, digits, - and _, as in poisson_mean"
        )
    title = " ".join(re.sub(r"_|(?<!\d)-|-(?!\d)", " ", stem).split())
    stem = re.sub(r"[\W_]+", "_", stem).strip("_")
    text = _EXERCISE.format(title=title[0].upper() + title[1:], function=_function_name(stem))
    return _create({Path(default_folder(), f"{stem}.py"): text.encode()})


def new_chapter() -> list[Path]:
    package = Path(__file__).parent.parent
    # A wheel carries the chapter in the package. An editable install finds it in the checkout.
    for source in (package / _CHAPTER, package.parent.parent / FOLDER / _CHAPTER):
        if files := sorted(source.glob("*.py")):
            target = Path(default_folder(), _CHAPTER)
            return _create({target / file.name: file.read_bytes() for file in files})
    raise InputError("this installation lacks the chapter; install thetahat again")


def _function_name(stem: str) -> str:
    name = re.sub(r"[^a-z0-9_]", "", stem.lower()).strip("_")
    is_free = name.isidentifier() and not iskeyword(name) and name not in ("n", "lam", "derivation", "equals")
    return name if is_free else f"exercise_{name}".rstrip("_")


def _create(contents: dict[Path, bytes]) -> list[Path]:
    for path in contents:
        if path.exists():
            raise InputError(f"{path} already exists, so nothing was written")
    for path, content in contents.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("xb") as file:
            file.write(content)
    return list(contents)
