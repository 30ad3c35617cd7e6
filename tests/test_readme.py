"""The README's examples, as they are written, on the shipped model."""

import re
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
README = (ROOT / "README.md").read_text("utf-8")
COMMANDS = re.findall(r"^(?:\$ )?hetergraph ((?:.*\\\n)*.*)", README, re.MULTILINE)


@pytest.fixture
def checkout(run, tmp_path):
    (tmp_path / "data").symlink_to(ROOT / "data")
    return tmp_path


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_does_what_the_readme_shows(run, checkout, command):
    arguments = shlex.split(command.replace("\\\n", ""), comments=True)
    done = run(*arguments, typed="When is the workshop open?\n")
    assert done.code == 0, done.err
    assert (checkout / arguments[-1]).stat().st_size if "-o" in arguments else done.out.strip()
    if f"$ hetergraph {command}" in README:  # the reply's own words vary with the hardware
        shown = README.partition(f"$ hetergraph {command}")[2].partition("```")[0].strip().split("\n")
        assert [shown[0], shown[-1]] == done.err.strip().split("\n")[-2:]


def test_the_python_example_links_replies_and_draws(checkout):
    [program], names = re.findall(r"```python\n(.*?)```", README, re.DOTALL), {}
    exec(program, names)
    assert names["reply"].text and names["reply"].to == "priya"
    assert names["graph"]["utterance", "reply", "utterance"].num_edges > 20
    assert (checkout / "reply.png").stat().st_size


def test_every_link_in_the_manual_leads_to_a_file_and_a_heading():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("data/*.md")]:
        prose = re.sub(r"```.*?```|`[^`]*`", "code", page.read_text("utf-8"), flags=re.DOTALL)
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / path if path else page
            assert target.exists(), (page, path)
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE) if anchor else [""]
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings], (page, anchor)
