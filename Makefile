# See docs/building.md.

PREFIX ?= /usr/local
# Where CaDiCaL, Bitwuzla, Z3 and slang are kept, for every checkout and profile.
NATIVE_CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/rotor
# The HWMCC models: a folder, an archive or its address.
CORPUS ?= $(wildcard ../shared/hwmcc/corpus.tar.xz)

TARGET := $(or $(CARGO_TARGET_DIR),target)
NATIVE_CONFIG := $(TARGET)/native.toml
CARGO_FLAGS := --config "$(NATIVE_CONFIG)" --locked --all-features

.PHONY: build test install wheel prerequisites
.NOTPARALLEL:

build: prerequisites
	cargo build $(CARGO_FLAGS) --release

test: prerequisites
	scripts/install-packages.sh test
	scripts/symbiyosys.sh "$(NATIVE_CACHE)" "$(TARGET)/symbiyosys"
	cargo fmt --all --check
	cargo clippy $(CARGO_FLAGS) --workspace --all-targets -- -D warnings
	cargo test $(CARGO_FLAGS) --workspace --no-fail-fast
	scripts/python.sh test "$(NATIVE_CACHE)" "$(TARGET)"
	scripts/smoke.sh "$(TARGET)/debug" "$(CORPUS)"

install: build
	scripts/install.sh "$(TARGET)/release" "$(NATIVE_CONFIG)" "$(DESTDIR)$(PREFIX)"

wheel: prerequisites
	scripts/python.sh wheel "$(NATIVE_CACHE)" "$(TARGET)"

prerequisites:
	scripts/install-packages.sh build
	mkdir -p "$(TARGET)"
	scripts/slang.sh "$(NATIVE_CACHE)" "$(TARGET)/lib/rotor/slang"
	scripts/native-libraries.sh "$(NATIVE_CACHE)" > "$(NATIVE_CONFIG)"
