// Package lint is the home of the linter. Its code is in cmd/interlock and
// internal, and the test here keeps data flowing one way through it.
package lint
