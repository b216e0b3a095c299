"""A saved model is the model that was saved, or a clear error."""

import enum
import gzip
import json
import zipfile
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from fixed_share import FixedShare

import upred
from upred.core.saving import cached, objects, recipes
from upred.core.state import Predictor

CLOSED, OPEN = upred.Alphabet("abc", end="#"), upred.Alphabet("a", end="#", open=True)
PAST, FUTURE = "aabb#ab#aaabbb#cab#" * 8 + "aab", "b#abcc#aabb#ba" * 3
FIXTURE = Path(__file__).parent / "fixtures" / "version-1.upred"


def public(package):
    return [getattr(package, name) for name in getattr(package, "__all__", ())]


LEARNERS = [
    kind
    for package in [upred, *public(upred.language)]
    for kind in public(package)
    if isinstance(kind, type)
    and issubclass(kind, Predictor)
    and kind not in (upred.Mixture, upred.FunctionModel)
]


def fed(model, sequence):
    model.feed(sequence)
    return model


def members(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def rewrite(path, contents):
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in contents.items():
            archive.writestr(name, data)


def check_round_trip(model, path, future=FUTURE):
    """The model goes on alike from the cache, with the cache removed, and without being saved."""
    model.save(path)
    with pytest.MonkeyPatch.context() as patch:
        patch.delattr(recipes, "relearned")
        quick = upred.load(path)
    rewrite(path, {name: data for name, data in members(path).items() if "cache/" not in name})
    loaded = [quick, upred.load(path)]
    for other in loaded:
        assert type(other) is type(model) and other.seen == model.seen
        assert repr(other) == repr(model) and other.alphabet == model.alphabet
        assert list(map(type, other.alphabet)) == list(map(type, model.alphabet))
        assert other.code_length(future) == pytest.approx(model.code_length(future), rel=1e-12)
    expected = model.feed_predictions(future)
    for other in loaded:
        np.testing.assert_allclose(other.feed_predictions(future), expected, rtol=0, atol=1e-12)
    return loaded


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.upred"


@pytest.mark.parametrize("kind", LEARNERS)
@pytest.mark.parametrize("alphabet", [CLOSED, OPEN], ids=["closed", "open"])
def test_every_learner_is_the_same_after_loading(kind, alphabet, path):
    future = FUTURE + "dad#e" * alphabet.open
    check_round_trip(fed(kind(alphabet), PAST), path, future)


@pytest.mark.parametrize("alphabet", [CLOSED, OPEN], ids=["closed", "open"])
@pytest.mark.parametrize(
    "make",
    [
        lambda alphabet: upred.CTW(alphabet, 3),
        lambda alphabet: upred.KT(alphabet=alphabet, order=np.int64(2)),
        lambda alphabet: upred.Compressor(alphabet, "zlib", raw=True, level=2, window=64),
        lambda alphabet: upred.Universal(alphabet, effort=2, backend="lz4"),
    ],
)
def test_parameters_are_kept(make, alphabet, path):
    check_round_trip(fed(make(alphabet), PAST), path)


@pytest.mark.parametrize("open", [False, True])
def test_a_mixture_keeps_what_each_part_learned_before(open, path):
    first, second = (upred.Alphabet(order, end="#", open=open) for order in ("abc", "cba"))
    inner = upred.Mixture([fed(upred.KT(first, 1), "ccc#"), upred.CTW(second, 2)])
    parts = [fed(inner, "ab#"), fed(upred.KT(second, 2), "abab#"), fed(upred.KT(first), "a")]
    model = fed(upred.Mixture([*parts, upred.KT(first)], [1, 2, 0, 3]), "abca#")
    for other in check_round_trip(model, path, FUTURE + "de" * open):
        np.testing.assert_allclose(other.weights, model.weights, rtol=1e-12)


@pytest.mark.parametrize("alphabet", [CLOSED, OPEN], ids=["closed", "open"])
def test_a_primed_compressor_is_primed_again(alphabet, path, monkeypatch):
    monkeypatch.setattr("upred.predictors.compressor.calibrated._CALIBRATION", 40)
    primed, plain = (upred.Compressor(alphabet, window=64) for _ in range(2))
    primed.expect_training(len(PAST))
    assert fed(primed, PAST).top() != fed(plain, PAST).top()
    check_round_trip(primed, path)


def test_integers_are_the_same_after_loading(path):
    check_round_trip(fed(upred.Integers(given=[1, 1]), [2, 3, 5, 8]), path, [13, 21, 2])


def test_a_loaded_model_is_saved_again_and_reset(path):
    for other in check_round_trip(fed(upred.CTW(OPEN), PAST), path):
        check_round_trip(other, path)
        other.reset()
        assert other.code_length(PAST) == upred.CTW(OPEN).code_length(PAST)


def test_a_model_that_has_seen_nothing_keeps_its_bound(path):
    source = upred.sources.get("bernoulli")
    upred.KT(source.alphabet).save(path)
    assert upred.load(path).bound(source, 9).bits is not None


def test_saving_in_a_trial_keeps_what_was_fed_there(path):
    with fed(upred.CTW(OPEN), "ab").trial() as model:
        check_round_trip(fed(model, PAST), path)


@pytest.mark.parametrize("open", [False, True])
def test_symbols_of_every_plain_type_survive(open, path):
    symbols = [
        "1",
        1,
        b"1",
        (1,),
        None,
        0.1,
        2.0,
        -np.inf,
        False,
        7**99,
        (),
        ("a", (None, b"\xff")),
    ]
    symbols += ["", "é", "e\u0301", "\ud83d\ude00", "😀", '{"tuple": []}']
    model = upred.KT(upred.Alphabet([] if open else symbols, end=("end", 0), open=open), 1)
    check_round_trip(fed(model, symbols * 2), path, symbols)


class Colour(enum.IntEnum):
    RED = 1


class CTW(upred.CTW):
    """A user's class, with the name of a built-in one."""


def zstd(data):
    return gzip.compress(data)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: upred.FunctionModel(2, lambda history: [0.5, 0.5]), "FunctionModel's fn"),
        (lambda: CTW(CLOSED), "a CTW"),
        (lambda: CTW(OPEN), "a CTW"),
        (lambda: FixedShare([upred.KT(2), upred.CTW(2)], 0.1), "a FixedShare"),
        (lambda: upred.Mixture([upred.KT(CLOSED), CTW(CLOSED)]), "a CTW"),
        (lambda: upred.Mixture([upred.KT(OPEN), CTW(OPEN)]), "a CTW"),
        (lambda: upred.Compressor(CLOSED, zstd), "Compressor's backend"),
        (lambda: upred.Compressor(OPEN, zstd), "Compressor's backend"),
        (lambda: upred.Universal(CLOSED, backend=zstd), "Universal's backend"),
        (lambda: upred.KT([Colour.RED, 2]), "the symbol <Colour.RED"),
        (lambda: upred.sources.get("anbn"), "only upred's own learners"),
    ],
)
def test_code_is_refused_before_anything_is_written(make, cause, tmp_path):
    with pytest.raises(ValueError, match=f"cannot save.*{cause}"):
        make().save(tmp_path / "new" / "model.upred")
    assert not list(tmp_path.iterdir())


