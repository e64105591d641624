// Package agreement compares `interlock plan` with real runs of ansible-playbook.
package agreement
