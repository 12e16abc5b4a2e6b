import tomllib

import own
import pytest

import ciir
from ciir.data.class_map_file import drafted
from ciir.data.classes import matched
from ciir.data.placing import placed_beside, placed_together

KNOWN = [("Bearing wear", "Café", "T-shirt", "leak"), ("0", "1", "2", "3")]


def named(name, *classes):
    x, labels = own.vectors(classes=len(classes))
    return ciir.Dataset.from_arrays(x, [classes[k] for k in labels], name=name)


@pytest.mark.parametrize(
    ("classes", "addresses"),
    [
        (["LEAK", "bearing_wear", "cafe\u0301", "t shirt"], [3, 0, 1, 2]),
        (["2", "3"], [2, 3]),
        (["R", "S", "T", "U"], [0, 1, 2, 3]),
        (["dog", "leaf"], [0, 1]),
    ],
)
def test_names_that_all_match_or_share_nothing_are_placed(classes, addresses):
    assert matched(classes, KNOWN, 4) == (dict(zip(classes, addresses, strict=True)), {})


@pytest.mark.parametrize(
    ("classes", "first"),
    [
        (["worn_bearing", "owl"], 0),
        (["leak", "owl"], 3),
        (["leaks", "owl"], 3),
        (["cafe", "owl"], 1),
        (["3", "4"], 3),
        (["03", "02"], 3),
        (["three", "two"], 3),
        (["digit 3", "digit 2"], 3),
        (["leak", "Leak"], 3),
        (["-1", "1"], 0),
    ],
)
def test_partial_and_near_matches_are_in_doubt_with_a_guess(classes, first):
    addresses, doubts = matched(classes, KNOWN, 4)
    assert doubts
    assert addresses[classes[0]] == first
    assert len(set(addresses.values())) == len(classes)


def test_a_new_space_has_as_many_addresses_as_its_data_needs():
    few, many = placed_together([named("few", "c", "b"), named("many", "a 10", "a 2", "b", "c")], {})
    assert (few.classes, many.classes) == ((None, None, "b", "c"), ("a 2", "a 10", "b", "c"))
    assert set(few.train.labels) == {2, 3}


def test_a_map_merges_and_leaves_out():
    dataset = named("a", "w", "x", "y", "z")
    placed = placed_beside(dataset, {"b": KNOWN[0]}, {"w": 3, "x": None, "y": 3, "z": 0})
    assert placed.classes == ("z", None, None, "w + y")
    assert [int((placed.test.labels == k).sum()) for k in range(4)] == [6, 0, 0, 12]


@pytest.mark.parametrize(
    ("class_map", "cause"),
    [
        ({"cat": 0, "dog": 4}, "from 0 to 3"),
        ({"cat": 0, "dog": -1}, "from 0 to 3"),
        ({"cat": 0, "dog": "1"}, "from 0 to 3"),
        ({"cat": 0}, "lacks 'dog'"),
        ({"cat": 0, "dgo": 1}, "Did you mean 'dog'"),
        ({"cat": 0, "dog": 0}, "fewer than 2"),
    ],
)
def test_a_bad_map_is_refused(class_map, cause):
    with pytest.raises(ciir.CiirError, match=cause):
        placed_beside(named("a", "cat", "dog"), {"b": KNOWN[0]}, class_map)


def test_too_many_classes_are_refused_with_the_ways_out_and_a_draft_that_keeps_every_name():
    classes = ('a "b"', "c\nd", "e\\f", "g#h", "i\x7f")
    with pytest.raises(ciir.ClassMapNeeded, match="ciir train, or merge") as refusal:
        placed_beside(named("my set", *classes), {"b": KNOWN[0]}, None)
    assert tomllib.loads(drafted(refusal.value.drafts)) == {
        "my set": dict(zip(classes, (0, 1, 2, 3, "skip"), strict=True))
    }


def test_a_map_that_a_dataset_was_read_with_places_it():
    dataset = ciir.Dataset.from_arrays(*own.vectors(classes=2), name="a", class_map={"0": 3, "1": 1})
    assert placed_beside(dataset, {"b": KNOWN[1]}, None).classes == (None, "1", None, "0")
    assert placed_together([dataset], {})[0].classes == (None, "1", None, "0")
