.PHONY: agree-jinja agree-inventory fuzz bench-limits

SEED ?= 1

agree-jinja:
	tests/tools/install ansible
	go test -tags e2e ./lint/internal/jinja -v -timeout 0 -run 'KnownValues|IsSound' -expressions 10000 -rounds 10000 -seed $(SEED)

agree-inventory:
	tests/tools/install ansible
	go test -tags e2e ./lint/internal/inventory -v -timeout 0 -run AgreeWithAnsible -rounds 2000 -seed $(SEED)

# Shrinking each new input would otherwise take most of the time.
FUZZ = -run '^$$' -fuzztime $(FUZZTIME) -fuzzminimizetime 20x -parallel 1 -fuzz

# Each parser in turn, for FUZZTIME.
fuzz: fuzz-playbook
	go test ./lint/internal/inventory $(FUZZ) FuzzINI
	go test ./lint/internal/inventory $(FUZZ) FuzzPattern
	go test ./lint/internal/jinja $(FUZZ) FuzzEvaluate

bench-limits:
	go test ./lint/cmd/interlock -run '^$$' -bench Refusals -benchtime 3x
