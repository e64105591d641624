.PHONY: bench-gate fuzz-manifest

FUZZTIME ?= 10m

bench-gate: modules
	tests/tools/install lab kubelet
	CI=true go test -tags e2e -run '^$$' -bench Gate -benchtime 20x ./tests/gate
	CI=true go test -tags e2e -run '^$$' -bench Sleep -benchtime 1x ./tests/gate

fuzz-manifest:
	go test ./modules/internal/staticpod -run '^$$' -fuzz FuzzParseManifest -fuzztime $(FUZZTIME) -parallel 1