def test_a_state_that_cannot_be_written_is_learned_again(path):
    model = fed(upred.KT(CLOSED, 1), PAST)
    model.callback = print
    model.save(path)
    assert list(members(path)) == ["model.json", "history/0"]
    assert upred.load(path).top() == model.top()


def test_another_version_ignores_the_cache(path):
    (model := fed(upred.KT(CLOSED, 1), PAST)).save(path)
    kept = {name: data for name, data in members(path).items() if "cache/" not in name}
    rewrite(path, kept | {"cache/0123/state.json": "[]", "cache/0123/arrays": ""})
    assert upred.load(path).top() == model.top()


@pytest.mark.parametrize("forged", ["arrays", "state.json", "seal", "key"])
def test_a_forged_or_foreign_state_is_not_used(forged, path, monkeypatch):
    (model := fed(upred.KT(CLOSED, 1), PAST)).save(path)
    contents = members(path)
    if forged == "key":
        monkeypatch.setattr(cached, "_KEY", "another user's key")
    else:
        name = next(name for name in contents if name.endswith(forged))
        rewrite(path, contents | {name: contents[name][:-1] + bytes([contents[name][-1] ^ 1])})
    with mock.patch.object(recipes, "relearned", wraps=recipes.relearned) as relearned:
        assert upred.load(path).top() == model.top()
    assert relearned.called


def test_a_failed_save_leaves_the_old_file(path, monkeypatch):
    upred.KT(CLOSED).save(path)
    before = path.read_bytes()

    def full(*arguments, **named):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(zipfile.ZipFile, "open", full)
    with pytest.raises(OSError, match=r"model\.upred"):
        fed(upred.KT(CLOSED), PAST).save(path)
    assert path.read_bytes() == before and list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("cache", [False, True])
def test_damage_gives_an_error_or_changes_nothing(cache, path):
    (model := fed(upred.KT(CLOSED, 1), PAST)).save(path, cache)
    whole, refused = path.read_bytes(), 0
    for at in range(0, len(whole), len(whole) // 700 + 1):
        path.write_bytes(whole[:at])
        with pytest.raises(ValueError, match=r"model\.upred: it is damaged, cut short"):
            upred.load(path)
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 0x11]) + whole[at + 1 :])
        try:
            assert upred.load(path).top() == model.top()
        except ValueError as error:
            assert "cannot load" in str(error)
            refused += 1
    assert refused > 200


def edited(path, change):
    upred.KT(CLOSED).save(path, cache=False)
    header = json.loads((contents := members(path))["model.json"])
    change(header)
    rewrite(path, contents | {"model.json": json.dumps(header)})
    return path


def test_a_newer_file_asks_for_an_upgrade(path):
    with pytest.raises(ValueError, match=r"upred 9\.0 wrote it in version 2.*upgrade"):
        upred.load(edited(path, lambda header: header.update(version=2, written_by="9.0")))


@pytest.mark.parametrize("name", ["upred.Newer", "upred.read", "upred.Grammar", "builtins.print"])
def test_a_file_names_only_learners(name, path):
    with pytest.raises(ValueError, match=f"no learner '{name}'"):
        upred.load(edited(path, lambda header: header["model"].update({"class": name})))


@pytest.mark.parametrize(
    "name", ["pathlib:Path", "upred.core.alphabet:Enum", "upred.core.checks:agree", "upred.cli:app"]
)
def test_a_cache_names_only_upred_s_classes(name):
    with pytest.raises(ValueError, match="not one of upred's classes"):
        objects.Reader(None).value(["class", *name.split(":")])


def test_a_file_of_version_1_opens():
    """It is compared with the same calls today, so better learners do not break it."""
    alphabet = upred.Alphabet(["a", 1, b"\xff", (None, 0.5)], end="\n", open=True)
    trained = fed(upred.CTW(alphabet, depth=3), ["a", 1, "a", 1, "\n"])
    expected = upred.Mixture([trained, upred.KT(alphabet, order=1)], [1, 3])
    expected.feed(["a", "new", 2**70, b"\xff", "\n", (None, 0.5), "a"])
    loaded = upred.load(FIXTURE)
    assert loaded.alphabet == expected.alphabet and loaded.seen == 7
    np.testing.assert_allclose(loaded.predict(), expected.predict(), rtol=0, atol=1e-12)
