"""Ordinary image files give the same answer as clean ones."""

import numpy as np
import PIL.Image
import PIL.ImageDraw
import PIL.ImageFont
import pytest

import ciir
from ciir.data import image
from ciir.data.modality import as_samples

GREY = ciir.Image(16, 16)
CLEAN = (np.add.outer(np.arange(16) * 12, np.arange(16) * 3) + 10).astype(np.uint8)


def picture():
    return PIL.Image.fromarray(CLEAN)


def rotated(path):
    exif = PIL.Image.Exif()
    exif[0x0112] = 6
    picture().transpose(PIL.Image.Transpose.ROTATE_90).save(path, exif=exif, quality=98)


FORMS = {
    "a.png": picture().save,
    "a.PNG": picture().save,
    "a.jpg": picture().save,
    "a.JPEG": picture().convert("RGB").save,
    "a.webp": picture().save,
    "a.tiff": picture().save,
    "cmyk.tif": picture().convert("CMYK").save,
    "rgb.png": picture().convert("RGB").save,
    "opaque.png": picture().convert("RGBA").save,
    "palette.gif": picture().convert("P").save,
    "16-bit.png": PIL.Image.fromarray(CLEAN.astype(np.uint16) * 257).save,
    "16-bit.tif": PIL.Image.fromarray(CLEAN.astype(np.uint16) * 257).save,
    "rotated.jpg": rotated,
    "large.jpg": picture().resize((1600, 900)).save,
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_clean_picture(name, tmp_path):
    FORMS[name](tmp_path / name)
    np.testing.assert_allclose(as_samples(GREY, [tmp_path / name])[0, ..., 0].astype(int), CLEAN, atol=5)


@pytest.mark.parametrize("shade", [0, 255])
def test_strokes_on_a_transparent_ground_stand_out(shade, tmp_path):
    strokes = 255 * np.eye(16, dtype=np.uint8)
    PIL.Image.fromarray(np.dstack([np.full_like(strokes, shade), strokes])).save(tmp_path / "a.png")
    np.testing.assert_array_equal(GREY.read(tmp_path / "a.png")[..., 0], strokes if shade else 255 - strokes)


def test_the_working_size_colour_and_depth_follow_the_files(tmp_path):
    paths = [tmp_path / f"{index}.png" for index in range(3)]
    for path, size in zip(paths, ((200, 100), (400, 200), (50, 60)), strict=True):
        picture().convert("RGB").resize(size).save(path)
    assert ciir.Image.suiting(paths, None).shape == (16, 32, 1)
    PIL.Image.new("RGB", (200, 100), "red").save(paths[0])
    assert ciir.Image.suiting(paths, 64).shape == (32, 64, 3)
    PIL.Image.fromarray(CLEAN.astype(np.uint16) * 16).save(paths[0])  # 12 bits, as X-rays have
    np.testing.assert_allclose(
        ciir.Image.suiting(paths[:1], None).read(paths[0])[..., 0] * 1.0, CLEAN, atol=1
    )


@pytest.mark.parametrize("digit", range(10))
def test_a_large_off_centre_digit_in_dark_ink_reaches_its_address(digit, shipped, tmp_path):
    paper, strokes = PIL.Image.new("RGB", (1200, 900), (236, 232, 220)), shipped.sample(digit, "mnist")[0]
    paper.paste((20, 30, 110), (700, 20), image.as_picture(strokes).resize((480, 480)))
    paper.save(tmp_path / "photo.jpg")
    assert shipped.route([tmp_path / "photo.jpg"], "mnist").address == [digit]
    assert shipped.route(np.asarray(paper)[None], "mnist").address == [digit]


def test_only_a_dataset_that_asks_is_inverted_and_centred(shipped):
    digits = shipped.sample(np.arange(10), "mnist", 10, diversity=0)
    np.testing.assert_array_equal(shipped.member("mnist").modality.prepare(digits), digits)
    assert shipped.route(1 - digits, "mnist").address.tolist() == list(range(10))
    np.testing.assert_array_equal(ciir.Image(28, 28).prepare(1 - digits), 1 - digits)


@pytest.mark.parametrize("shade", [0, 0.5, 1])
def test_a_blank_is_unfamiliar_to_every_dataset(shipped, shade):
    for member in shipped.members:
        assert not shipped.route(np.full((1, *member.modality.shape), shade * 1.0), member.name).familiar


def test_a_sample_of_the_wrong_dataset_is_unfamiliar(shipped):
    hands = shipped.sample(np.arange(50) % 10, "sign_mnist", 50)
    assert shipped.route(hands, "sign_mnist").familiar.mean() > 0.7
    assert max(shipped.route(hands, name).familiar.mean() for name in ("mnist", "fashion_mnist")) < 0.2


def test_bad_and_oversized_files_are_named(tmp_path, monkeypatch):
    picture().save(tmp_path / "big.png")
    (tmp_path / "cut.png").write_bytes((tmp_path / "big.png").read_bytes()[:-30])
    with pytest.raises(ciir.CiirError, match=r"cut\.png as an image"):
        GREY.read(tmp_path / "cut.png")
    monkeypatch.setattr(image, "MAX_PIXELS", 100)
    with pytest.raises(ciir.CiirError, match=r"big\.png.*limit of 100 pixels"):
        GREY.read(tmp_path / "big.png")


def test_one_colour_picture_with_channels_first_is_refused():
    with pytest.raises(ciir.CiirError, match="channels last"):
        ciir.Image(16, 16, 3).prepare(np.zeros((3, 16, 16)))
