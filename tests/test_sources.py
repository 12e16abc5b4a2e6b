"""Folders, tables and archives, as users save them."""

import io
import shutil
import unicodedata

import numpy as np
import own
import pandas as pd
import pytest
import tiny
from hypothesis import given
from hypothesis import strategies as st

import ciir
from ciir.data import arrays
from ciir.data.arrays import to_uint8
from ciir.data.image import encode_png
from ciir.data.items import read_items
from ciir.data.modality import as_samples
from ciir.data.opening import Source


def contents(dataset):
    return dataset.classes, dataset.modality.shape, [split.digest() for split in dataset.splits.values()]


def test_clutter_changes_nothing_in_a_folder(tmp_path):
    folder = own.save_pictures(tmp_path / "my pictures")
    clean = ciir.Dataset.from_folder(folder)
    assert (clean.name, clean.classes) == ("my pictures", ("<b>owl", "cat", "dög 2", "dög 10"))
    for name in (
        "README.md",
        "cat/README.txt",
        "cat/Thumbs.db",
        "cat/._0.png",
        ".git/a.png",
        "__MACOSX/a.png",
    ):
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text("no picture")
    (folder / "cat/3.png").rename(folder / "cat/3.PNG")
    (folder / "dög 2").rename(folder / unicodedata.normalize("NFD", "dög 2"))
    assert ciir.Dataset.from_folder(folder).classes == clean.classes
    (folder / unicodedata.normalize("NFD", "dög 2")).rename(folder / "dög 2")
    assert contents(ciir.Dataset.from_folder(folder)) == contents(clean)


def test_a_given_test_folder_is_kept_whole_and_never_learned_from(tmp_path):
    own.save_pictures(tmp_path / "a" / "Train", per_class=30)
    own.save_pictures(tmp_path / "a" / "test", per_class=5)
    shutil.copy(tmp_path / "a/test/cat/0.png", tmp_path / "a/Train/cat/copy.png")
    assert list(map(len, ciir.Dataset.from_folder(tmp_path / "a").splits.values())) == [84, 12, 24, 20]


def test_a_bad_folder_is_named(tmp_path):
    folder = own.save_pictures(tmp_path / "a")
    (folder / "cat/3.png").write_bytes(b"")
    with pytest.raises(ciir.CiirError, match=r"cat/3\.png"):
        ciir.Dataset.from_folder(folder)
    for index in range(12):
        (folder / f"cat/{index}.png").unlink()
    with pytest.raises(ciir.CiirError, match="'cat' has 8 distinct samples"):
        ciir.Dataset.from_folder(folder)
    for cat, classes in ((None, 3), (0, 4)):
        class_map = dict(zip(own.NAMES, (cat, 0, 1, 2), strict=True))
        assert len(ciir.Dataset.from_folder(folder, class_map=class_map).classes) == classes


ROWS = [["label", "width", "depth"], *(["ab"[i % 2], f"{i}.25", f"-{i % 7}.5"] for i in range(40))]
CLEAN = "".join(",".join(row) + "\n" for row in ROWS)
SAVED = {
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "empty rows": "\n" + CLEAN.replace("\na,2.25", "\n,,\n\na,2.25") + ",,\n",
    "letter case": CLEAN.replace("label,width", " Label ,WIDTH"),
    "a title": "Measurements\n" + CLEAN,
    "a padded title": "Pipes, 2026;;\n;;\n" + CLEAN.replace(",", ";"),
    "row numbers": "".join(f"{index or 'id'},{line}\n" for index, line in enumerate(CLEAN.split())),
}


def from_text(tmp_path, text, **options):
    (tmp_path / "a.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return ciir.Dataset.from_csv(tmp_path / "a.csv", **options)


@pytest.mark.parametrize("form", SAVED)
def test_a_table_as_spreadsheets_save_it(form, tmp_path):
    saved, clean = from_text(tmp_path, SAVED[form]), from_text(tmp_path, CLEAN)
    assert (contents(saved), saved.modality) == (contents(clean), clean.modality)
    rows = clean.train.sources
    assert clean.modality.means == pytest.approx((np.mean(rows + 0.25), np.mean(-(rows % 7) - 0.5)))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN.replace("a,2.25", ",2.25"), "row 4: 'label' is empty"),
        (CLEAN.replace("a,2.25", "a,NaN"), "row 4: 'NaN' in 'width' is no number"),
        (CLEAN.replace("a,2.25", "a,"), "row 4: '' in 'width'"),
        (CLEAN.replace("a,2.25", "a,2,25"), "row 4: more cells"),
        (CLEAN.replace("a,2.25", 'a,"2,250"'), "row 4: .* --decimal"),
        (CLEAN.replace("label", "kind"), "--label"),
        ("Pipes, old\n" + CLEAN, "--skip-rows"),
        (CLEAN.replace(".25", " cm"), "--input"),
        (CLEAN.replace("a,", "ä,").encode("cp1252"), "--encoding"),
        (CLEAN.replace("a,2.25", 'a,"2.25'), "quotes"),
        ("", "needs a header"),
        ("label,path\na,one.png\nb,two.png\n", "row 2: there is no file"),
        ("label,clip\na,a.csv\nb,a.csv\n", "Cannot read files like"),
        ("".join(f"{i or 'No'},{line}\n" for i, line in enumerate(CLEAN.split())), "Say so with --input"),
    ],
    ids=range(14),
)
def test_what_a_table_leaves_open_is_named(text, cause, tmp_path):
    with pytest.raises(ciir.CiirError, match=cause):
        from_text(tmp_path, text)


