.PHONY: check-dist bench-collection

check-dist: dist
	tests/tools/install ansible lab optional/qemu
	go test -tags e2e -count 1 -timeout 60m -v -run 'Released|GitURL' ./tests/collection -release

bench-collection: modules
	tests/tools/install ansible lab
	go test -tags e2e -run '^$$' -bench Task -benchtime 1x ./tests/collection
