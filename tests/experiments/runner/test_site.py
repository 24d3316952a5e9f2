"""The built site, in Chromium. `make site` builds it and runs these."""

import io
import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tarfile
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote, urldefrag, urlsplit

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from matplotlib.image import imread
from playwright.sync_api import expect, sync_playwright

from shapehappens import __version__, arrange, plant
from shapehappens.experiments.pages import charts
from shapehappens.experiments.pages.portraits import portrait
from shapehappens.plots.embed import MIME, vega_script
from shapehappens.plots.report import Section, report_html
from shapehappens.plots.theme import cycle_colour

pytestmark = pytest.mark.site

CHECKOUT = Path(__file__).parents[3]
SITE = CHECKOUT / "_build/html"
PAGES = re.findall(r"(?:root|file): (\S+)", (CHECKOUT / "_toc.yml").read_text())
CHAPTERS = {re.sub(r"notebooks/\d+_", "", page): page for page in PAGES}  # without their numbers
FOLDER = f"shapehappens-{__version__}"  # what the archive unpacks to
PHONE = {"viewport": {"width": 375, "height": 700}, "has_touch": True}
ALL_DRAWN = """() => [...document.querySelectorAll('.chart')].every(
    chart => 'drawn' in chart.dataset && chart.querySelector('svg .role-mark > *'))"""
SMALLEST_CHART_TEXT = """() => Math.min(...[...document.querySelectorAll('.chart svg text')].map(
    text => parseFloat(getComputedStyle(text).fontSize) * text.ownerSVGElement.getScreenCTM().a))"""
SCROLLERS = """[...document.querySelectorAll('article :not(pre, svg *, mjx-container *)')].filter(
    box => box.scrollWidth > box.clientWidth + 2 && getComputedStyle(box).overflowX == 'auto'
        && !box.matches('.highlight, dt, dt *, span.math *'))"""
ALL_SIGNED = f"""() => {SCROLLERS}.every(box => box.scrollLeft == 0
    && (box.closest('div.math') ?? box).previousElementSibling?.matches('.more:not([hidden])'))"""
CONTRAST = """element => {
    const light = colour => colour.match(/[\\d.]+/g).slice(0, 3).reduce((a, b) => +a + +b) / 765;
    const ground = at => !at ? 'rgb(255, 255, 255)'
        : getComputedStyle(at).backgroundColor.endsWith(', 0)') ? ground(at.parentElement)
        : getComputedStyle(at).backgroundColor;
    return light(getComputedStyle(element).color) - light(ground(element));
}"""
OVERPRINTED = """() => [...document.querySelectorAll('.mark-text.role-mark')].flatMap(mark => {
    const names = [...mark.children].filter(text => 'name_x' in (text.__data__.datum ?? {}));
    const meet = (a, b) => a.left < b.right && b.left < a.right
        && Math.abs(a.top - b.top) < 0.9 * a.height;
    return names.filter(a => names.some(b => a != b
        && meet(a.getBoundingClientRect(), b.getBoundingClientRect()))).map(a => a.textContent);
})"""
TOO_WIDE = """(parts, most) => parts.filter(part => part.getBoundingClientRect().width > most)
    .map(part => part.textContent.slice(0, 60))"""
CUT_OFF = """blocks => blocks.filter(block => block.scrollWidth > block.clientWidth + 1)
    .map(block => block.textContent.slice(0, 60))"""
ALL_TYPESET = """() => [...document.querySelectorAll('.math')].every(
    math => math.querySelector('mjx-container') && !math.querySelector('mjx-merror'))"""


@pytest.fixture(scope="module")
def browser():
    assert (SITE / "index.html").is_file(), "Build the site first: shapehappens build"
    chromium = shutil.which("chromium")
    assert chromium, "This test needs Chromium. On Debian: apt-get install chromium"
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update"]
        yield playwright.chromium.launch(executable_path=chromium, args=quiet)


