"""Hand the results over, so that no later failure can lose them."""

import sys
import tempfile
from collections.abc import Callable, Sequence
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from shapehappens._support.files import replacing
from shapehappens.plots.embed import vega_script
from shapehappens.plots.report import Section, report_html

SCORES, REPORT = "scores.csv", "report.html"
WRITTEN = ".shapehappens"  # the checksum of each file that a command has written in a folder


class Facts(dict[str, object]):
    """What was analysed. Each fact is printed as it is known, so that a misreading shows early."""

    def tell(self, name: str, value: object) -> None:
        self[name] = value
        print(f"{name}: {value}", flush=True)


class Findings(NamedTuple):
    """What was found. Each of `sections` draws parts of the report, once the rest is safe."""

    verdict: str
    scores: pd.DataFrame
    facts: Facts
    sections: Sequence[Callable[[], Sequence[Section]]]


def check_folder(out: Path, source: Path | None = None) -> None:
    """Refuse a folder that could not take the results, before they are computed."""
    for target in (out / SCORES, out / REPORT):
        if source and target.resolve() == source.resolve():
            raise ValueError(f"The results would overwrite {source}. Choose another --out.")
        if target.is_dir():
            raise ValueError(f"{target} is a folder. Choose another --out.")
        if target.exists() and not _is_ours(target):
            raise ValueError(
                f"{target} is not as this command wrote it, so it is left alone. Move it away, or "
                "choose another --out."
            )
    try:
        out.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=out).close()
    except OSError as error:
        raise ValueError(f"Cannot write to --out {out}: {error.strerror}.") from error


def _is_ours(file: Path) -> bool:
    record = file.with_name(WRITTEN)
    return record.is_file() and sha256(file.read_bytes()).hexdigest() in record.read_text()


def _note_as_ours(file: Path, out: Path) -> None:
    with (out / WRITTEN).open("a") as record:
        print(sha256(file.read_bytes()).hexdigest(), file=record)


def deliver(findings: Findings, out: Path) -> None:
    """Write the scores and print the verdict. Only then draw the report."""
    earlier = [name for name in (SCORES, REPORT) if (out / name).exists()]
    try:
        check_folder(out)  # again, since the analysis may have taken an hour
        scores = _for_csv(findings.scores).to_csv(index=False, lineterminator="\n").encode()
        with replacing(out / SCORES) as temporary:
            temporary.write_bytes(scores)
            _note_as_ours(temporary, out)
            (out / REPORT).unlink(missing_ok=True)  # it must never lie beside newer scores
        (out / REPORT).unlink(missing_ok=True)  # nor must one that another run has just written
        if earlier:
            print(f"Replaced the earlier {' and '.join(earlier)} in {out}")
        print(f"Wrote {out / SCORES}. The report goes to {out / REPORT}")
    finally:  # a full disk must not take the verdict too
        print(findings.verdict, flush=True)
    try:
        if not _put_beside(scores, _report(findings), out):
            print(
                f"Another run has since replaced {out / SCORES}, so the report is left to it. "
                "Give each run its own --out.",
                file=sys.stderr,
            )
    except Exception as error:
        _warn(f"The report could not be written: {type(error).__name__}: {error}.")


def _report(findings: Findings) -> str:
    sections = [section for draw in findings.sections for section in draw()]
    try:
        vega = vega_script() if any(each.chart is not None for each in sections) else None
    except RuntimeError as error:
        vega = None
        _warn(f"The report's charts could not be drawn: {error}.")
    return report_html(findings.verdict, findings.facts, sections, vega)


def _put_beside(scores: bytes, report: str, out: Path) -> bool:
    """Write the report, unless the folder's scores are no longer these. Return whether it was."""
    if (out / SCORES).read_bytes() != scores:
        return False
    with replacing(out / REPORT) as temporary:
        temporary.write_text(report, encoding="utf-8", newline="")
        _note_as_ours(temporary, out)
    if (out / SCORES).read_bytes() != scores:  # they changed during the write
        (out / REPORT).unlink(missing_ok=True)
        return False
    return True


def _warn(message: str) -> None:
    print(f"{message} The verdict and {SCORES} are complete.", file=sys.stderr)


def _for_csv(table: pd.DataFrame) -> pd.DataFrame:
    """Round all but ``p``, and keep a spreadsheet from taking the user's words for a formula."""
    rounded = table.round({name: 4 for name in table if name != "p"})
    return rounded.replace(r"^([=+\-@\t\r])", r"'\1", regex=True)
