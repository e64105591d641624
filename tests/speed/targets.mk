.PHONY: bench

# make bench [DIRS="a b"] [CHANGED=file] [PLAYBOOK=file HOST_GROUPS=masters=3,nodes] [ONLY=hook,hosts] [WITHOUT=ansible-lint]
# CHANGED and PLAYBOOK start from the first of DIRS. `go run ./tests/speed -h` says more.
bench: linter
	@go run ./tests/speed -interlock dist/interlock \
		$(if $(CHANGED),-changed '$(CHANGED)') $(if $(PLAYBOOK),-playbook '$(PLAYBOOK)') $(if $(HOST_GROUPS),-groups '$(HOST_GROUPS)') \
		$(if $(ONLY),-only '$(ONLY)') $(if $(WITHOUT),-without '$(WITHOUT)') $(if $(RUNS),-runs $(RUNS)) $(DIRS)
