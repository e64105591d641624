.PHONY: agree-playbooks

PLAYBOOKS ?= 500

agree-playbooks: linter
	tests/tools/install ansible
	go test -tags e2e ./tests/agreement -run TestGenerated -v -count 1 -timeout 3h -playbooks $(PLAYBOOKS) $(AGREE_FLAGS)
