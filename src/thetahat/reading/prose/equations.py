"""What later formulas add to a model: its size, and the law of the data behind an equation with noise."""

from dataclasses import replace

from thetahat.reading.formulas.nodes import ZERO, Node, make, name
from thetahat.reading.meaning.scope import Definition, Scope


def learn_sizes(scope: Scope, tree: Node) -> None:
    """A sample that was given no size has as many draws as the first sum over it has terms."""
    for node in tree.walk():
        if node.kind in ("sum", "prod") and node.args[2].kind == "name":
            for each in node.args[0].names():
                model = scope.sample_of(each.text) if each.sub == node.sub else None
                if model and len(model.shape) == 1 and not model.sized:
                    model.shape, model.sized = (node.args[2],), True


def model_the_responses(scope: Scope) -> None:
    """`Y_i = m_i + \\epsilon_i` with normal noise says that Y is normal, and so gives it a likelihood."""
    for letter, definition in list(scope.indexed.items()):
        value = definition.values[0] if len(definition.values) == 1 else ZERO
        if value.kind != "add" or value.args[-1].sub != definition.indices or len(definition.indices) != 1:
            continue
        *terms, last = value.args
        noise = scope.models.get((last.text, True)) if last.kind == "name" else None
        if not noise or noise.spec.family.name != "Normal" or noise.spec.options[0]["mean"] != ZERO:
            continue
        mean = make("add", *terms) if len(terms) > 1 else terms[0]
        if noise.name.text.isupper() or noise.indices != definition.indices or scope.holds_data(mean):
            continue
        spec = replace(noise.spec, options=tuple(each | {"mean": mean} for each in noise.spec.options))
        del scope.indexed[letter], scope.models[last.text, True]
        scope.models[letter, True] = replace(noise, name=name(letter), spec=spec)
        scope.define(last, Definition([make("add", name(letter, *definition.indices), make("neg", mean))]))
