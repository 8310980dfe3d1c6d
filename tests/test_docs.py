"""Keeps the manual true: its links, its list of commands and names, and its examples."""

import json
import re
import shlex
import tomllib
from pathlib import Path
from types import SimpleNamespace

import pytest

import trajdebug
from trajdebug.cli import COMMANDS, build_parser, main
from trajdebug.diagnosis import accuracy
from trajdebug.plugin import Context

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("samples/**/README.md")])


def read(name):
    return (ROOT / name).read_text(encoding="utf-8")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", read(page)):
        file = page.parent / target if target else page
        assert file.exists(), target
        headings = re.findall(r"(?m)^#+ (.*)", read(file)) if anchor else []
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_readme_lists_every_page():
    assert [
        page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in read("README.md")
    ] == []


def test_every_command_and_public_name_is_documented():
    manual = "".join(map(read, PAGES))
    assert [command for command in COMMANDS if not re.search(f"(trajdebug |`){command}\\b", manual)] == []
    assert [name for name in trajdebug.__all__ if f"`{name}`" not in read("docs/reference.md")] == []
    assert all(getattr(trajdebug, name) for name in trajdebug.__all__)


def test_the_api_example_runs(monkeypatch, capsys):
    monkeypatch.chdir(ROOT)
    exec(re.search(r"```python\n(.*?)```", read("docs/reference.md"), re.DOTALL)[1], {})
    printed = capsys.readouterr().out
    assert printed.startswith("10 evidence")
    assert "issue_refund" in printed.partition("\n")[2]


def found(pattern):
    return [each for page in PAGES for each in re.findall(pattern, read(page))]


@pytest.mark.parametrize("session", found(r"(?s)```console\n(.*?)```"), ids=lambda session: session[:40])
def test_the_output_shown_is_real(session, monkeypatch, capsys):
    """A line of "…" stands for lines left out."""
    monkeypatch.chdir(ROOT)
    for command, shown in re.findall(r"(?ms)^\$ \S+ ([^\n]*)\n(.*?)(?=^\$|\Z)", session):
        assert main(shlex.split(command)) == 0
        printed = " ".join(capsys.readouterr().out.split())
        for part in re.split(r"(?m)^ *…$", shown):
            assert " ".join(part.split()) in printed


def test_the_commands_shown_parse():
    commands = found(rf"(?m)^trajdebug ((?:{'|'.join(COMMANDS)})\b.*)")
    assert commands
    for command in commands:
        words = shlex.split(command, comments=True)
        build_parser(words[0]).parse_args(words)


@pytest.mark.parametrize("command", ["analyze", "compare", "repair", "state", "patterns"])
def test_the_json_keys_listed_are_printed(command, monkeypatch, capsys):
    monkeypatch.chdir(ROOT / "samples/logs")
    assert main(["analyze", "--quiet", "boot-refund.json"]) == 0
    arguments = {"compare": ["boot-refund.json", "--against", "boot-refund-passed.json"], "patterns": []}
    capsys.readouterr()
    assert main([command, "--json", *arguments.get(command, ["boot-refund.json"])]) == 0
    row = re.search(rf"(?m)^\| `{command}` \|(.*)", read("docs/reference.md"))[1]
    assert set(re.findall(r"\w+", row)) <= set(json.loads(capsys.readouterr().out.splitlines()[0]))


def test_the_readme_has_the_measured_accuracy():
    assert f"| The rules | {accuracy.FIRST_CHOICE} | {accuracy.AMONG_THREE} |" in read("README.md")
    assert f"constant guess | {accuracy.CONSTANT_GUESS} |" in read("README.md")


def test_the_architecture_page_has_the_import_layers():
    layers = tomllib.loads(read("pyproject.toml"))["tool"]["importlinter"]["contracts"][0]["layers"]
    rows = re.findall(r"(?m)^\| (`.*?) \|", read("docs/architecture.md"))
    assert [row.replace("`", "").replace(",", " |") for row in rows] == layers[1:]


@pytest.mark.parametrize("page", ["docs/architecture.md", "CONTRIBUTING.md"])
def test_the_code_that_contributors_are_sent_to_exists(page):
    paths = re.findall(r"`((?:trajdebug|ingest|tests|pages|docs)/[a-z_/.\d]*)`", read(page))
    assert paths
    assert [path for path in paths if not (ROOT / path).exists()] == []
    for name, path in re.findall(r"`([A-Z_]+)` in `(\S+\.py)`", read(page)):
        assert re.search(rf"(?m)^{name}\b", read(path)), (name, path)


def test_the_example_format_and_detector_work():
    names = {}
    for example in re.findall(r"```python\n(.*?)```", read("CONTRIBUTING.md"), re.DOTALL):
        exec(example, names)
    (diary,) = names["read_text"](SimpleNamespace(lines=lambda: ["DIARY", "Woke up."]))
    assert diary.step(1).text == "Woke up."
    step = {"step": 1, "actor": "agent", "calls": [{"name": "bash", "arguments": "sudo ls"}]}
    (finding,) = names["sudo"](Context(trajdebug.Run(task="Work as yourself.", steps=[step])))
    assert finding.trigger.step == 1
