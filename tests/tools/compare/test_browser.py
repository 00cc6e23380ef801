import contextlib
import io
import json
import re
import shutil

import numpy as np
import pytest
from skimage import data

import latticeseg
from latticeseg.images import write_image
from latticeseg.palette import PALETTE
from latticeseg_tools.cli import main

pytestmark = pytest.mark.slow

NAME = "<img src=x onerror=alert(1)>&amp;.png"
PHOTO = data.astronaut()[::8, ::6]
A4_WIDTH = 703
"""In CSS pixels, within the page's margins."""
COLOUR_AT = """(canvas, right) => [...canvas.getContext("2d").getImageData(
    canvas.width / 2 + right * canvas.width / canvas.clientWidth, canvas.height / 2, 1, 1,
).data.slice(0, 3)]"""
CUT_CELLS = """() => [...document.querySelectorAll("td, .tile, code")].filter((cell) => {
    const text = document.createRange();
    text.selectNodeContents(cell);
    const right = text.getBoundingClientRect().right - 1;
    return [cell, cell.closest("section, header")].some((box) => right > box.getBoundingClientRect().right);
}).map((cell) => cell.textContent)"""


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    """Of 16 images, of which the photo agrees least."""
    folder = tmp_path_factory.mktemp("report")
    images = {
        f"a_long_name_with_no_place_to_break_it_{n}.png": np.full((20, 30), n, np.uint8) for n in range(15)
    }
    for name, image in (images | {NAME: PHOTO}).items():
        write_image(folder / "photos" / name, image)
        write_image(folder / "truth" / name, np.atleast_3d(image)[..., 0] // 64)
    words = [folder / "photos", "--truth", folder / "truth", "--cost-bits", 3, "--sweep", "--jobs", 1]
    with contextlib.redirect_stdout(io.StringIO()):
        main(["compare", *map(str, words), "-o", str(folder / "r.html")])
    return folder / "r.html"


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium")
    assert chromium, "install Chromium (Debian: chromium)"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def expect():
    from playwright.sync_api import expect

    return expect


@pytest.fixture
def page(browser, report):
    trouble = []
    page = browser.new_page(has_touch=True, permissions=["clipboard-read", "clipboard-write"])
    for event in ("pageerror", "dialog"):
        page.on(event, lambda seen: trouble.append(seen))
    local = ("file:", "data:", "blob:")
    page.on("request", lambda request: request.url.startswith(local) or trouble.append(request.url))
    page.goto(report.as_uri())
    page.locator(".viewer:visible .caption", has_text="differ").wait_for()
    yield page
    assert page.locator("img").count() == 0 and not trouble
    page.close()


@pytest.fixture
def viewer(page):
    return page.locator(".viewer:visible")


def centre(viewer):
    return np.array(viewer.evaluate("section => section.viewer.centre"))


def test_the_answer_is_at_the_top_and_in_the_plot(page, report, expect):
    swept = json.loads(report.with_suffix(".json").read_text())["sweep"]
    expect(page.locator("#answer")).to_be_in_viewport(ratio=1)
    page.get_by_role("button", name="Copy").click()
    expect(page.locator("#copy")).to_have_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()") == swept["cheapest"]["flags"]

    def short(point):
        return "/".join(map(str, point["widths"].values()))

    labels = page.locator("#sweep svg .label").all_text_contents()
    assert sorted(labels) == [f"cheapest {short(swept['cheapest'])}", "current 3/2/3"]
    for point in swept["narrower"]:
        expect(page.locator("#choice tr", has_text=short(point))).to_contain_text("misses")


def test_stepping_through_the_differences(page, viewer, expect):
    floating, fixed = (
        latticeseg.segment(PHOTO, engine=engine, cost_bits=3, history=True) for engine in ("float", "fixed")
    )
    places = np.argwhere(floating.labels != fixed.labels)
    expect(viewer.locator("h2 bdi")).to_contain_text(NAME)
    expect(viewer.locator(".caption")).to_have_text(f"iteration 8 of 8: {len(places)} differ")
    viewer.locator(".previous").click()
    expect(viewer.locator(".place")).to_have_text(f"{len(places)} of {len(places)}")

    # Away from the rim, a visited pixel is in the middle of each panel. This one agreed at the start.
    inner = ((places > (20, 28)) & (places < (44, 58))).all(axis=1)
    index = np.flatnonzero(inner & (floating.start.labels == fixed.start.labels)[*places.T])[0]
    for _ in range(index + 2):
        viewer.locator(".next").click()
    page.keyboard.press("p")
    y, x = places[index]
    expect(viewer.locator(".place")).to_have_text(f"{index + 1} of {len(places)}")
    readout = viewer.locator(".pointer")
    expect(readout).to_have_text(
        f"x {x}, y {y}: float class {floating.labels[y, x]}, fixed class {fixed.labels[y, x]}"
    )
    expect(readout).to_be_in_viewport(ratio=1)
    panels = [viewer.locator(f"canvas.{name}") for name in ("image", "float", "fixed", "differences")]
    colours = [PHOTO[y, x], PALETTE[floating.labels[y, x]], PALETTE[fixed.labels[y, x]], (255, 45, 85)]
    for panel, colour in zip(panels, colours, strict=True):
        expect(panel).to_be_in_viewport(ratio=0.99)
        assert panel.evaluate(COLOUR_AT, 0) == list(colour)
        assert panel.evaluate(COLOUR_AT, 13.5) == [255, 255, 255], "the ring"

    viewer.locator(".iteration").fill("0")
    start = floating.start.labels[y, x]
    expect(readout).to_have_text(f"x {x}, y {y}: float class {start}, fixed class {start}")
    expect(viewer.locator(".place")).to_have_text(
        f"– of {(floating.start.labels != fixed.start.labels).sum()}"
    )

    page.get_by_role("button", name="it_0.png").click()
    expect(viewer.locator(".caption")).to_have_text("iteration 8 of 8: 0 differ")
    expect(viewer.locator("h2")).to_contain_text("this image alone")
    expect(page.locator("header h2")).to_contain_text("all 16 images")


def test_the_wheel_scrolls_the_page_and_the_keys_move_the_picture(page, viewer, expect):
    viewer.locator("canvas.image").hover()
    page.keyboard.down("Control")
    page.mouse.wheel(0, -100)
    page.keyboard.up("Control")
    expect(viewer).not_to_have_attribute("data-zoom", "1")
    zoom, top = viewer.get_attribute("data-zoom"), page.evaluate("scrollY")
    page.mouse.wheel(0, -50)
    page.wait_for_function("top => scrollY < top", arg=top)
    assert viewer.get_attribute("data-zoom") == zoom

    viewer.locator("canvas.image").focus()
    page.keyboard.press("+")
    before = centre(viewer)
    for key in ("ArrowRight", "ArrowUp"):
        page.keyboard.press(key)
    assert np.sign(centre(viewer) - before).tolist() == [1, -1]
    moved = centre(viewer)
    for hidden in (True, False):  # As in a tab or a frame that loses its size for a moment.
        page.locator("body").evaluate("(body, hidden) => (body.hidden = hidden)", hidden)
        page.wait_for_timeout(100)
    assert centre(viewer) == pytest.approx(moved)
    viewer.locator("canvas.image").focus()
    page.keyboard.press("0")
    expect(viewer).to_have_attribute("data-zoom", "1")


def test_fingers_scroll_pinch_and_drag(page, viewer):
    page.set_viewport_size({"width": 400, "height": 700})
    session, canvas = page.context.new_cdp_session(page), viewer.locator("canvas.float")

    def swipe(*fingers):
        """Each finger goes from one offset from the canvas's middle to another."""
        canvas.evaluate("canvas => canvas.scrollIntoView({block: 'center'})")
        box, top = canvas.bounding_box(), page.evaluate("scrollY")
        middle = np.array([box["x"] + box["width"] / 2, box["y"] + box["height"] / 2])
        for step, places in enumerate(np.linspace(*np.swapaxes(fingers, 0, 1), 8) + middle):
            points = [{"x": x, "y": y, "id": n} for n, (x, y) in enumerate(places.tolist())]
            kind = "touchMove" if step else "touchStart"
            session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        page.wait_for_timeout(200)  # At rest, so that the page is not flung.
        session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
        return page.evaluate("scrollY") - top

    swipe([(-15, 0), (-60, 0)], [(15, 0), (60, 0)])
    assert float(viewer.get_attribute("data-zoom")) > 2
    before = centre(viewer)
    assert swipe([(0, 0), (-20, -30)]) == 0 and (centre(viewer) > before).all()
    canvas.tap()
    assert re.match(r"x \d+, y \d+: float", viewer.locator(".pointer").text_content())
    viewer.locator(".fit").tap()
    assert swipe([(0, 40), (0, -40)]) > 0


@pytest.mark.parametrize(("media", "width"), [("screen", 400), ("screen", 830), ("print", A4_WIDTH)])
def test_no_cell_is_cut(page, media, width):
    page.emulate_media(media=media)
    page.set_viewport_size({"width": width, "height": 700})
    page.locator("#images td + td, #signals td + td").evaluate_all(
        r"all => all.forEach((c) => (c.textContent = c.textContent.replace(/^[\d,]+\s*$/, '537,352,000')))"
    )
    assert page.evaluate(CUT_CELLS) == []
    assert page.evaluate("document.documentElement.scrollWidth") == width
    assert page.locator(".tall").evaluate_all("boxes => boxes.every((b) => b.scrollWidth <= b.clientWidth)")


def test_print_keeps_every_row_the_photos_shape_and_the_key(page, viewer):
    drawn = viewer.locator("canvas.image").evaluate("canvas => canvas.width / canvas.height")
    page.emulate_media(media="print", color_scheme="dark")
    page.set_viewport_size({"width": A4_WIDTH, "height": 700})
    box = viewer.locator("canvas.image").bounding_box()
    assert [drawn, box["width"] / box["height"]] == pytest.approx([86 / 64] * 2, rel=0.01)
    assert page.locator("#images tbody tr").count() == 16
    assert page.locator(".tall").evaluate_all(
        "boxes => boxes.every((b) => b.scrollHeight <= b.clientHeight + 1)"
    )
    style = "(node, name) => getComputedStyle(node)[name]"
    assert page.locator(".swatch").first.evaluate(style, "printColorAdjust") == "exact"
    assert page.locator("h1").evaluate(style, "color") == "rgb(27, 34, 48)"


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_text_stands_out_in_both_themes(page, scheme):
    def luminance(selector, name):
        colour = page.locator(selector).first.evaluate("(node, name) => getComputedStyle(node)[name]", name)
        return (np.array(re.findall(r"\d+", colour)[:3], float) / 255) ** 2.2 @ (
            0.2126,
            0.7152,
            0.0722,
        ) + 0.05

    page.emulate_media(color_scheme=scheme)
    ground = luminance("section", "backgroundColor")
    assert (ground < 0.2) == (scheme == "dark")
    inks = [luminance(each, "color") for each in ("td", "section p", ".short", ".met", "a")]
    assert min(max(ink / ground, ground / ink) for ink in [*inks, luminance("svg text", "fill")]) > 4.5
