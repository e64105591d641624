.PHONY: agree-playbooks

PLAYBOOKS ?= 500
SEED ?= 1

# AGREE_FLAGS takes -oldest, and -answers FOLDER to keep Ansible's answers for the next run.
agree-playbooks: linter
	tests/tools/install ansible
	go test -tags e2e ./tests/agreement -run TestGenerated -v -count 1 -timeout 3h -playbooks $(PLAYBOOKS) -seed $(SEED) $(AGREE_FLAGS)
