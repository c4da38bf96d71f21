import re
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_readme_example_matches_its_comments(capsys):
    (code,) = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.S)
    namespace = {}
    exec(code, namespace)
    _, verdict, auc, divergence = capsys.readouterr().out.splitlines()
    assert 0.02 < namespace["floor"].upper < 0.04 < namespace["floor"].interval.high < 0.06
    assert 0.985 < float(auc) < 1
    assert verdict == "reachable"
    assert 0.85 < float(divergence) < 0.95


def test_readme_links_exist():
    # `make docs` checks the links of the site, which omits the README's list of pages.
    for target in re.findall(r"\]\((?!http)([^)#]+)", (ROOT / "README.md").read_text("utf-8")):
        assert (ROOT / target).exists(), f"README.md links to {target}"
