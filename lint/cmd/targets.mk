.PHONY: fuzz-playbook

FUZZTIME ?= 10m

fuzz-playbook:
	go test ./lint/internal/playbook -run '^$$' -fuzz FuzzParseKV -fuzztime $(FUZZTIME) -parallel 1
	go test ./lint/internal/playbook -run '^$$' -fuzz FuzzTask -fuzztime $(FUZZTIME) -parallel 1

.PHONY: docs
docs::
	go test ./lint/cmd/interlock -count 1 -run TestReferenceIsCurrent -update
