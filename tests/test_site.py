"""The built site, in Chromium. `make site` builds it and runs these."""

import re
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote, urldefrag, urlsplit

import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import sync_playwright

pytestmark = pytest.mark.site

CHECKOUT = Path(__file__).parents[1]
SITE = CHECKOUT / "_build/html"
PAGES = re.findall(r"(?:root|file): (\S+)", (CHECKOUT / "_toc.yml").read_text())
ALL_DRAWN = """() => [...document.querySelectorAll('script.chart-spec')].every(
    spec => spec.previousElementSibling.querySelector('svg .role-mark > *'))"""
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
        page, root = browser.new_page(**options), roots[source]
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
        page.goto(f"{root}{name}.html")
        page.wait_for_function(ALL_DRAWN, timeout=120_000)
        page.wait_for_function(ALL_TYPESET, timeout=120_000)
        return page

    yield visit
    for page in pages:
        page.close()
    assert faults == []


@pytest.mark.parametrize("name", PAGES)
def test_a_page_works_from_a_file_on_a_phone(name, visit):
    page = visit(name, viewport={"width": 375, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    assert name.startswith("book/") or page.locator(".chart svg").count()
    prose = page.locator("article p").all_inner_texts()
    assert not [text for text in prose if re.search(r"\$[^$]+\$|\\[a-z]+\{", text)]


@pytest.mark.parametrize("name", ["notebooks/00_front", "notebooks/03_smds", "book/api"])
def test_a_page_works_from_a_sub_path(name, visit):
    assert visit(name, "server").locator("article h1").count() == 1


@pytest.mark.parametrize("name", ["notebooks/01_playground", "notebooks/06_explorer"])
def test_a_slider_changes_its_chart(name, visit):
    chart = visit(name).locator(".chart").first
    points = chart.locator("g.mark-symbol.role-mark").first
    before = points.inner_html()
    chart.locator("input[type=range]").fill("3")
    chart.page.wait_for_function(
        "([marks, before]) => marks.innerHTML != before", arg=[points.element_handle(), before]
    )
    assert points.locator("path").count() > 40


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_charts_keep_their_white_ground_in_either_theme(theme, visit):
    page = visit("notebooks/01_playground", color_scheme=theme)
    assert page.evaluate("document.documentElement.dataset.theme") == theme
    style = page.locator(".chart").first.evaluate("chart => ({...getComputedStyle(chart)})")
    assert (style["backgroundColor"], style["color"]) == ("rgb(255, 255, 255)", "rgb(34, 34, 34)")
    ground = "caption => getComputedStyle(caption.parentElement).backgroundColor"
    assert page.locator(".output-caption").first.evaluate(ground) == "rgba(0, 0, 0, 0)"


def test_the_api_keeps_the_underscore_of_learned_attributes(visit):
    assert "components_ (ndarray" in visit("book/api").locator("article").inner_text()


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
