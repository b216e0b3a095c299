"""Sources named on the command line: `bernoulli:p=0.2`, `module:factory` or a grammar file."""

import os
import re

import upred
from upred.predictors.factories import imported
from upred.predictors.names import build, literal, split_name

_SEQUENCES = "pattern", "code", "separator"  # of a named source: `0b1` and `()` are text there


def make_source(spec: str) -> upred.Model:
    """The source that `spec` names, or the grammar in the file that it names."""
    if spec not in upred.sources.names() and os.path.isfile(spec):  # noqa: PTH113, never raises
        return upred.Grammar.from_file(spec)
    name, settings = split_name(spec)
    parameters = {key: literal(text) for key, text in settings.items()}
    if ":" in name:
        return build(spec, imported(name), **parameters)
    for key in settings.keys() & _SEQUENCES:
        if not re.search(r"""['"]|\w,""", settings[key]):  # neither quoted nor a list
            parameters[key] = settings[key]
    try:
        return upred.sources.get(name, **parameters)
    except TypeError as error:
        raise ValueError(f"{spec}: {error}") from None
