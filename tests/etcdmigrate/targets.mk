.PHONY: etcd-faults etcd-bench

etcd-faults: ROUNDS ?= 200
etcd-faults: SEED ?= 1
etcd-faults: modules
	tests/tools/install etcd
	CI=true go test -tags e2e -count 1 -timeout 0 -v ./tests/etcdmigrate -run TestFaults -rounds $(ROUNDS) -seed $(SEED)

etcd-bench: KEYS ?= 100000
etcd-bench: MEMBERS ?= 3
etcd-bench: OFFLINE ?= true
etcd-bench: modules
	tests/tools/install etcd
	CI=true go test -tags e2e -timeout 0 ./tests/etcdmigrate -run '^$$' -bench . -benchtime 1x -keys $(KEYS) -members $(MEMBERS) -offline=$(OFFLINE)
