import pytest

from genmc.io.atomic import atomic_file, new_folder


def write_then_stop(writer, name=""):
    with writer as partial:
        (partial / name).write_text("half")
        raise KeyboardInterrupt


def test_an_interrupted_file_leaves_the_earlier_one_whole(tmp_path):
    with atomic_file(tmp_path / "a.csv") as partial:
        partial.write_text("first")
    with pytest.raises(KeyboardInterrupt):
        write_then_stop(atomic_file(tmp_path / "a.csv"))
    assert [path.read_text() for path in tmp_path.iterdir()] == ["first"]


def test_an_interrupted_folder_leaves_nothing(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        write_then_stop(new_folder(tmp_path / "runs" / "out"), "a.csv")
    assert not list(tmp_path.iterdir())


def test_a_folder_is_filled_once_and_never_overwritten(tmp_path):
    with new_folder(tmp_path) as partial:
        (partial / "a.csv").write_text("first")
    for taken in (tmp_path, tmp_path / "a.csv"):
        with pytest.raises(ValueError, match="already exists"):
            write_then_stop(new_folder(taken), "a.csv")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["first"]
