.PHONY: test-runbooks

# Every scenario of the runbooks, with each version of Ansible.
test-runbooks: build tools
	tests/run ./tests/runbooks ./tests/incidents -long
	tests/run ./tests/runbooks ./tests/incidents -long -swap
