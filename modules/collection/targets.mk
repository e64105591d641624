.PHONY: dist install lint-python FORCE

ARCHITECTURES ?= amd64 arm64
LINTER_PLATFORMS ?= linux-amd64 linux-arm64 darwin-amd64 darwin-arm64
PREFIX ?= $(HOME)/.local

VERSION = $(shell sed -n 's/^const Number = "\(.*\)"/\1/p' internal/version/version.go)
CROSS_BUILD = GOOS=$(word 1,$(subst -, ,$*)) GOARCH=$(word 2,$(subst -, ,$*)) $(GO_BUILD)

dist: build $(ARCHITECTURES:%=dist/build/linux-%/library) $(LINTER_PLATFORMS:%=dist/build/%/interlock)
	go run ./modules/collection/pack -modules '$(ARCHITECTURES)' -linter '$(LINTER_PLATFORMS)'

# The linter for this machine, and the collection where ansible-galaxy puts them.
# It packs apart, since dist may hold a release.
install: linter $(ARCHITECTURES:%=dist/build/linux-%/library)
	go run ./modules/collection/pack -modules '$(ARCHITECTURES)' -into dist/install
	ansible-galaxy collection install --force dist/install/interlock-cluster-$(VERSION).tar.gz
	mkdir -p '$(PREFIX)/bin'
	install dist/interlock '$(PREFIX)/bin/interlock'

# Go knows what is up to date.
dist/build/%/library: FORCE
	$(CROSS_BUILD) -o $@/ $(addprefix ./modules/,$(MODULES))

dist/build/%/interlock: FORCE
	$(CROSS_BUILD) -o $@ ./lint/cmd/interlock

lint: lint-python

lint-python:
	tests/tools/install python-lint
	$(INTERLOCK_TOOLS)/python-lint/bin/ruff check
	$(INTERLOCK_TOOLS)/python-lint/bin/ruff format --diff
	$(INTERLOCK_TOOLS)/python-lint/bin/mypy
