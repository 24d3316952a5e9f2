"""What a recording knows of the rows at one site, which its activations then carry."""

from zlib import crc32

import pandas as pd

BESIDE = "beside "  # starts the name of a column for a word that was read before the site


def recorded_design(
    site: str, tokens: pd.DataFrame | None, prompts: pd.DataFrame | None
) -> pd.DataFrame | None:
    """Return `Activations.design`. In a template, the words of all slots vary with the site's."""
    if tokens is None or site not in tokens:
        return None
    prompts = pd.DataFrame() if prompts is None else prompts
    slots = [name for name in tokens if f"{name}_start" in prompts]
    words = tokens[slots or [site]]
    if "template" in prompts:
        return words.assign(template=prompts["template"].astype(str).to_numpy())
    if "document" in prompts:
        return _in_documents(words, prompts)
    if site not in slots or "text" not in prompts:
        slots = [name for name in slots if name != site]
        return tokens[[site, *slots]].rename(columns={name: BESIDE + name for name in slots})
    spans = prompts[["text", f"{site}_start", f"{site}_end"]].to_numpy()
    around = [f"{text[: int(start)]}{{}}{text[int(end) :]}" for text, start, end in spans]
    return tokens[[site]].assign(around=around)


def _in_documents(words: pd.DataFrame, prompts: pd.DataFrame) -> pd.DataFrame:
    if list(words) == ["word"] and "word" in prompts:
        # A word that opens a line has other tokens than usual, but is still the same word.
        spellings = words.groupby(prompts["word"].astype(str).to_numpy())
        words = spellings.transform(lambda tokens: tokens.mode().iloc[0])
    # Another recording, which may be joined to this one, has a document 0 of its own.
    source = crc32(prompts.filter(["text"]).to_csv().encode(errors="replace"))
    return words.assign(template=[f"{source} {each}" for each in prompts["document"]])
