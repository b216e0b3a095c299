"""Does the error stop growing after each change of source?

The oracle is told the changes: it is a fresh `Universal`, on that source's own alphabet, for each
segment.
"""

import numpy as np
from common import PLOTS, arguments

import upred
from upred import sources
from upred.evaluation.errors import step_errors
from upred.plotting import style

LENGTH, RUNS = 1000, 4
PARTS = {
    "Thue-Morse": sources.get("thue_morse"),
    "a Markov chain": sources.get("markov"),
    "Fibonacci, 1% noise": sources.Noisy(sources.get("fibonacci"), 0.01),
    "aⁿbⁿ": sources.get("anbn"),
    "Thue-Morse again": sources.get("thue_morse"),
}

arguments(__doc__).parse_args()
source = sources.Switching(list(PARTS.values()), at=LENGTH)
models = {
    "Universal": upred.Universal(source.alphabet),
    "CTW": upred.CTW(source.alphabet),
    "oracle, told the changes": sources.Switching(
        [upred.Universal(part.alphabet) for part in PARTS.values()], at=LENGTH
    ),
}
samples = [source.sample(LENGTH * len(PARTS), seed) for seed in range(RUNS)]
figure, axes = style.new_figure("Does the error stop growing after each change?", panel=(9, 4))
ax, rows = axes[0, 0], []
for (name, model), colour in zip(models.items(), style.colours(models).values(), strict=True):
    runs = (
        step_errors(source.copy().feed_predictions(x), model.copy().feed_predictions(x), 4)[0]
        for x in samples
    )
    total = np.mean(list(runs), axis=0).cumsum()
    ax.plot(np.arange(1, len(total) + 1), total, color=colour, label=name)
    rows += [(name, n, style.rounded(float(total[n - 1]))) for n in range(20, len(total) + 1, 20)]
for number, name in enumerate(PARTS):
    ax.axvline(number * LENGTH, color=style.GREY, linewidth=0.7, linestyle=":")
    ax.text((number + 0.5) * LENGTH, 1.01, name, ha="center", transform=ax.get_xaxis_transform())
ax.set(xlabel="symbols", ylabel=f"total squared error, mean of {RUNS} runs", xlim=0, ylim=0)
ax.legend(loc="upper left", fontsize="small", edgecolor="none", framealpha=1)
style.save(figure, PLOTS / "changes.png", ["model", "n", "squared_error"], rows)
