from __future__ import annotations

from io import BytesIO
from pathlib import Path

import pytest

from ansible_collections.gpufleet.stack.plugins.plugin_utils._diagnosis.known_failures import KnownFailures

CATALOG = Path(__file__).parents[2] / "catalog"


def load(folder: Path, text: str) -> KnownFailures:
    (folder / "failures.yml").write_text(text)
    return KnownFailures.load([CATALOG, folder])


def test_a_folder_needs_no_failures(tmp_path: Path) -> None:
    assert KnownFailures.load([tmp_path]).diagnose(BytesIO(b"error: odd")) == ([], "error: odd")


def test_an_entry_is_added_and_can_explain_a_built_in_one(tmp_path: Path) -> None:
    known = load(
        tmp_path,
        r"""
        - id: scratch-quota
          remedy: Ask for more scratch space.
          capture: '/scratch/(?P<user>\w+)'
          advice: [{say: "Run: lfs quota -u $user"}]
          explains: disk-full
          signs: [{says: quota exceeded, line: /scratch/}]
        """,
    )
    line = "cp: /scratch/ann/a: Disk quota exceeded"
    remedy = "Ask for more scratch space. Run: lfs quota -u ann"
    assert known.diagnose(BytesIO(line.encode())).causes == [
        {"id": "scratch-quota", "evidence": line, "remedy": remedy}
    ]


def test_an_entry_replaces_the_one_with_its_id(tmp_path: Path) -> None:
    known = load(tmp_path, "- {id: disk-full, remedy: Call us.}")
    assert known.remedy("disk-full") == "Call us."
    assert known.diagnose(BytesIO(b"No space left on device")).causes == []


@pytest.mark.parametrize(
    ("fields", "complaint"),
    [
        ("remedy: r, sign: []", "unknown key sign"),
        ("signs: []", "missing key remedy"),
        ("remedy: 3", "remedy must be text"),
        ("remedy: r, signs: [text]", "expected a mapping"),
        ("remedy: r, signs: [{says: []}]", "at least one phrase"),
        ("remedy: r, signs: [{says: a, line: '('}]", "line is a bad pattern"),
        ("remedy: r, signs: [{says: a, strength: sure}]", "strength must be one of certain, likely, hint"),
        ("remedy: r, explains: [nothing]", "explains unknown id nothing"),
        ("remedy: r, advice: [{say: $nothing}]", "neither a fact nor captured"),
        ("remedy: r, advice: [{say: $(id)}]", "for a dollar sign"),
        ("remedy: r, advice: [{say: a, when: {nothing: b}}]", "unknown key nothing"),
        ("remedy: r}\n- {id: ours, remedy: r", "is already in"),
    ],
)
def test_a_bad_entry_is_refused_by_file_and_name(tmp_path: Path, fields: str, complaint: str) -> None:
    with pytest.raises(ValueError, match=rf"failures\.yml: entry ours: .*{complaint}"):
        load(tmp_path, f"- {{id: ours, {fields}}}")


@pytest.mark.parametrize(("text", "complaint"), [("- [", " is not YAML"), ("id: ours", ": must be a list")])
def test_a_bad_file_is_refused_by_name(tmp_path: Path, text: str, complaint: str) -> None:
    with pytest.raises(ValueError, match=rf"failures\.yml{complaint}"):
        load(tmp_path, text)
