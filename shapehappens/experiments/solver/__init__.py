"""The paper's findings, on a small model that was taught its tasks."""

# An experiment's id names its folder in results/. Its module lists its work in `units`.
STUDIES = {
    "teaching": "exams",
    "solved": "last_token_scores",
    "forming": "shape_over_training",
    "reshaping": "cue_geometry",
    "keeping": "retained_dates",
    "closing": "cyclic_cue",
    "breaking": "noise_damage",
    "binding": "date_swaps",
    "calendars": "made_up_calendar",
    "periods": "recurrence_scale",
    "durations": "duration_scale",
    "hours": "clock_shape",
}