@pytest.fixture(scope="module")
def roots():
    """The site from a file, and from a sub-path of a server."""
    handler = partial(SimpleHTTPRequestHandler, directory=SITE.parent)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield {
            "file": f"{SITE.as_uri()}/",
            "server": f"http://127.0.0.1:{server.server_port}/html/",
        }
        server.shutdown()


@pytest.fixture
def visit(browser, roots):
    faults, pages = [], []

    def visit(name, source="file", **options):
        page, root = browser.new_page(**options), roots.get(source, source)
        pages.append(page)

        def inside_only(route):
            if route.request.url.startswith(root):
                return route.continue_()
            faults.append(f"outside request: {route.request.url}")
            return route.abort()

        page.route("**/*", inside_only)
        page.on("pageerror", lambda error: faults.append(f"script: {error}"))
        page.on("requestfailed", lambda request: faults.append(f"failed: {request.url}"))
        page.on("response", lambda r: r.status < 400 or faults.append(f"{r.status}: {r.url}"))
        page.goto(f"{root}{CHAPTERS.get(name, name)}.html")
        page.wait_for_function(ALL_DRAWN, timeout=120_000)
        page.wait_for_function(ALL_TYPESET, timeout=120_000)
        return page

    yield visit
    for page in pages:
        page.close()
    assert faults == []


def shown(drawn, folder):
    """Write charts to a page of their own, and return its name and root for `visit`."""
    html = report_html("Charts", {}, [Section("", chart=each) for each in drawn], vega_script())
    (folder / "charts.html").write_text(html, encoding="utf-8")
    return "charts", f"{folder.as_uri()}/"


@pytest.mark.parametrize("name", PAGES)
def test_a_page_works_from_a_file_on_a_phone(name, visit):
    page = visit(name, **PHONE)
    page.evaluate("document.querySelectorAll('article details').forEach(fold => fold.open = true)")
    page.wait_for_function(ALL_SIGNED)
    assert page.evaluate(SMALLEST_CHART_TEXT) >= 9
    assert page.evaluate(OVERPRINTED) == []
    assert page.locator("table.cards, .role-legend").evaluate_all(TOO_WIDE, 375) == []
    assert "a clone" not in page.locator("article").inner_text()
    assert page.locator(".run-line").count() == name.startswith("notebooks/")
    assert page.locator("footer a[href$='.whl'], footer a[href$='.tar.gz']").count() == 2
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    has_chart = name.startswith("notebooks/") and MIME in (CHECKOUT / f"{name}.ipynb").read_text()
    assert bool(page.locator(".chart svg").count()) == has_chart
    prose = page.locator("article p").all_inner_texts()
    assert not [text for text in prose if re.search(r"\$[^$]+\$|\\[a-z]+\{", text)]
    page.set_viewport_size({"width": 700, "height": 1000})  # the text of a sheet of A4
    page.emulate_media(media="print")
    edges = "parts => parts.filter(part => part.getBoundingClientRect().right > 700).length"
    assert page.locator("article table, .chart svg").evaluate_all(edges) == 0
    assert page.locator("article pre").evaluate_all(CUT_OFF) == []


def test_the_scoreboard_fits_two_screens_of_a_laptop(visit):
    (name,) = [name for name in PAGES if name.endswith("scoreboard")]
    page = visit(name, viewport={"width": 1440, "height": 900})
    table = page.locator("article table").bounding_box()
    assert table["y"] + table["height"] <= 2 * 900


def test_a_wide_chart_with_a_long_legend_fits_a_phone(visit, tmp_path):
    rows = [(f"a reader with a long name, {by}", x, x * by) for by in range(8) for x in range(3)]
    data = pd.DataFrame(rows, columns=["reader", "layer", "loss"])
    wide = charts.curves(data, "loss", "loss", by="reader", width=500)
    chart = visit(*shown([wide], tmp_path), **PHONE).locator(".chart")
    assert chart.evaluate("chart => chart.scrollWidth - chart.clientWidth") <= 2


