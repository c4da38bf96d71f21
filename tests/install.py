"""Install the package into a new environment outside the checkout, and smoke-test it."""

import argparse
import os
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]

SMOKE_TEST_SCRIPT = """
from pathlib import Path
from sklearn.datasets import load_wine
import bayesfloor as bf

package = Path(bf.__file__).parent
assert (package / "py.typed").exists() and (package / "_runtime" / "_core.pyi").exists()
assert list(package.parent.glob("bayesfloor-*.dist-info/licenses/licenses/THIRD_PARTY.txt"))
X, labels = load_wine(return_X_y=True)
result = bf.bayes_error(X, labels)
assert result.lower <= result.estimate <= result.upper < 0.06, result
"""

MISSING_EXTRAS_SCRIPT = """
calls = {
    "plot": result.plot,
    "dask": lambda: bf.bayes_error(X, labels, client=1),
    "text": lambda: bf.bayes_error(X, labels, text_encoder="model"),
}
for extra, call in calls.items():
    try:
        call()
    except ImportError as error:
        assert f"bayesfloor[{extra}]" in str(error), error
    else:
        raise AssertionError(f"{extra} worked without its extra")
"""


def resolve_install_url(kind, built_directory, work_directory):
    """Return the URL to install from, building the file unless `built_directory` is given."""
    if kind == "git":
        return CHECKOUT.as_uri().replace("file://", "git+file://localhost")
    if built_directory is None:
        command = ["build", "--release"] if kind == "wheel" else ["sdist"]
        maturin_command = [sys.executable, "-m", "maturin", *command, "--out", work_directory]
        subprocess.run(maturin_command, cwd=CHECKOUT, check=True)
    (file,) = (built_directory or work_directory).glob(
        "*-cp314-abi3-*.whl" if kind == "wheel" else "*.tar.gz"
    )
    return file.resolve().as_uri()


def check_installation(url, work_directory):
    venv.create(work_directory / "env", with_pip=True)
    bin_directory = work_directory / "env" / ("Scripts" if os.name == "nt" else "bin")
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}

    def run_program(program, *arguments, expect_success=True):
        command = [bin_directory / program, *arguments]
        process = subprocess.run(
            command, cwd=work_directory, env=environment, capture_output=True, text=True
        )
        assert (process.returncode == 0) == expect_success, process.stdout + process.stderr
        return process

    install_command = "pip", "install", "--constraint", CHECKOUT / "requirements.lock"
    run_program(*install_command, f"bayesfloor @ {url}")
    run_program("python", "-c", SMOKE_TEST_SCRIPT + MISSING_EXTRAS_SCRIPT)
    assert (
        "bayesfloor[cli]"
        in run_program(
            "bayesfloor", "estimate", "a.csv", "--label", "b", expect_success=False
        ).stderr
    )

    run_program(*install_command, f"bayesfloor[all] @ {url}")
    run_program("python", "-c", SMOKE_TEST_SCRIPT + "result.plot(); import distributed")
    (work_directory / "a.csv").write_text(
        "a,b\n" + "".join(f"{i * i % 97},{i % 2}\n" for i in range(90))
    )
    run_program("bayesfloor", "estimate", "a.csv", "--label", "b", "--report", "a.html")
    assert "<html" in (work_directory / "a.html").read_text(encoding="utf-8")
    print(run_program("bayesfloor", "demo").stdout)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=["wheel", "sdist", "git"])
    parser.add_argument("--built", type=Path, help="a directory with the prebuilt file")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        check_installation(
            resolve_install_url(arguments.kind, arguments.built, Path(directory)), Path(directory)
        )
    print(f"the {arguments.kind} installs and runs, with and without extras")
