from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from bayesfloor.cli import main
from command_line import PETS

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.register_profile("thorough", settings.get_profile("seeded"), max_examples=3000)
settings.load_profile("seeded")

PUBLIC_TABLES = Path(__file__).parents[2] / "shared" / "data"


def pytest_addoption(parser):
    parser.addoption("--tables", default=PUBLIC_TABLES, help="a directory of public data sets")


@pytest.fixture(scope="session")
def shared_table(request):
    """Give the path of a public data set by its file name, and skip the test without it."""

    def find(name):
        path = Path(request.config.getoption("--tables")) / name
        if not path.exists():
            pytest.skip(f"{name} is not available")
        return path

    return find


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Run a command in a directory that holds pets.csv, and give its exit code and output."""
    monkeypatch.chdir(tmp_path)
    PETS.to_csv("pets.csv")

    def run(command):
        try:
            code = main(command.split())
        except SystemExit as stop:
            code = stop.code
        return code, *capsys.readouterr()

    return run