def test_a_table_of_prose_is_a_stack_of_cards_on_a_phone_only(visit):
    page = visit("book/deviations", **PHONE)
    table = page.locator("table.table").first
    cells = table.locator("tbody tr:not(.subheading)").first.locator("td")
    titles = "cells => cells.map(cell => getComputedStyle(cell, '::before').content)"
    wanted = [f'"{text}"' if text else "none" for text in table.locator("th").all_text_contents()]
    assert cells.evaluate_all(titles) == wanted
    assert len({cell.bounding_box()["x"] for cell in cells.all()}) == 1
    assert table.bounding_box()["width"] <= 375
    page.set_viewport_size({"width": 1400, "height": 900})
    tops = "cells => cells.map(cell => cell.getBoundingClientRect().top)"
    assert len(set(cells.evaluate_all(tops))) == 1  # at once, since the page is still settling
    expect(table.locator("tr.subheading td").first).to_have_attribute("colspan", str(len(wanted)))


@pytest.mark.parametrize("name", ["front", "smds", "book/api"])
def test_a_page_works_from_a_sub_path(name, visit):
    assert visit(name, "server").locator("article h1").count() == 1


@pytest.mark.parametrize(
    ("name", "fewest"), [("playground", 40), ("atlas", 40), ("interventions", 10), ("cities", 40)]
)
def test_a_slider_changes_its_chart(name, fewest, visit):
    chart = visit(name).locator(".chart:has(input[type=range])").first
    points = chart.locator("g.mark-symbol.role-mark").first
    before = points.inner_html()
    chart.locator("input[type=range]").press("End")
    chart.page.wait_for_function(
        "([marks, before]) => marks.innerHTML != before", arg=[points.element_handle(), before]
    )
    assert points.locator("path").count() > fewest


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_charts_follow_the_theme(theme, visit):
    page = visit("playground", color_scheme=theme)
    assert page.evaluate("document.documentElement.dataset.theme") == theme
    pixels = imread(io.BytesIO(page.locator(".chart svg").first.screenshot()))[..., :3]
    paper = np.median(pixels)
    assert (paper > 0.9) if theme == "light" else (paper < 0.15)
    assert np.abs(pixels - paper).max() > 0.7  # the ink
    ground = "caption => getComputedStyle(caption.parentElement).backgroundColor"
    assert page.locator(".output-caption").first.evaluate(ground) == "rgba(0, 0, 0, 0)"


def test_the_dark_theme_shows_the_token_strips_and_prints_dark_on_white(visit):
    page = visit("datasets", color_scheme="dark")
    title, prose = page.locator(".text_html p code").first, page.locator("article p").first
    assert title.evaluate(CONTRAST) > 0.5 and prose.evaluate(CONTRAST) > 0.5
    page.emulate_media(media="print")
    page.wait_for_function(f"p => ({CONTRAST})(p) < -0.7", arg=prose.element_handle())
    page.emulate_media(media="screen")
    page.wait_for_function("document.documentElement.dataset.theme == 'dark'")


def test_a_long_equation_opens_at_its_start_and_scrolls_to_its_end(visit):
    page = visit("smds", **PHONE)
    gaps = page.locator("div.math > mjx-container").evaluate_all(
        """boxes => boxes.map(box => [box.scrollWidth - box.clientWidth,
            box.querySelector('mjx-mi, [data-mml-node=mi]').getBoundingClientRect().left])"""
    )
    assert max(hidden for hidden, _ in gaps) > 50 and min(left for _, left in gaps) >= 0


def choose(chart, **choices):
    for name, value in choices.items():
        chart.locator(f"select[name=chosen_{name}]").select_option(value)


