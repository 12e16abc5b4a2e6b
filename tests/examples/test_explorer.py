"""`ciir explore` in headless Chromium. Screenshots are left in each test's temporary folder."""

import contextlib
import http.client
import os
import shutil
import socket
import subprocess
import sys
import time

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

import ciir
from ciir.data.image import encode_png

expect.set_options(timeout=40_000)
OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]


@contextlib.contextmanager
def exploring(*options, microphone=None):
    """The page, and the server's port. Every request must stay on that server."""
    if not (chromium := shutil.which("chromium")) and not os.environ.get("CI"):
        pytest.skip("there is no chromium on the PATH")
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    server = subprocess.Popen([sys.executable, "-m", "ciir", "explore", "--port", str(port), *options])
    sound = ["--use-fake-device-for-media-stream", f"--use-file-for-fake-audio-capture={microphone}%noloop"]
    try:
        for _ in range(600):
            with socket.socket() as probe:
                if server.poll() is not None or not probe.connect_ex(("127.0.0.1", port)):
                    break
            time.sleep(0.1)
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(
                executable_path=chromium, args=OFFLINE + sound * bool(microphone)
            )
            page, asked = (
                browser.new_page(viewport={"width": 1300, "height": 1050}, permissions=["microphone"]),
                [],
            )
            page.on("request", lambda request: asked.append(request.url))
            page.goto(home := f"http://127.0.0.1:{port}/")
            yield page, port
            assert [url for url in asked if not url.startswith((home, "data:", "blob:"))] == []
    finally:
        server.kill()
        server.wait()


def shown(page, selector):
    return page.locator(f"{selector}:visible")


def choose(page, label, option):
    shown(page, f"input[aria-label='{label}']").click()
    page.get_by_role("option", name=option, exact=True).click()


def upload(page, path):
    with page.expect_file_chooser() as chooser:
        shown(page, "button:has-text('Click to Upload')").first.click()
    chooser.value.set_files(path)


def test_the_shipped_space(shipped, tmp_path):
    paths = [tmp_path / f"{index}.png" for index in range(40)]
    for path, sample in zip(paths, shipped.sample(np.arange(40) % 10, "fashion_mnist", 40), strict=True):
        path.write_bytes(encode_png(sample))
    (index := ciir.Index(shipped)).add(paths, "fashion_mnist")
    index.save(tmp_path / "index")
    for name, digit in (("two", 2), ("six", 6)):
        files = shipped.member("fsdd").modality.files(shipped.sample(digit, "fsdd", diversity=0)[0])
        (tmp_path / f"{name}.wav").write_bytes(files[".wav"])

    with exploring("--index", tmp_path / "index", microphone=tmp_path / "six.wav") as (page, port):
        outputs, canvas = shown(page, ".block.outputs"), shown(page, "canvas").first
        expect(canvas).to_be_visible()
        box = canvas.bounding_box()
        x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        page.mouse.move(x - 45, y - 55)
        page.mouse.down()
        page.mouse.move(x + 45, y - 55, steps=12)
        page.mouse.move(x - 10, y + 70, steps=12)
        page.mouse.up()
        expect(outputs).to_contain_text("Address 7 (7), confidence")
        expect(shown(page, ".hits figcaption").first).to_contain_text("sneaker")
        page.wait_for_function("document.querySelector('.outputs audio').duration > 0.5")
        page.screenshot(path=tmp_path / "drawn.png")

        picture = outputs.get_by_alt_text("fashion_mnist: sneaker")
        styled = picture.get_attribute("src")
        page.get_by_label("number input for Diversity").fill("0")
        expect(picture).not_to_have_attribute("src", styled)
        choose(page, "Address", "3: 3")
        expect(outputs).to_contain_text("fashion_mnist: dress")

        page.get_by_role("tab", name="sign_mnist").click()
        upload(page, paths[0])
        expect(outputs).to_contain_text("Unfamiliar")
        page.get_by_role("tab", name="svhn").click()
        shown(page, "button:has-text('Try one')").click()
        expect(outputs.locator("img")).to_have_count(6)

        page.get_by_role("tab", name="fsdd").click()
        shown(page, "button.record-button").click()
        page.wait_for_timeout(2000)
        shown(page, "button.stop-button").click()
        expect(outputs).to_contain_text("confidence")
        upload(page, tmp_path / "two.wav")
        expect(outputs).to_contain_text("Address 2 (2)")
        page.screenshot(path=tmp_path / "heard.png")

        page.get_by_role("tab", name="Spell a class").click()
        choose(page, "Receiver", "sign_mnist")
        expect(shown(page, ".spelling figcaption")).to_have_text(["sign_mnist: F", "sign_mnist: C"])
        page.screenshot(path=tmp_path / "spelled.png")

        (connection := http.client.HTTPConnection("127.0.0.1", port)).request(
            "GET", "/", headers={"Host": "other"}
        )
        assert connection.getresponse().status == 400


def test_a_space_of_ones_own(clinic, tmp_path):
    with exploring("--space", clinic / "run") as (page, _):
        outputs = shown(page, ".block.outputs")
        (tmp_path / "bad.png").write_text("no picture")
        upload(page, tmp_path / "bad.png")
        expect(outputs).to_contain_text("as an image")
        page.get_by_role("tab", name="notes").click()
        shown(page, "input[type=text], textarea").first.fill("Hoot at night")
        page.keyboard.press("Enter")
        expect(outputs).to_contain_text("Address 0 (<b>owl)")
        expect(outputs.locator("audio")).to_have_count(1)
        page.screenshot(path=tmp_path / "typed.png")
