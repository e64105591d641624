.PHONY: bench-gate

bench-gate: modules
	tests/tools/install lab kubelet
	go test -tags e2e -run '^$$' -bench Gate -benchtime 20x ./tests/gate
	go test -tags e2e -run '^$$' -bench Sleep -benchtime 1x ./tests/gate