def places(chart, panel=0):
    """Return the colour and the place of each point."""
    script = "dots => dots.map(dot => [dot.getAttribute('fill'), dot.__data__.x, dot.__data__.y])"
    dots = chart.locator("g.mark-symbol.role-mark").nth(panel).locator("path").evaluate_all(script)
    return pd.DataFrame(dots, columns=["colour", "x", "y"])


def test_the_atlas(visit):
    page = visit("atlas", **PHONE)
    chart = page.locator(".chart").first
    slider = chart.locator("input[type=range]")
    slider.fill("30")
    choose(chart, model="OLMo-2-0425-1B-Instruct", task="notable")
    chart.get_by_text("layer 16 of 16").wait_for()
    expect(slider).to_have_attribute("max", "16")
    chart.get_by_text("1940", exact=True).first.wait_for()
    trained, untrained = places(chart), places(chart, 1)
    assert len(trained) == len(untrained) == 100
    assert trained["colour"].nunique() > 20 and untrained["colour"].nunique() == 1
    chart.locator("g.mark-symbol.role-mark path").first.tap(force=True)
    expect(page.locator("#vg-tooltip-element.visible")).to_contain_text(re.compile(r"19\d\d"))
    choose(chart, task="date_temperature", site="LP")
    chart.get_by_text("date_temperature at LP").wait_for()
    classes = places(chart).groupby("colour")[["x", "y"]].median()
    assert len(classes) == 2 and np.ptp(classes["y"]) > 10 * np.ptp(classes["x"])
    choose(chart, model="SmolLM2-360M")
    chart.get_by_text("date at LP").wait_for()
    offered = chart.locator("select[name=chosen_task] option:enabled").all_text_contents()
    assert offered == ["date", "periodic"]


@pytest.mark.parametrize("source", ["file", "server"])
@pytest.mark.parametrize(
    ("name", "choices"),
    [
        ("atlas", {"model": "OLMo-2-0425-1B-Instruct", "task": "notable", "site": "LP"}),
        ("playground", {"truth": "nothing", "shape": "log_linear"}),
    ],
)
def test_a_choice_has_an_address_and_survives_back(name, choices, source, visit):
    page = visit(name, source)
    page.wait_for_load_state("networkidle")  # leaving earlier would abort a request
    chart = page.locator(".chart").first
    heading = chart.locator(
        "svg .role-title, svg .mark-text.role-mark", has_text=re.compile("layer|Guess")
    )
    slider = chart.locator("input[type=range]")

    def agree():
        for menu, value in choices.items():
            expect(chart.locator(f"select[name=chosen_{menu}]")).to_have_value(value)
            expect(heading).to_contain_text(value)
        assert slider.input_value() == slider.locator("+ span").inner_text() == "3"

    choose(chart, **choices)
    slider.fill("3")
    agree()
    page.wait_for_function("/=3(&|$)/.test(location.search)")
    page.goto(page.url.replace(CHAPTERS[name], "book/running"), wait_until="networkidle")
    page.go_back(wait_until="networkidle")
    page.wait_for_function(ALL_DRAWN, timeout=120_000)
    agree()


def test_the_playgrounds_verdict_and_points_are_in_sight_of_its_slider(visit):
    chart = visit("playground", **PHONE).locator(".chart").first
    parts = ["input[type=range]", "text=Verdict:", "g.mark-symbol.role-mark"]
    boxes = [chart.locator(part).first.bounding_box() for part in parts]
    assert max(box["y"] + box["height"] for box in boxes) - min(box["y"] for box in boxes) < 550


def test_the_playground_deals_new_noise_and_draws_a_line_as_one(visit):
    chart = visit("playground").locator(".chart").first
    choose(chart, truth="linear", shape="linear")
    chart.get_by_text("Guess: linear").wait_for()
    assert np.ptp(places(chart)["y"]) > 10 * np.ptp(places(chart)["x"])
    choose(chart, truth="nothing", shape="circular")
    chart.get_by_text("Guess: circular").wait_for()
    before = places(chart)
    chart.locator("input[type=range]").fill("3")
    chart.get_by_text("σ = 1.5").wait_for()
    assert (places(chart)["y"] - before["y"]).abs().mean() > 10


