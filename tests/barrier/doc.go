// Package barrier tests and measures the step_barrier binary. Its rules are
// tested beside their code, in modules/internal/barrier.
package barrier
