"""What a name stands for: a definition, a draw, a statistic, an entry or a plain symbol."""

import re

from sympy import E as EULER
from sympy import Expr, Integer, S, Sum, pi

from thetahat.reading.formulas.cursor import split
from thetahat.reading.formulas.grammar import parse
from thetahat.reading.formulas.nodes import INDEX_LETTERS, NOTHING, Node, make, name, squared
from thetahat.reading.formulas.spelling import shown_name
from thetahat.reading.meaning.builder import Builder, negative, over, plus, power, root_of
from thetahat.reading.meaning.samples import arbitrary, draw_of, sample_of
from thetahat.reading.meaning.scope import FAVOURED, SIZE, Definition, Model
from thetahat.reading.source.tokens import Unreadable

_USUALLY_RANDOM = {"x", "y", "z", "e", "u", "\\epsilon", "\\xi", "\\eta"}


def defined_square(builder: Builder, node: Node) -> Expr | None:
    """The value of `node` squared, if it is the square that has a meaning, as with `S^2`."""
    square = squared(node)
    if square in builder.bound:
        return builder.bound[square]
    if node in builder.bound:
        return None
    if (value := builder.from_fact(square)) is not None:
        return value
    if node in builder.setting.facts:
        return None
    if (value := _defined(builder, square)) is not None:
        return value
    return _sample_variance(builder, node)


def _defined(builder: Builder, key: Node) -> Expr | None:
    definitions, root = builder.scope.definitions, key.root or key
    # An estimator may be written with its sample size or without.
    twin = root._replace(sub={(): ("n",), ("n",): ()}.get(root.sub, root.sub))
    definition = definitions.get(key)
    if definition is None and (root.accent or root.text.isupper()) and not builder.scope.model_of(root):
        definition = (
            None
            if builder.scope.definition_of(root)
            else definitions.get(twin if key == root else squared(twin))
        )
    return (
        None if definition is None or definition in builder.expanding else expanded(builder, definition, root)
    )


def expanded(builder: Builder, definition: Definition, node: Node) -> Expr | None:
    """None if the definition has no reading, so that the name stays as it is."""
    label, directive = shown_name(node.label), f"let {node.label} = ..."
    if not definition.values:
        builder.doubt(f"the definition of {label} was not read", directive)
        return None
    builder.doubt(definition.doubt, directive)
    if definition.epoch != builder.scope.epoch and not definition.values[0].has("statistic"):
        builder.doubt(f"{label} was defined for an earlier model", directive)
    try:
        return builder.expand(definition, definition.values)
    except Unreadable:
        if builder.count > 10_000:
            raise
        builder.doubt(f"the definition of {label} was not read", directive)
        return None


@Builder.handles("name")
def _name(builder: Builder, node: Node) -> Expr:
    scope = builder.scope
    builder.seen.add(node.label)
    if node.text.startswith("@vector"):
        raise Unreadable("matrices and vectors are not read")
    if (square := defined_square(builder, node)) is not None:
        return root_of(square)
    for meaning in (_defined, _entry_by_definition, _drawn, _barred, _sum_of_products):
        if (value := meaning(builder, node)) is not None:
            return value
    if node.label in scope.functions and scope.functions[node.label] not in builder.expanding:
        return builder.number(Node("call", "", (node,)))
    if node.label in ("e", "\\pi") and (node.label not in scope.parameters() or builder.setting.circle):
        return EULER if node.label == "e" else pi
    indexed = _is_entry(builder, node)
    letter = name(node.text) if indexed else node
    if builder.inside_query and _may_be_random(builder, letter):
        builder.learn(builder.learnt.random, letter.label)
    if letter.label in builder.learnt.random:
        model = arbitrary(builder, letter, many=indexed)
        return draw_of(builder, model, positions(builder, node.sub) if indexed else ())
    if indexed:
        builder.seen.add(f"{node.text}_")
        return builder.base(node.text)[positions(builder, node.sub)]
    if any(each.mentions(bound.label) for each in [node] for bound in builder.bound if bound.kind == "name"):
        raise Unreadable(f"{shown_name(node.label)} varies with its subscript")
    return builder.symbol(node)


