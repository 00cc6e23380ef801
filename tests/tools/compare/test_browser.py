import shutil

import numpy as np
import pytest
from skimage import data

import latticeseg
from latticeseg.images import write_image
from latticeseg.palette import PALETTE

pytestmark = pytest.mark.slow

NAME = "<img src=x onerror=alert(1)>&amp;.png"
PHOTO = data.astronaut()[::8, ::6]
CENTRE_COLOUR = """canvas => [...canvas.getContext("2d")
    .getImageData(canvas.width / 2, canvas.height / 2, 1, 1).data.slice(0, 3)]"""


@pytest.fixture
def page():
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium")
    assert chromium, "install Chromium (Debian: chromium)"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium).new_page()


def test_the_page_in_a_browser(cli, page, tmp_path):
    from playwright.sync_api import expect

    write_image(tmp_path / "photos" / NAME, PHOTO)
    write_image(tmp_path / "photos" / "flat.png", np.full((20, 30), 9, np.uint8))
    cli("compare", tmp_path / "photos", "--cost-bits", 3, "--sweep", "--jobs", 1, "-o", tmp_path / "r.html")
    floating, fixed = (
        latticeseg.segment(PHOTO, engine=engine, cost_bits=3, history=True) for engine in ("float", "fixed")
    )
    trouble = []
    for event in ("pageerror", "dialog"):
        page.on(event, lambda seen: trouble.append(seen))
    page.on(
        "request",
        lambda request: request.url.startswith(("file:", "data:", "blob:")) or trouble.append(request.url),
    )
    page.goto((tmp_path / "r.html").as_uri())

    viewer = page.locator(".viewer:visible")
    differs = floating.labels != fixed.labels
    expect(viewer.locator("h2")).to_have_text(str(tmp_path / "photos" / NAME))
    expect(viewer.locator(".caption")).to_have_text(f"iteration 8 of 8: {differs.sum()} differ")

    # Away from the rim, a visited pixel is in the middle of each panel.
    for y, x in np.argwhere(differs):
        viewer.locator(".find").click()
        if 20 < y < 44 and 28 < x < 58:
            break
    for _ in range(2):
        viewer.locator(".in").click()
    expect(viewer.locator(".pointer")).to_have_text(
        f"x {x}, y {y}: float {floating.labels[y, x]}, fixed {fixed.labels[y, x]}"
    )
    colours = [
        viewer.locator(f"canvas.{panel}").evaluate(CENTRE_COLOUR)
        for panel in ("image", "float", "fixed", "differences")
    ]
    assert np.array_equal(
        colours, [PHOTO[y, x], PALETTE[floating.labels[y, x]], PALETTE[fixed.labels[y, x]], (255, 45, 85)]
    )

    viewer.locator(".iteration").fill("2")
    earlier = np.count_nonzero(floating.history[1].labels != fixed.history[1].labels)
    expect(viewer.locator(".caption")).to_have_text(f"iteration 2 of 8: {earlier} differ")
    viewer.locator(".fit").click()
    expect(viewer).to_have_attribute("data-zoom", "1")
    viewer.locator("canvas.image").hover()
    page.mouse.wheel(0, -100)
    expect(viewer).not_to_have_attribute("data-zoom", "1")

    page.get_by_role("button", name="flat.png").click()
    expect(viewer.locator(".caption")).to_have_text("iteration 8 of 8: 0 differ")
    expect(page.locator("#sweep svg")).to_have_count(3)
    page.set_viewport_size({"width": 380, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 380
    assert page.locator("img").count() == 0 and not trouble
