# Every target installs its dependencies into .venv. The only prerequisites are Python 3.14 and Rust.

PYTHON ?= python3
BIN := .venv/bin
RUST_SOURCES := Cargo.toml Cargo.lock $(shell find rust -name '*.rs' -o -name Cargo.toml)

.PHONY: test lint docs demo bench lock

test: lint docs
	cargo test --locked
	$(BIN)/python -m pytest
	$(BIN)/python tests/install.py wheel

lint: .venv/installed
	cargo fmt --version && cargo clippy --version || rustup component add rustfmt clippy
	cargo fmt --all --check
	PYO3_PYTHON=$(abspath $(BIN))/python cargo clippy --locked --workspace --all-targets -- -D warnings
	$(BIN)/ruff format --check
	$(BIN)/ruff check
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy
	$(BIN)/python -m mypy.stubtest --concise bayesfloor._runtime._core

# Builds the site into site/. A warning, such as a broken link or a malformed docstring, is an error.
docs: .venv/installed
	$(BIN)/sphinx-build --quiet --fail-on-warning --fresh-env docs site

demo: .venv/installed
	$(BIN)/bayesfloor demo

bench: .venv/installed
	$(BIN)/pip install --quiet --constraint requirements.lock --group bench
	$(BIN)/python benches/speed $(JOBS)

# Pins the latest release of every dependency, for all platforms.
lock: .venv/dependencies
	$(BIN)/pip install --quiet uv
	$(BIN)/uv pip compile --quiet --universal --upgrade --all-extras --group test --group docs \
		--no-annotate --custom-compile-command 'make lock' --output-file requirements.lock pyproject.toml

.venv/dependencies: requirements.lock
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --requirement requirements.lock
	touch $@

.venv/installed: .venv/dependencies pyproject.toml $(RUST_SOURCES)
	PATH="$(abspath $(BIN)):$$PATH" pip install --quiet --no-build-isolation --no-index --editable '.[all]'
	touch $@
