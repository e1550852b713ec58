"""The report, as a file and in a browser."""

import shutil
from html import unescape

import polars as pl
import pytest

import nofluke as nf
from nofluke.show import html, methods

SCRIPT = "<script>document.title='run'</script><img src='missing.png'>"
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    """The report on two models whose names, tasks and items all try to be markup."""
    folder, n = tmp_path_factory.mktemp("report"), 600
    pl.DataFrame(
        {
            "id": [f"{SCRIPT}{i}" for i in range(n)],
            "task": [f"{SCRIPT}{'long' * 20}{i % 3}" for i in range(n)],
            f"{SCRIPT}a": [i % 2 for i in range(n)],
            "{{ 7 * 7 }}\x1b": [int(i % 5 > 0) for i in range(n)],
        }
    ).write_csv(folder / "scores.csv")
    result = nf.compare(f"{SCRIPT}a", "{{ 7 * 7 }}\x1b", data=folder / "scores.csv")
    return result, result.report(folder / "report.html")


def test_the_sections_come_in_order(awkward):
    page = awkward[1].read_text("utf-8")
    marks = [
        "Better: ",
        "Pictures",
        "Tasks",
        "Broken",
        "Fixed",
        "How the input was read",
        "Methods",
    ]
    places = [page.index(f">{mark}") for mark in marks]
    assert places == sorted(places)
    assert "scores.csv (CSV)" in page


def test_users_text_is_escaped(awkward):
    result, path = awkward
    for page in (path.read_text("utf-8"), result._repr_html_()):
        assert "<script" not in page
        assert SCRIPT in unescape(page)
        assert "{{ 7 * 7 }}\\x1b" in page


def test_the_items_are_bounded_and_counted(awkward):
    result, path = awkward
    page = path.read_text("utf-8")
    assert (result.changes.broken, result.changes.fixed) == (60, 240)
    assert page.count("<li>") == 60 + html.MOST_ITEMS
    assert f"and {240 - html.MOST_ITEMS} more" in page


def test_a_browser_fetches_nothing_and_nothing_overflows(awkward):
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        pytest.skip("Chromium is not on the PATH")
    playwright = pytest.importorskip("playwright.sync_api")
    address, requests = awkward[1].as_uri(), []
    with playwright.sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=chromium, args=QUIET).new_page()
        page.on("request", lambda request: requests.append(request.url))
        page.goto(address)
        assert page.title().startswith("Better: ")
        for width in (1280, 660, 375):
            page.set_viewport_size({"width": width, "height": 800})
            assert page.locator("img:visible").count() == page.locator("figure").count() == 3
            assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
            boxes = page.locator("html, .scroll")
            assert boxes.evaluate_all("all => all.every(box => box.scrollWidth <= box.clientWidth)")
    assert [url for url in requests if not url.startswith("data:")] == [address]


def test_the_methods_name_the_method_and_the_version(result):
    paragraph = methods.paragraph(result)
    assert result.method in paragraph
    assert paragraph.endswith(f"nofluke {nf.__version__}.")


def test_the_methods_give_what_it_takes_to_repeat_a_bootstrap(example):
    paragraph = methods.paragraph(example("bootstrap"))
    for fact in ("200 items", "95% confidence", "2,000 resamples", "rng=7"):
        assert fact in paragraph


def test_a_report_never_replaces_the_file_that_was_read(tmp_path):
    scores = tmp_path / "scores.html"
    scores.write_text("score\n1\n0\n1\n")
    with pytest.raises(nf.InputError, match="is an input"):
        nf.estimate(scores).report(scores)
    assert scores.read_text() == "score\n1\n0\n1\n"


def test_the_methods_do_not_call_runs_on_shared_tasks_separate():
    rows = [
        {"model": model, "task": task, "seed": seed, "score": 50 + 9 * task + gain + seed * gain}
        for model, gain in (("a", 0.1), ("b", 0.7))
        for task in range(4)
        for seed in range(3)
    ]
    for options in ({}, {"cluster": "task"}):
        paragraph = methods.paragraph(nf.compare("a", "b", data=pl.DataFrame(rows), **options))
        assert "on 4 tasks, with one score for each task and run." in paragraph


def test_a_table_that_was_cut_for_the_screen_is_whole_in_a_paper():
    result = nf.mean_test(*([i, i + 1, i + 3] for i in range(25)))
    assert "The first 20 of 25 groups" in str(result)
    assert result.groups[-1].name not in str(result)
    assert f"{result.groups[-1].name} &" in result.to_latex()
