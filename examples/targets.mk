.PHONY: demo

# The unsafe project must exit 1, with findings, and its twin 0.
demo: linter
	@echo
	@echo '$$ interlock lint migrate.yml -i inventory.ini    # in examples/etcd-migration/unsafe'
	@cd examples/etcd-migration/unsafe && { ../../../dist/interlock lint migrate.yml -i inventory.ini; test $$? = 1; }
	@echo
	@echo '$$ interlock lint migrate.yml -i inventory.ini    # in examples/etcd-migration/fixed, with service_masked'
	@cd examples/etcd-migration/fixed && ../../../dist/interlock lint migrate.yml -i inventory.ini