def _may_be_random(builder: Builder, letter: Node) -> bool:
    scope = builder.scope
    if letter in scope.extents.values():
        return False
    if letter.label in scope.parameters() | scope.constants or letter.text in scope.constants:
        return False
    if letter.accent or letter.text[0] == "@" or letter.text.isupper() or scope.definition_of(letter):
        return True
    in_a_law = any(each.text == letter.text for model in scope.models.values() for each in model.parameters())
    return letter.text in _USUALLY_RANDOM and not in_a_law and (letter.text != "x" or not scope.models)


def _is_entry(builder: Builder, node: Node) -> bool:
    """Whether a subscript is a position, as in `x_i`, and not a label, as in `\\beta_0`."""
    if not node.sub:
        return False
    letters = [text for text in node.sub if not text.isdigit() and text not in "+-,"]
    if letters and all(name(text) in builder.bound or text in INDEX_LETTERS for text in letters):
        builder.learn(builder.learnt.indexed, node.text)
        return True
    known = node.text in builder.learnt.indexed or node.text in builder.scope.extents
    return known and letters in ([], ["n"]) and node.sub != ("0",)


def positions(builder: Builder, sub: tuple[str, ...]) -> tuple[Expr, ...]:
    parts = split(sub, {","})[0]
    if len(parts) == 1 and len(sub) == 2 and not "".join(sub).isdigit() and all(map(str.isalnum, sub)):
        parts = [sub[:1], sub[1:]]
    return tuple(builder.integer(parse(part, builder.choices, lambda _: "number")) for part in parts)


def _entry_by_definition(builder: Builder, node: Node) -> Expr | None:
    definition = builder.scope.indexed.get(node.text)
    if not definition or not node.sub or definition in builder.expanding:
        return None
    if any(len(text) > 1 or text in "()" for text in node.sub):
        return None
    values = positions(builder, node.sub)
    if len(values) != len(definition.indices):
        return None
    with builder.binding(dict(zip(map(name, definition.indices), values, strict=True))):
        return expanded(builder, definition, node)


def _drawn(builder: Builder, node: Node) -> Expr | None:
    scope = builder.scope
    rank = node.sub[1:-1] if node.sub[:1] == ("(",) else node.sub[:-2] if node.sub[-2:] == (":", "n") else ()
    if (rank or node.sub in (("max",), ("min",))) and (model := scope.sample_of(node.text)):
        sample = sample_of(builder, model, many=True)
        place = positions(builder, rank)[0] if rank else S.One if node.sub == ("min",) else sample.shape[0]
        return (
            sample.min() if place == 1 else sample.max() if place == sample.shape[0] else sample.order(place)
        )
    model = scope.model_of(node)
    if not model and builder.setting.observed and node.label.islower():
        model = scope.models.get((node.label.upper(), False))
    if not model or (not node.sub and model.shape and not builder.inside_query and not node.text.isupper()):
        return None
    builder.seen.add(f"{node.text}_")
    if (
        not node.sub
        and model.shape
        and any(label.startswith(f"{node.text}_") and label[-1] != "_" for label in builder.seen)
    ):
        builder.doubt(f"{node.text} alone is not defined", f"let {node.text} = ...")
    return draw_of(builder, model, positions(builder, node.sub) if node.sub and model.name != node else ())


def _barred(builder: Builder, node: Node) -> Expr | None:
    if node.accent != "\\bar":
        return None
    model = builder.scope.sample_of(node.letter)
    sub = "".join(node.sub).replace("\\cdot", "").replace("\\bullet", "").strip(".,")
    if model and len(model.shape) == 2 and sub:
        if len(sub) != 1 or node.sub[0] != sub:
            raise Unreadable("a mean over the first index is not read")
        sample, column = sample_of(builder, model), builder.dummy("j", integer=True)
        row = Sum(sample[positions(builder, (sub,))[0], column], (column, 1, sample.shape[1]))
        return over(row, sample.shape[1])
    if sub not in ("", "n", *(size.label for size in (model.shape if model else ()))):
        return None
    if model:
        return sample_of(builder, model, many=True).mean()
    indexed = node.letter in builder.scope.indexed or node.letter in builder.scope.extents
    if indexed or node.letter in builder.learnt.indexed or builder.inside_query:
        return builder.number(make("mean", name(node.letter)))
    return None