def test_a_table_of_paths_with_groups(tmp_path):
    files = sorted(own.save_pictures(tmp_path / "scans").rglob("*.png"))
    rows = [f"{f.relative_to(tmp_path)},{f.parent.name},patient {int(f.stem) // 2}" for f in files]
    dataset = from_text(tmp_path, "\n".join(["file,class,patient", *rows]), group="patient")
    patients = [{int(files[row].stem) // 2 for row in split.sources} for split in dataset.splits.values()]
    assert dataset.modality.kind == "image"
    assert list(map(len, patients)) in ([5, 1, 2, 2], [6, 1, 2, 1])


def test_an_npz_gives_what_its_arrays_give_and_runs_no_code(tmp_path, monkeypatch):
    x, y = tiny.blobs("a")
    np.savez(tmp_path / "a.npz", X=x, y=y)
    assert contents(Source.parse(str(tmp_path / "a.npz")).open()) == contents(tiny.dataset("a"))
    np.savez(tmp_path / "b.npz", x_train=x[40:], y_train=y[40:], x_test=x[:40], y_test=y[:40])
    assert sorted(ciir.Dataset.from_npz(tmp_path / "b.npz").test.labels) == sorted(y[:40])
    np.savez(tmp_path / "c.npz", x=x, y=y.astype(object))
    with pytest.raises(ciir.CiirError, match="allow_pickle=False"):
        ciir.Dataset.from_npz(tmp_path / "c.npz")
    monkeypatch.setattr(arrays, "MAX_BYTES", 1000)
    with pytest.raises(ciir.CiirError, match="the limit is"):
        ciir.Dataset.from_npz(tmp_path / "a.npz")


def test_a_prepared_tfds_dataset(tmp_path, monkeypatch):
    import tensorflow_datasets as tfds

    monkeypatch.setattr(tfds.core.utils.gcs_utils, "_is_gcs_disabled", True)  # preparing would ask Google
    x, y = tiny.blobs("a")

    class Blobs(tfds.core.GeneratorBasedBuilder):
        VERSION = tfds.core.Version("1.0.0")

        def _info(self):
            features = {
                "image": tfds.features.Image(shape=(12, 12, 1)),
                "label": tfds.features.ClassLabel(names=[*"wxyz"]),
            }
            return tfds.core.DatasetInfo(builder=self, features=tfds.features.FeaturesDict(features))

        def _split_generators(self, _):
            return {
                "train": self._generate_examples(range(40, 240)),
                "test": self._generate_examples(range(40)),
            }

        def _generate_examples(self, rows):
            return ((row, {"image": io.BytesIO(encode_png(x[row])), "label": y[row]}) for row in rows)

    Blobs(data_dir=tmp_path, file_format="array_record").download_and_prepare(
        download_config=tfds.download.DownloadConfig(try_download_gcs=False)
    )
    dataset = Source.parse(str(tmp_path / "blobs/1.0.0")).open()
    assert (dataset.name, dataset.classes) == ("blobs", tuple("wxyz"))
    assert {(a.tobytes(), k) for a, k in zip(dataset.test.x, dataset.test.labels, strict=True)} == {
        (a.tobytes(), k) for a, k in zip(to_uint8(x[:40]), y[:40], strict=True)
    }


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda x, y: (x * 255, y), "value_range"),
        (lambda x, y: (x * 2 - 1, y), "value_range"),
        (lambda x, y: ((x > 0.3).astype(np.uint8), y), "reach only 1"),
        (lambda x, y: (x.transpose(0, 3, 1, 2), y), "channels last"),
        (lambda x, y: (x, [None, *y[1:]]), "sample 0 has no label"),
        (lambda x, y: (x, np.arange(240)), "2 to 200 classes"),
        (lambda x, y: (x[:, 0, :, 0] * np.where(y == 2, np.nan, 1)[:, None], y), "Sample 2 holds NaN"),
    ],
)
def test_bad_arrays_are_refused(change, cause):
    with pytest.raises(ciir.CiirError, match=cause):
        ciir.Dataset.from_arrays(*change(*tiny.blobs("a")), name="a")


