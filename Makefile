# See docs/building.md.

PREFIX ?= /usr/local
# The HWMCC models: a folder, an archive or its address.
CORPUS ?= $(wildcard ../shared/hwmcc/corpus.tar.xz)

TARGET := $(or $(CARGO_TARGET_DIR),target)
CARGO_FLAGS := --locked --all-features

.PHONY: build test install prerequisites
.NOTPARALLEL:

build: prerequisites
	cargo build $(CARGO_FLAGS) --release

test: prerequisites
	scripts/install-packages.sh test
	cargo fmt --all --check
	cargo clippy $(CARGO_FLAGS) --workspace --all-targets -- -D warnings
	cargo test $(CARGO_FLAGS) --workspace --no-fail-fast
	scripts/smoke.sh "$(TARGET)/debug" "$(CORPUS)"

install: build
	install -d "$(DESTDIR)$(PREFIX)/bin"
	install "$(TARGET)/release/rotor" "$(DESTDIR)$(PREFIX)/bin"

prerequisites:
	scripts/install-packages.sh build
