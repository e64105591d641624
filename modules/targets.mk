.PHONY: docs fuzz-arguments

FUZZTIME ?= 10m

docs::
	go run ./modules/internal/manual/write

fuzz-arguments:
	go test ./pkg/module -run '^$$' -fuzz FuzzArguments -fuzztime $(FUZZTIME) -parallel 1
	go test ./modules/spec -run '^$$' -fuzz FuzzArguments -fuzztime $(FUZZTIME) -parallel 1
