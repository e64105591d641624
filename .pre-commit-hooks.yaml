- id: interlock
  name: interlock
  description: Find the unsafe order of operations in Ansible playbooks
  language: golang
  entry: interlock lint --pre-commit
  # Interlock tells by content which files are Ansible's, and asks git for the
  # deleted ones, which pre-commit does not pass on.
  always_run: true
  require_serial: true

- id: interlock-system
  name: interlock
  description: The same, with the interlock on the PATH instead of one built from source
  language: system
  entry: interlock lint --pre-commit
  always_run: true
  require_serial: true