@pytest.mark.parametrize("source", ["file", "server"])
def test_a_notebook_downloads(source, visit):
    page = visit("playground", source)
    page.locator(".dropdown-download-buttons > button").click()
    with page.expect_download() as started:
        page.locator(".btn-download-source-button").click()
    original = CHECKOUT / f"{CHAPTERS['playground']}.ipynb"
    assert started.value.suggested_filename == original.name
    assert started.value.path().read_bytes() == original.read_bytes()


def test_the_site_holds_the_whole_project_and_its_wheel():
    with tarfile.open(SITE / "code/shapehappens.tar.gz") as archive:
        packed = {name.removeprefix(f"{FOLDER}/") for name in archive.getnames()}
    listed = subprocess.run(["git", "ls-files"], cwd=CHECKOUT, capture_output=True, text=True)
    assert {"pyproject.toml", *listed.stdout.splitlines()} <= packed
    (wheel,) = SITE.glob("code/*.whl")
    shipped = {name for name in packed if re.fullmatch(r"shapehappens/.*\.\w+", name)}
    with zipfile.ZipFile(wheel) as contents:
        assert shipped <= set(contents.namelist())
        assert b"MIT AND CC-BY-4.0" in contents.read(f"{FOLDER}.dist-info/METADATA")
        assert b"GeoNames" in contents.read(f"{FOLDER}.dist-info/licenses/LICENSE-GeoNames")


def first_task_answered_wrongly(page):
    """Download a lab as its page says, and return its code up to the first check, as a program."""
    with page.expect_download() as started:
        page.get_by_role("link", name="your copy").click()
    cells = json.loads(started.value.path().read_bytes())["cells"]
    tags = [cell["metadata"].get("tags", []) for cell in cells]
    assert not any("solution" in each for each in tags)
    first = next(at for at, each in enumerate(tags) if "stub-check" in each)
    code = ["".join(cell["source"]) for cell in cells[: first + 1] if cell["cell_type"] == "code"]
    return re.sub("raise NotImplementedError.*", "return 42", "\n".join(code))


def test_the_sites_steps_install_the_wheel_for_a_lab_and_then_the_archive(visit, tmp_path):
    """With no network. The other packages come from this environment, less its shapehappens."""
    shutil.copytree(SITE / "code", saved := tmp_path / "saved")
    program = first_task_answered_wrongly(visit("notebooks/lab_smds"))
    (saved / "lab.py").write_text(program, encoding="utf-8")
    (others := tmp_path / "others").mkdir()
    for path in Path(sysconfig.get_path("purelib")).iterdir():
        if not re.match(r"(__editable__\W?_?)?shapehappens|pip\b", path.name):
            (others / path.name).symlink_to(path)
    manual = (CHECKOUT / "book/running.md").read_text(encoding="utf-8")
    environment, wheel, book = re.findall(r"```sh\n(.*?)```", manual, re.DOTALL)
    where = "(cd / && python -c 'import shapehappens; print(shapehappens.__file__)')\n"
    offline = {"PIP_NO_INDEX": "1", "PIP_NO_BUILD_ISOLATION": "0"}  # 0 turns isolation off
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-ec", environment + wheel + where + "! python lab.py\n" + book + where],
        cwd=saved,
        env=os.environ | offline | {"PYTHONPATH": str(others), "PATH": path},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert "AssertionError: Nine points in three dimensions" in done.stderr
    first, second = re.findall(r"(?m)^/.*__init__\.py$", done.stdout)
    assert first.startswith(f"{saved}/shapehappens-env/")
    assert second == f"{saved}/{FOLDER}/shapehappens/__init__.py"
    assert f"Wrote {saved}/{FOLDER}/{CHAPTERS['playground']}.ipynb" in done.stdout
    footer = (SITE / "book/running.html").read_text(encoding="utf-8")
    assert f"pip install {next(saved.glob('*.whl')).name}" in footer


