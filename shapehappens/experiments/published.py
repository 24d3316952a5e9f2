"""Figures from the paper and the poster, to stand beside ours. None of them is our result."""

import pandas as pd

# The shape that the paper reports for each task about time, and the cycle of its label.
REPORTED = {
    "date": "circular",
    "date_season": "cluster",
    "date_temperature": "cluster",
    "duration": "log_linear",
    "notable": "semicircular",
    "periodic": "log_linear",
    "time_of_day": "circular",
    "time_of_day_phase": "cluster",
}
PERIODS = {
    "date": 365, "date_season": 4, "date_temperature": 2, "time_of_day": 24, "time_of_day_phase": 4,
}  # fmt: skip
NOISED = ("date", "date_season", "time_of_day_phase")  # the tasks of its Fig. 7
MAIN_MODELS = ["Llama-3.2-3B-Instruct", "Qwen2.5-3B-Instruct", "gemma-2-2b-it"]

_C, _S, _K, _L, _LS, _DC = (
    "circular", "semicircular", "cluster", "log_linear", "log_semicircular", "discrete_circular",
)  # fmt: skip

# Accuracy, best shape and its score for each task, in the order of REPORTED.
_TABLE_4 = {
    "Llama-3.2-3B-Instruct": (
        (0.809, 0.737, 0.510, 0.297, 0.493, 0.461, 0.299, 0.662),
        (_C, _K, _K, _L, _S, _L, _C, _K),
        (2.402, 6.935, 6.392, 3.042, 2.114, 3.663, 1.223, 6.949),
    ),
    "Qwen2.5-3B-Instruct": (
        (0.363, 0.265, 0.253, 0.322, 0.316, 0.320, 0.187, 0.296),
        (_C, _K, _LS, _L, _S, _L, _C, _K),
        (2.980, 8.161, 7.342, 2.768, 1.924, 3.696, 1.140, 8.556),
    ),
    "gemma-2-2b-it": (
        (0.376, 0.305, 0.362, 0.261, 0.578, 0.136, 0.069, 0.292),
        (_C, _K, _LS, _L, _S, _L, _S, _K),
        (2.798, 7.166, 7.125, 3.336, 1.958, 3.832, 1.227, 7.388),
    ),
    "Llama-3.1-8B-Instruct": (
        (0.386, 0.661, 0.494, 0.087, 0.308, 0.283, 0.115, 0.689),
        (_C, _K, _K, _L, _S, _L, _C, _K),
        (2.413, 6.502, 5.920, 2.900, 2.207, 3.783, 1.263, 6.585),
    ),
    "Llama-3.1-70B-Instruct": (
        (0.930, 0.835, 0.821, 0.618, 0.182, 0.597, 0.528, 0.729),
        (_C, _K, _LS, _L, _S, _L, _C, _K),
        (2.908, 6.026, 6.192, 3.192, 2.624, 3.851, 1.482, 6.170),
    ),
}
# The paper calls the line "euclidean" in this table.
_TABLE_7 = {
    "Llama-3.2-3B": (
        (0.387, 0.523, 0.373, 0.207, 0.013, 0.331, 0.099, 0.637),
        (_DC, _K, _L, "linear", _K, _L, _C, _K),
        (2.013, 6.716, 6.683, 1.899, 0.931, 3.487, 1.242, 6.922),
    ),
    "Qwen2.5-3B": (
        (0.209, 0.547, 0.233, 0.173, 0.080, 0.181, 0.238, 0.450),
        (_C, _K, _DC, "linear", _S, _L, _C, _K),
        (2.588, 8.274, 7.131, 1.815, 1.828, 3.265, 1.289, 8.619),
    ),
    "gemma-2-2b": (
        (0.314, 0.608, 0.331, 0.111, 0.009, 0.297, 0.185, 0.602),
        (_S, _K, _DC, "linear", _DC, _L, _C, _K),
        (3.166, 7.277, 6.423, 1.624, 0.931, 3.633, 1.517, 7.465),
    ),
}
_TABLE_6 = {
    "Llama-3.2-3B-Instruct": (0.995, 0.998, 0.376, 0.513, 0.722, 0.523, 0.987, 0.961),
    "Qwen2.5-3B-Instruct": (0.855, 0.956, 0.332, 0.519, 0.740, 0.502, 0.978, 1.000),
    "gemma-2-2b-it": (0.806, 0.858, 0.211, 0.445, 0.482, 0.235, 0.683, 0.902),
}
_TABLE_5 = {
    "Llama-3.2-3B-Instruct": (0.549, 2.071, 1.931, 2.118, 2.285),
    "Qwen2.5-3B-Instruct": (0.510, 1.906, 1.768, 1.975, 2.135),
    "gemma-2-2b-it": (0.493, 2.070, 1.947, 2.073, 2.248),
}


def best_shapes(*, base: bool = False) -> pd.DataFrame:
    """Return Table 4, or Table 7 for the base models: a row per model and task."""
    rows = [
        (model, *row)
        for model, columns in (_TABLE_7 if base else _TABLE_4).items()
        for row in zip(REPORTED, *columns, strict=True)
    ]
    return pd.DataFrame(rows, columns=["model", "task", "accuracy", "shape", "score"])


def shuffled_ranges() -> list[str]:
    """Return Table 6, the scores on shuffled labels, as each task's range over the models."""
    by_task = zip(*_TABLE_6.values(), strict=True)
    return [f"{min(scores):.2f} to {max(scores):.2f}" for scores in by_task]


def city_scores() -> pd.DataFrame:
    """Return Table 5, measured at RC: models by accuracy and shape."""
    return pd.DataFrame(_TABLE_5, index=["accuracy", "cylinder", "flat", "geodesic", "sphere"]).T


def main_scores() -> pd.DataFrame:
    """Return the rows of Table 4 for the paper's three main models."""
    return best_shapes().query("model in @MAIN_MODELS")


# The poster's parts of speech. It finds the open classes the most even.
OPEN_CLASSES = ("NOUN", "PROPN", "VERB", "ADJ")
CONTENT_CLASSES = (*OPEN_CLASSES, "ADV", "NUM")
FUNCTION_CLASSES = ("PRON", "AUX", "ADP", "DET", "SCONJ", "CCONJ", "PUNCT")
