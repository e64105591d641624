export CGO_ENABLED := 0
export GOFLAGS := -trimpath -buildvcs=false
export INTERLOCK_TOOLS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/interlock

MODULES := $(notdir $(patsubst %/main.go,%,$(wildcard modules/*/main.go)))
GO_BUILD := go build -ldflags='-s -w'

.PHONY: build linter modules tools test lint clean

build: linter modules

linter:
	$(GO_BUILD) -o dist/interlock ./lint/cmd/interlock

# They run on the hosts, so they are for Linux wherever they are built.
modules:
	GOOS=linux $(GO_BUILD) -o dist/library/ $(addprefix ./modules/,$(MODULES))

tools:
	tests/tools/install

# The e2e tag adds the tests that need servers, root or Ansible.
test: build tools
	tests/run

lint:
	tests/tools/install golangci-lint
	go vet -tags e2e ./...
	$(INTERLOCK_TOOLS)/golangci-lint/bin/golangci-lint run ./...

clean:
	rm -rf dist

# Benchmarks and long runs keep their targets beside their code.
include $(wildcard */targets.mk */*/targets.mk)
