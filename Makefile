# Each target first installs the system packages that it needs and that are missing.
# PG_CONFIG=/path/to/pg_config chooses a PostgreSQL.

TARGET := $(or $(CARGO_TARGET_DIR),target)
VENV := $(TARGET)/venv
PYTHON_TOOLS := $(VENV)/installed
NODE := $(TARGET)/node
NODE_TOOLS := $(NODE)/installed

.PHONY: build package demo test soak test-versions lint bench eval fuzz

# The optimised binary, at target/release/balance.
build:
	@scripts/install-packages build
	cargo build --locked --release --package balance

# A tarball and .deb files, in target/package.
package: build
	@scripts/install-packages package
	@scripts/package $(TARGET)/release/balance $(TARGET)/package

demo: build
	@$(TARGET)/release/balance demo

test: $(PYTHON_TOOLS) $(NODE)/host.bundle.js
	@scripts/install-packages test
	cargo build --locked --package balance
	cargo test --locked --workspace --exclude balance_ext
	BALANCE_PROGRAM="$(abspath $(TARGET))/debug/balance" \
		BALANCE_APP_HOST="$(abspath $(NODE))/host.bundle.js" \
		$(VENV)/bin/python -B -m unittest discover --verbose tests/clients

# A made-up next release, builds for PostgreSQL 16 and 17, and every test on 18 with books from 15.
test-versions:
	@scripts/install-packages test
	scripts/test-versions

# A million random calls against the model, then 100 crashes and every hostile value. SEED and
# OPERATIONS change the first; see docs/testing.md.
soak: build
	SEED=$(SEED) OPERATIONS=$(OPERATIONS) cargo test --locked --release --package balance_tests \
		--test suite -- --ignored --nocapture simulation::soak
	CRASHES=100 HOSTILE_STEP=1 cargo test --locked --release --package balance_tests \
		--test suite -- --nocapture faults::crashes faults::hostile

lint: $(PYTHON_TOOLS) $(NODE_TOOLS)
	@scripts/install-packages lint
	cargo fmt --all --check
	scripts/clippy
	$(VENV)/bin/ruff check --no-cache tests/clients
	$(VENV)/bin/ruff format --no-cache --check tests/clients
	$(NODE)/node_modules/.bin/biome check --error-on-warnings
	$(NODE)/node_modules/.bin/tsc --project gateway/jsconfig.json
	shellcheck scripts/* .ci/run deploy/debian/p*

# FUZZ names targets, and FUZZ_SECONDS sets the time for each.
fuzz:
	@scripts/install-packages fuzz
	scripts/fuzz $(FUZZ)

bench: build
	cargo run --locked --release --package balance_tests --bin bench -- $(BENCH)

# See docs/eval.md.
eval:
	@scripts/install-packages eval
	cargo build --locked --package balance
	cargo run --locked --package balance_tests --bin eval -- $(or $(EVAL),run tuning)

$(PYTHON_TOOLS): tests/clients/requirements.txt
	@scripts/install-packages python
	python3 -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --disable-pip-version-check --requirement $<
	@touch $@

$(NODE_TOOLS): tests/clients/node/package.json tests/clients/node/package-lock.json
	@scripts/install-packages node
	mkdir -p $(NODE)
	cp $^ $(NODE)
	npm ci --prefix $(NODE) --ignore-scripts --no-audit --no-fund --loglevel=error
	@touch $@

$(NODE)/host.bundle.js: tests/clients/node/host.js $(NODE_TOOLS)
	cd $(NODE) && node_modules/.bin/esbuild --bundle --log-level=warning --outfile=$(@F) <"$(abspath $<)"
