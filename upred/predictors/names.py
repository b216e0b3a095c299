"""Models by name: `ctw`, `ctw:depth=8`, a saved model's file, `hf:NAME` or `module:factory`.

The classes load on first use, so that `upred --help` can list the names without numba.
"""

import ast
import inspect
import os
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import upred
from upred.files import PathLike
from upred.predictors.factories import imported

type ModelLike = upred.Model | Callable[[upred.Alphabet], upred.Model] | PathLike
"""A model, a class, a function of the alphabet, a name, or a saved model's file."""

MODELS: dict[str, tuple[str, dict[str, Any]]] = {
    "universal": ("Universal", {}),
    "programs": ("Programs", {}),
    "ctw": ("CTW", {}),
    "kt": ("KT", {}),
    "contextmixer": ("ContextMixer", {}),
    "backoff": ("Backoff", {}),
    "search": ("Search", {}),
    "automata": ("Automata", {}),
    "integers": ("Integers", {}),
    "solomonoff": ("Solomonoff", {}),
    **{
        backend: ("Compressor", {"backend": backend})
        for backend in ("zstd", "lz4", "brotli", "zlib", "bz2", "lzma", "ppmd")
    },
}
"""Each name's class in `upred`, and the arguments that the name stands for."""


def make_model(model: ModelLike | None, alphabet: upred.Alphabet) -> upred.Model:
    """A new model on this alphabet, `Universal` by default. Given a model, it returns a copy."""
    if isinstance(model, upred.Model):
        return model.copy()
    if callable(model):
        return build(getattr(model, "__name__", repr(model)), model, alphabet)
    if saved := saved_file(model):
        return build(str(model), upred.load, saved[0], **saved[1])
    if not isinstance(model, str | None):
        raise ValueError(f"the model must be a upred.Model, a class or a name, not {model!r}")
    spec = "universal" if model is None else model
    name, settings = split_name(spec)
    parameters = {key: literal(text) for key, text in settings.items()}
    if name.startswith("hf:"):
        from upred.predictors.pretrained import Pretrained, network

        return build(spec, Pretrained, alphabet, network.network_named(name[3:]), **parameters)
    if ":" in name:
        return build(spec, imported(name), alphabet, **parameters)
    if name.lower() not in MODELS:
        raise ValueError(
            f"unknown model {name!r}: choose from {', '.join(MODELS)}, or give a saved model's file"
        )
    class_name, fixed = MODELS[name.lower()]
    return build(spec, getattr(upred, class_name), alphabet, **fixed | parameters)


def saved_file(model: ModelLike | None) -> tuple[str, dict[str, Any]] | None:
    """The file that a model's name stands for, if any, and the arguments for `load`."""
    if isinstance(model, os.PathLike):
        return os.fspath(model), {}
    if not isinstance(model, str):
        return None
    name, settings = (model, {}) if os.path.isfile(model) else split_name(model)  # noqa: PTH113
    if name.lower() in MODELS or not os.path.isfile(name):  # noqa: PTH113, which never raises
        return None
    return name, {key: literal(text) for key, text in settings.items()}


def labelled(models: Mapping[str, ModelLike] | Iterable[str]) -> Mapping[str, ModelLike]:
    """The models by label. A name is its own label."""
    if isinstance(models, Mapping):
        return models
    names = list(models) if isinstance(models, Iterable) and type(models) is not str else [models]
    if not all(isinstance(name, str) for name in names):
        raise ValueError(f"models must map labels to models, as {{'CTW': upred.CTW}}: {models!r}")
    return {name: name for name in names}


def split_name(spec: str) -> tuple[str, dict[str, str]]:
    """The name and the settings of `name:key=value,key=value`."""
    name, *settings = re.split(r"[:,] *(?=\w+=)", spec)
    texts = {key: text for key, _, text in (each.partition("=") for each in settings)}
    if len(texts) < len(settings):
        raise ValueError(f"{spec} gives a parameter twice")
    return name, texts


def literal(text: str) -> Any:
    """A Python literal, true or false, or else the text itself."""
    try:
        return ast.literal_eval(text)
    except ValueError, SyntaxError, TypeError:
        return {"true": True, "false": False}.get(text, text)


def build(
    spec: str, factory: Callable[..., object], /, *given: object, **named: Any
) -> upred.Model:
    """Call the factory, after checking its arguments, and check that it returns a model."""
    signature = inspect.signature(factory)
    if getattr(factory, "names_unseen", False):  # it has an alphabet of its own
        given = ()
    try:
        signature.bind(*given, **named)
    except TypeError as error:
        takes = ", ".join(signature.parameters) or "no arguments"
        raise ValueError(f"{spec}: {error}; it takes {takes}") from None
    model = factory(*given, **named)
    if not isinstance(model, upred.Model):
        raise ValueError(f"{spec} returned {model!r}, which is not a upred.Model")
    return model
