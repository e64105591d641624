.PHONY: test-runbooks

# Every scenario of the runbooks. SWAP=1 gives each the other version of Ansible.
test-runbooks: build tools
	tests/run ./tests/runbooks ./tests/incidents -long $(if $(SWAP),-swap)
