CERTIFICATES := /etc/ssl/certs/ca-certificates.crt

linter modules: | $(if $(wildcard /etc/debian_version),$(CERTIFICATES))

$(CERTIFICATES):
	tests/tools/install certificates
