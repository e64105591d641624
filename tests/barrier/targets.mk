.PHONY: bench-barrier
bench-barrier: modules
	tests/tools/install etcd
	go test -tags e2e -run '^$$' -bench . -benchtime 5x ./tests/barrier
