"""The paper's findings, on models as they come."""

# An experiment's id names its folder in results/. Its module lists its work in `units`.
STUDIES = {
    "temporal": "temporal_shapes",
    "scale": "model_sizes",
    "replica": "authors_shapes",
    "sensitivity": "detection_limits",
    "cues": "cue_effects",
    "probes": "circle_transfer",
    "cities": "city_globe",
    "composition": "two_features",
    "interventions": "subspace_noise",
    "steering": "steering",
    "usage": "causal_verdicts",
    "formats": "prompt_formats",
    "larger": "larger_model",
    "wordcounts": "table_four",
    "deciding": "deciding_run",
    "windows": "date_windows",
}
