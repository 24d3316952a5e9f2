"""The claims, each with the study and the rule that answer it."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from ..profiles import Profile, get_profile
from ..store import Tables
from . import rules
from .tables import Choice, results


class Claim(NamedTuple):
    """A statement, its place in its source and in the book, and the units that its rule reads."""

    statement: str
    source: str
    link: str
    rule: Callable[[Tables, Profile], rules.Answers]
    study: str
    where: Mapping[str, Any] | None = None

    def answers(self, profile: Choice, **parameters: Any) -> rules.Answers:
        """Say whether it reproduces, and whether it survives its control."""
        try:
            tables = results(self.study, profile, where=self.where, **parameters)
        except (OSError, ValueError) as error:  # as without a corpus; the other claims stand
            return rules.Answer("Cannot tell", "Not run"), rules.Answer("Cannot tell", str(error))
        return self.rule(tables, get_profile(profile))


CLAIMS = {
    "dates": Claim(
        "F1. Dates lie on a circle",
        "Fig. 2",
        "06_shapes.ipynb#do-dates-close-into-a-circle",
        rules.circle,
        "temporal",
        {"prompts": "ours", "task": "date"},
    ),
    "lengths": Claim(
        "F1. Lengths of time lie on a log scale",
        "Fig. 4",
        "06_shapes.ipynb#long-intervals-are-compressed",
        rules.logarithm,
        "temporal",
        {"prompts": "authors"},
    ),
    "hours": Claim(
        "F1. Hours lie on a circle",
        "Fig. 13",
        "06_shapes.ipynb#is-the-clock-round",
        rules.circle,
        "temporal",
        {"prompts": "authors", "task": "time_of_day"},
    ),
    "scores": Claim(
        "F1. The shapes score high at the last token",
        "Tables 4 and 6",
        "07_table_four.ipynb#do-the-scores-need-a-model",
        rules.table_scores,
        "temporal",
        {"prompts": "authors"},
    ),
    "winners": Claim(
        "F1. Each task's own shape wins there",
        "Table 4",
        "07_table_four.ipynb#do-the-winners-need-a-model",
        rules.table_winners,
        "temporal",
        {"prompts": "authors"},
    ),
    "clusters": Claim(
        "F2. A question about seasons turns dates into clusters",
        "Fig. 5",
        "08_cues.ipynb#the-papers-cues",
        rules.clusters,
        "cues",
    ),
    "questions": Claim(
        "F2. A question that names no class reshapes the ring",
        "our test of Section 5.2",
        "08_cues.ipynb#does-the-question-bend-the-ring",
        rules.questions,
        "questions",
    ),
    "noise": Claim(
        "F3. Noise in the shape hurts, and random noise does not",
        "Fig. 7",
        "09_interventions.ipynb#does-it-survive-a-control-of-equal-length",
        rules.noise,
        "noise",
    ),
    "turning": Claim(
        "F3. The answer follows the shape",
        "our test of Section 5.3",
        "09_interventions.ipynb#turn-the-ring-does-the-answer-follow",
        rules.turning,
        "steering",
    ),
    "cities": Claim(
        "Cities lie on a sphere",
        "Table 5",
        "10_cities.ipynb#does-the-sphere-win",
        rules.sphere,
        "cities",
    ),
    "word_classes": Claim(
        "Content words spread more evenly than function words",
        "the poster",
        "11_fullness.ipynb#do-nouns-fill-more-space-than-articles",
        rules.content_words,
        "word_classes",
    ),
    "gaze": Claim(
        "Training on a reader's gaze empties the last layer",
        "the poster's Fig. 4",
        "12_pretraining.ipynb#does-a-readers-gaze-empty-the-space",
        rules.gaze,
        "finetuning",
    ),
    "curricula": Claim(
        "Training on sorted sentences leaves the space far less even",
        "the poster's Fig. 2",
        "12_pretraining.ipynb#does-the-order-of-the-lessons-matter",
        rules.curricula,
        "pretraining",
    ),
}


def scoreboard(profile: Choice = "book", **parameters: Any) -> dict[str, rules.Answers]:
    """Return the two answers to each of `CLAIMS`, from a profile's stored tables."""
    return {name: claim.answers(profile, **parameters) for name, claim in CLAIMS.items()}
