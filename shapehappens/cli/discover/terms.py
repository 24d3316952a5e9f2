"""The words of a report, each defined so that it needs neither the manual nor another entry."""

import re

_SHAPES = {
    "linear": "A straight line, with equal steps of the label equally far apart.",
    "log_linear": "A straight line, with equal ratios of the label equally far apart.",
    "semicircular": "Half a circle, from the lowest label to the highest.",
    "log_semicircular": "Half a circle, with equal ratios of the label equally far apart.",
    "circular": "A circle. The number in brackets is its period: circular(7) comes back to its "
    "start after 7 steps of the label, as weekdays do. For dates a step is a day, and for clock "
    "times an hour.",
    "discrete_circular": "A ring whose distances are counted in steps around it, and not straight "
    "across. The number in brackets is its period.",
    "cluster": "No order was shown. Rows with one label are alike, as repeats of a word would be.",
    "curve": "A smooth open path that may bend in any way, and so is called free.",
    "ordered": "The values lie in order, but it is unclear whether the two ends meet.",
    "flat": "A flat map of latitude and longitude.",
    "sphere": "A globe, with distances straight through it.",
    "geodesic": "A globe, with distances along its surface.",
    "cylinder": "Longitude around a circle, and latitude as the height.",
    "hierarchy": "The values of one label lie in groups, which are the values of another.",
    "interaction": "What two labels do together, beyond what each does alone.",
}
_GAP = "How far the two ends fall short of meeting: 0 is a closed loop, and 1 a half circle."
_WORDS = {
    "activations": "The vectors that the model computes as it reads. There is one for each row.",
    "layer": "Layer 0 holds the word vectors, and layer k what the model's block k makes of them.",
    "value": "One distinct label, such as Monday. Its rows are averaged.",
    "token": "A piece into which the model splits text: a word, part of one, or a digit.",
    "independent": "What the test counts as separate evidence. Rows that share a word or a "
    "sentence frame may count as one.",
    "p": "How often shuffled labels do as well as the true ones. A shape needs 0.01 or less.",
    "gap": f"{_GAP} The range in brackets is a 95% interval.",
    "cannot be told apart": "A tie: the other shapes that are named match as well, within the "
    "noise. More values would be needed to choose among them.",
    "predicts": "How well a shape places a value that it was not fitted to. 100% is as well as "
    "the best free curve.",
    "variance": "The spread of the activations: their mean squared distance from their centre.",
    "baseline": "The same prompts in another model, such as an untrained one. A shape that is as "
    "clear there may come from the prompts alone.",
    "aligns": "How well the likeness of the activations follows the shape, at its best layer. 0 is "
    "chance, and 1 a perfect match.",
    "covariate": "A column whose effect was removed before the test.",
    "blocks": "Sets of rows that belong together, and are shuffled only as sets or within them.",
    "undecided": "The data cannot tell. The verdict says why, and what would help.",
}

_P_VALUES = {
    "p_order": "The share of shuffled orders of the values that do as well as the true one, at any "
    "layer and with any shape. An order needs 0.01 or less. Where the values only form a few "
    "groups, it is the share among the shuffles that keep each value in its group.",
    "p_structure": "The share of shuffles of the labels that the activations follow as well as "
    "they follow the true labels. Clusters need 0.01 or less.",
}
VERDICT_COLUMNS = {
    "layer": _WORDS["layer"],
    "best": "The verdict.",
    "nearest": "The named shape that comes closest.",
    **_P_VALUES,
    "gap": _GAP,
    "gap_low": "The start of the gap's 95% interval. Above 0.25, the loop is open.",
    "gap_high": "The end of the gap's 95% interval. At 0.25 or below, the loop closes.",
}
SHAPE_COLUMNS = {
    "shape": "Each shape that was tried, as defined near the top of this page.",
    "order_alignment": "Alignment between values: how well the likeness of every two values "
    "follows the shape. 0 is chance, and 1 a perfect match.",
    "baseline": "Alignment between values in the baseline, which is another model's reading of "
    "these prompts.",
    "alignment": "Alignment between rows: how well the likeness of every two rows follows the "
    "shape. 0 is chance, and 1 a perfect match.",
    **_P_VALUES,
    "score": "The paper's score, −log S. A linear map is fitted to lay rows on the shape, and S is "
    "its error on other rows. Higher is better. It shows that the label can be read out, and no "
    "more.",
    "chance": "The paper's score with the labels shuffled.",
    "held_out": "The paper's score on values, or groups of values, that the map never saw.",
}
PART_COLUMNS = {
    "part": "A label and its shape, with the period of a circle. a > b is a hierarchy, and a × b "
    "what two labels do together beyond what each does alone.",
    "layer": "Where the part is clearest.",
    "share": "How much of that layer's variance the part holds, after covariates and blocks.",
    "p": "How often chance would give as clear a part, allowing for the search over layers, shapes "
    "and periods. A part needs 0.01 or less.",
    "baseline_share": "The part's share in the baseline, if it is found there too. The two shares "
    "are not tested against each other.",
}


def used_in(text: str) -> dict[str, str]:
    """Return the definitions of the words and the shapes that a text uses."""
    return {
        word: meaning
        for word, meaning in (_SHAPES | _WORDS).items()
        if re.search(rf"\b{word}s?\b", text, re.IGNORECASE)
    }
