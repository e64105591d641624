// Package incidents reproduces five outages on real hosts. Each test runs a
// broken playbook from testdata and observes the damage, has the linter report
// that playbook, then runs the runbook and observes that the damage cannot happen.
package incidents
