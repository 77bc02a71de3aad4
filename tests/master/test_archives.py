import struct
import zipfile

import pytest
from foreign_systems import component, ssd, strict_files, system, write_ssp, zipped

import brakebench as bb
from brakebench._support.cache_locks import LOCK_FILE
from brakebench.master import simulate
from brakebench.master.archive import unpacked

WHOLE = zipped({"a.txt": "some text " * 100, "b/c.txt": "more"})


def claiming(size, padding=0):
    """An archive whose first member declares a size that it does not have."""
    data = bytearray(zipped({"a.txt": "text " * 100, "padding": bytes(padding)}, zipfile.ZIP_STORED))
    struct.pack_into("<I", data, data.index(b"PK\x01\x02") + 24, size)
    return bytes(data)


def encrypted():
    data = bytearray(WHOLE)
    data[data.index(b"PK\x01\x02") + 8] |= 1
    return bytes(data)


BAD = {
    "empty": (b"", "not a zip"),
    "text": (b"<html>", "not a zip"),
    "end cut off": (WHOLE[:-30], "cut-off"),
    "start cut off": (WHOLE[20:], "cut-off"),
    "damaged": (WHOLE[:40] + b"\xff\xff\xff" + WHOLE[43:], "broken"),
    "larger than declared": (claiming(10), "broken"),
    "parent": (zipped({"a/../../b": ""}), "leaves the archive's folder"),
    "parent on Windows": (zipped({"..\\b": ""}), "leaves the archive's folder"),
    "absolute": (zipped({"/b": ""}), "leaves the archive's folder"),
    "drive": (zipped({"a/C:b": ""}), "leaves the archive's folder"),
    "file, then folder": (zipped({"a": "", "a/b": ""}), "both a file and a folder"),
    "folder, then file": (zipped({"a/b": "", "a": ""}), "both a file and a folder"),
    "long name": (zipped({"a" * 300: ""}), "255 for a name"),
    "too large": (claiming(3 * 1024**3), "limit of 2 GiB"),
    "packed too well": (claiming(1024**3), "100 times its size"),
    "bzip2": (zipped({"a": ""}, zipfile.ZIP_BZIP2), "not packed by deflate"),
    "encrypted": (encrypted(), "encrypted"),
}


@pytest.mark.parametrize("case", BAD)
def test_a_bad_archive_is_refused_by_name_and_leaves_nothing(tmp_path, monkeypatch, case):
    monkeypatch.setenv("BRAKEBENCH_CACHE", str(tmp_path / "cache"))
    content, message = BAD[case]
    (tmp_path / "bad.ssp").write_bytes(content)
    with pytest.raises(bb.InputError, match=rf"bad\.ssp: .*{message}"):
        simulate(tmp_path / "bad.ssp", 1, 1)
    assert [file.name for file in tmp_path.rglob("*") if file.is_file() and file.name != LOCK_FILE] == ["bad.ssp"]


def test_a_broken_fmu_is_named_by_its_place_in_the_ssp(tmp_path):
    path = write_ssp(tmp_path, ssd(system("top", component("a"))), {"resources/strict.fmu": WHOLE[:-30]})
    with pytest.raises(bb.InputError, match=r"system\.ssp/resources/strict\.fmu: not a zip"):
        simulate(path, 1, 1)


def test_archives_inside_one_another_share_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr("brakebench.master.archive.Allowance.__init__.__defaults__", (10**9, 150))
    many = zipped({**strict_files(), **{f"resources/{number}": "" for number in range(100)}})
    top = system("top", component("a", source="a.fmu") + component("b", source="b.fmu"))
    with pytest.raises(bb.InputError, match=r"b\.fmu: unpacks past the limit"):
        simulate(write_ssp(tmp_path, ssd(top), {"a.fmu": many, "b.fmu": many}), 1, 1)


@pytest.mark.parametrize(
    ("files", "message"),
    [({}, "no SystemStructure.ssd"), ({"B.ssd": ""}, "it has B.ssd"), ({"modelDescription.xml": ""}, "is an FMU")],
)
def test_an_archive_that_is_no_ssp_is_told_apart(tmp_path, files, message):
    (tmp_path / "a.ssp").write_bytes(zipped(files))
    with pytest.raises(bb.InputError, match=message):
        simulate(tmp_path / "a.ssp", 1, 1)


def test_backslashes_are_folders_and_a_link_is_a_plain_file(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("a\\b.txt", "text")
        archive.writestr(link := zipfile.ZipInfo("link"), "../outside")
        link.external_attr = 0o120777 << 16
    folder = unpacked(tmp_path / "a.zip")
    assert [(folder / name).read_bytes() for name in ("a/b.txt", "link")] == [b"text", b"../outside"]