def test_names_keep_apart_in_each_panel_however_their_points_lie(visit, tmp_path, rng):
    months = np.arange(120) % 12
    places = {"line": np.c_[months / 6 - 1, 0 * months], "heap": np.zeros((120, 2))}
    points = pd.concat(
        pd.DataFrame(rng.normal(each, 0.05), columns=["x", "y"]).assign(month=months, case=case)
        for case, each in places.items()
    ).assign(name=lambda rows: "M" + rows["month"].astype(str))
    cloud = portrait(points, cycle_colour("month", 12, "month"), "name", size=200)
    items = [f"Department of Subject {at}" for at in range(40)]
    ring = arrange(plant("circular", np.arange(40), 20, 0.03, rng), items, n_rotations=99)
    page = visit(*shown([charts.panels(cloud, points, "case"), ring.plot()], tmp_path))
    names = page.locator(".mark-text.role-mark text[aria-label]").all_text_contents()
    assert (len(names), len(set(names))) == (2 * 12 + 40, 12 + 40)
    assert page.evaluate(OVERPRINTED) == []


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    """The folder of a report on seven weekdays in nine phrasings."""
    folder, days = tmp_path_factory.mktemp("report"), np.arange(63) % 7
    names = np.array("Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split())[days]
    table = pd.DataFrame({"day": names, "prompt": [f"Phrasing {at}" for at in range(63)]})
    table.to_csv(folder / "in.csv")
    np.save(folder / "x.npy", plant("circular", names, 20, 0.05, np.random.default_rng(0)))
    command = (
        "-m shapehappens discover in.csv --activations x.npy --text prompt --label day --out ."
    )
    subprocess.run([sys.executable, *command.split()], cwd=folder, check=True)
    return f"{folder.as_uri()}/"


def test_the_report_on_a_phone(report, visit):
    page = visit("report", report, **PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    assert page.evaluate(SMALLEST_CHART_TEXT) >= 9
    assert page.locator(".more:visible + .wide").count()
    page.locator("g.mark-symbol.role-mark path[aria-label*=Phrasing]").last.tap(force=True)
    expect(page.locator("#vg-tooltip-element.visible")).to_contain_text("Phrasing")


def test_the_report_names_its_labels_and_prints_whole(report, visit):
    page = visit("report", report, viewport={"width": 680, "height": 3000})  # the text of A4
    on_top = """dots => dots.map(dot => { const {x, y, width} = dot.getBoundingClientRect();
        return document.elementFromPoint(x + width / 2, y + width / 2).tagName })"""
    assert set(page.locator("path[aria-label*=Phrasing]").evaluate_all(on_top)) == {"path"}
    assert "Monday" in page.locator(".role-legend-label").all_text_contents()
    page.emulate_media(media="print")
    assert "p_order" in page.locator("th").all_inner_texts()
    assert page.locator("table").first.bounding_box()["width"] <= 680 - 32


def test_the_api_shows_each_field_under_its_own_name(visit):
    text = visit("book/api").locator("article").inner_text()
    assert "components_ (ndarray" in text and "carried (float)" in text
    assert not re.findall(r"\w+ \(\w+,\) –", text)


def test_every_link_within_the_site_leads_somewhere():
    soups = {
        p: BeautifulSoup(p.read_bytes(), "html.parser") for p in (SITE / f"{n}.html" for n in PAGES)
    }
    broken = []
    for path, soup in soups.items():
        for link in (a["href"] for a in soup.select("a[href]") if not urlsplit(a["href"]).scheme):
            file, anchor = map(unquote, urldefrag(link))
            target = (path.parent / file).resolve() if file else path
            if not target.exists() or (
                anchor and target in soups and not soups[target].find(id=anchor)
            ):
                broken.append(f"{path.name}: {link}")
    assert len(soups) > 20 and broken == []