@given(st.lists(st.integers(10, 300), min_size=2, max_size=5), st.integers(0, 99), st.booleans())
def test_splits_share_out_every_sample_and_keep_duplicates_and_groups_together(sizes, seed, grouped):
    rng, labels = np.random.default_rng(seed), np.repeat(np.arange(len(sizes)), sizes)
    rows = np.concatenate([np.arange(len(labels)), rng.integers(len(labels), size=30)])
    groups = rows % 9 if grouped else None
    dataset = ciir.Dataset.from_arrays(rows[:, None], labels[rows], name="a", groups=groups, seed=seed)
    splits = dataset.splits.values()
    assert sorted(np.concatenate([split.sources for split in splits])) == list(range(len(rows)))
    for keys in (rows, *[groups] * grouped):
        assert sum(len(set(keys[split.sources])) for split in splits) == len(set(keys))
    assert all(set(split.labels) == set(labels) for split in splits)
    assert all((split.labels == labels[rows][split.sources]).all() for split in splits)


def test_too_few_groups_are_refused():
    with pytest.raises(ciir.CiirError, match="has 3 groups"):
        ciir.Dataset.from_arrays(*own.vectors(), name="a", groups=np.arange(160) % 3)


def test_a_class_may_be_called_train_and_sounds_may_have_transcripts(tmp_path):
    for path in list(own.save_sounds(tmp_path / "a", ("bus", "train")).rglob("*.wav")):
        path.with_suffix(".txt").write_text(path.parent.name)
    dataset = ciir.Dataset.from_folder(tmp_path / "a")
    assert (dataset.classes, dataset.modality.kind) == (("bus", "train"), "audio")


def test_a_shuffled_data_frame_keeps_its_rows_together():
    (texts, labels), skip = own.texts(), {"0": 0, "1": 1, "2": None, "3": 2}
    frame = pd.DataFrame(own.vectors()[0]).assign(text=texts, label=labels).sample(frac=1, random_state=0)
    for x in (frame.text, frame[list(range(6))]):
        given, plain = (
            ciir.Dataset.from_arrays(each, frame.label, name="a", class_map=skip)
            for each in (x, x.to_numpy().tolist())
        )
        assert contents(given) == contents(plain)


def test_a_vocabulary_comes_from_the_train_split_alone():
    dataset = ciir.Dataset.from_arrays([f"w{row}" for row in range(40)], np.arange(40) % 2, name="a")
    assert set(dataset.modality.vocabulary) == {f"w{row}" for row in dataset.train.sources}


def test_pictures_of_mixed_sizes_and_masks_are_prepared_later_as_they_were_in_training():
    x, y = tiny.blobs("a")
    mixed = [sample.repeat(1 + row % 2, axis=0) for row, sample in enumerate(x)]
    masks = (np.random.default_rng(0).random(x.shape) > 0.5).astype(np.uint8)
    for samples, options in ((mixed, {}), (masks, {"value_range": (0, 1)})):
        dataset = ciir.Dataset.from_arrays(samples, y, name="a", **options)
        np.testing.assert_array_equal(
            to_uint8(as_samples(dataset.modality, samples))[dataset.test.sources], dataset.test.x
        )


def test_a_later_table_is_read_as_the_first_was(tmp_path):
    dataset = from_text(tmp_path, SAVED["semicolons and decimal commas"], decimal=",")
    (tmp_path / "b.csv").write_text("depth;width\n2;1.250\n")
    (item,) = read_items(dataset.modality, [tmp_path / "b.csv"])
    np.testing.assert_allclose(dataset.modality.present(item.x[None]), [[1250, 2]], rtol=1e-5)
    (tmp_path / "b.csv").write_text("depth;width\n2;1.25\n")
    assert "is no number" in str(next(read_items(dataset.modality, [tmp_path / "b.csv"])))
    (tmp_path / "b.csv").write_text("text\nred\nred; blue\nblue\n")
    assert len(list(read_items(ciir.Text(("red", "blue")), [tmp_path / "b.csv"]))) == 3


def test_splits_are_not_taken_for_classes_nor_paths_for_words_nor_a_label_for_a_group(tmp_path):
    with pytest.raises(ciir.CiirError, match="splits without classes"):
        ciir.Dataset.from_folder(own.save_pictures(tmp_path / "a", ("train", "test")))
    with pytest.raises(ciir.CiirError, match="must be the only --input"):
        from_text(tmp_path, "label,scan,text\nx,x/1.png,a\ny,y/1.png,b\n", inputs=["scan", "text"])
    with pytest.raises(ciir.CiirError, match="starts with numbers"):
        from_text(tmp_path, "0.5,2\n1.5,3\n")
    assert from_text(tmp_path, CLEAN.replace("label", "Group"), label="Group").classes == ("a", "b")