def extent_of(builder: Builder, body: Node, letter: str, place: int = 0) -> Node:
    """The upper limit of a sum over `body` that is written without one."""
    for each in body.names():
        if letter in each.sub and (model := builder.scope.sample_of(each.text)) and model.shape:
            return model.shape[min([t for t in each.sub if t != ","].index(letter), len(model.shape) - 1)]
    for each in body.names():
        for extents in (builder.learnt.extents, builder.scope.extents):
            if letter in each.sub and each.text in extents:
                return extents[each.text]
    for each in body.names():
        definition = builder.scope.indexed.get(each.text)
        if letter in each.sub and definition and definition.values and place < 3:
            return extent_of(builder, definition.values[0], definition.indices[0], place + 1)
    return SIZE


@Builder.handles("mean")
def _mean(builder: Builder, node: Node) -> Expr:
    def indexed(part: Node) -> Node:
        if part.kind == "name" and not part.sub and part.text.isalpha():
            return name(part.text, "ι")
        return part._replace(args=tuple(map(indexed, part.args)))

    if not node.args[0].has("name"):
        raise Unreadable("a bar stands over no name")
    body = indexed(node.args[0]) if node.args[0].args else name(node.args[0].text, "ι")
    total = Node("sum", "", (body, NOTHING, NOTHING), ("ι",))
    return builder.number(make("div", total, extent_of(builder, body, "ι")))


def main_model(builder: Builder, letter: str = "") -> Model | None:
    """The sample that a statistic without a subject refers to."""
    if letter:
        return builder.scope.sample_of(letter) or builder.scope.sample_of(letter.lower())
    models = list(builder.scope.models.values())
    samples = [model for model in models if model.shape] or models
    return samples[0] if len(samples) == 1 else None


def _sample_variance(builder: Builder, node: Node) -> Expr | None:
    scope = builder.scope
    if (
        node.text not in ("S", "s")
        or node in scope.definitions
        or (node in scope.facts and scope.facts[node].values[0].kind == "statistic")
        or node.label in scope.parameters()
        or node.label in scope.used & {"s"}
        or any(node in prior.names() for prior in scope.priors.values())
        or (
            "sample variance" not in scope.topics
            and any(node.label in each.labels for each in scope.hypotheses)
        )
        or node in (*scope.extents.values(), *builder.learnt.limits)
    ):
        return None
    letter = "".join(node.sub)
    model = main_model(builder, "" if letter in ("", "n", "n-1") else letter)
    if not model or not model.shape or model.name.text == "\\epsilon":
        return None
    if "sample variance" not in scope.topics and node.label not in ("S", "S_X", "S_Y"):
        builder.doubt(f"{node.label}^2 is taken as the sample variance", f"let {node.label}^2 = ...")
    return builder.number(Node("statistic", "variance", (model.name,), (node.label,)))


def _sum_of_products(builder: Builder, node: Node) -> Expr | None:
    """`S_{xy}`, as in regression."""
    if node.text != "S" or not re.fullmatch("[xy]{2}|[XY]{2}", "".join(node.sub).replace("xY", "xy")):
        return None
    builder.doubt(f"{node.label} is taken as the usual sum of products", f"let {node.label} = ...")
    letters = [t.upper() if t.upper() in builder.scope.indexed else t for t in node.sub]
    factors = (make("add", name(t, "ι"), make("neg", name(f"\\bar {t}"))) for t in letters)
    return builder.number(Node("sum", "", (make("mul", *factors), NOTHING, NOTHING), ("ι",)))


@Builder.handles("statistic")
def _statistic(builder: Builder, node: Node) -> Expr:
    """A statistic that the prose names, such as "the sample median"."""
    model = main_model(builder, node.args[0].text if node.args else "")
    if not model:
        raise Unreadable("it is not clear which sample is meant")
    if node.text == "proportion" and model.spec.family.name == "Binomial" and not model.shape:
        return over(draw_of(builder, model), builder.number(model.spec.options[0]["trials"]))
    if not model.shape and node.text != "mean":
        raise Unreadable("it is not clear which sample is meant")
    sample = sample_of(builder, model, many=True)
    if node.text == "range":
        return plus(sample.max(), negative(sample.min()))
    if node.text == "plug-in variance":
        return sample.var(ddof=S.Zero)
    if node.text in ("variance", "sd", "unbiased variance"):
        divisor_n = node.text != "unbiased variance" and builder.conventions.pick(
            (model, "divisor", FAVOURED, *node.sub)
        )
        variance = sample.var(ddof=Integer(0 if divisor_n else 1))
        return power(variance, S.Half) if node.text == "sd" else variance
    return getattr(sample, "mean" if node.text == "proportion" else node.text)()
