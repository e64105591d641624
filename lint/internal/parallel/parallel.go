// Package parallel spreads independent work over the processors.
package parallel

import (
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
)

// Map applies work to each item and returns the results in the items' order.
func Map[T, R any](items []T, work func(T) R) []R {
	results := make([]R, len(items))
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), len(items)) {
		workers.Go(func() {
			for i := next.Add(1) - 1; i < int64(len(items)); i = next.Add(1) - 1 {
				results[i] = work(items[i])
			}
		})
	}
	workers.Wait()
	return results
}

// MapLargestFirst is [Map] for work of uneven size, so that no processor is
// left alone with a large item at the end.
func MapLargestFirst[T, R any](items []T, size func(T) int, work func(T) R) []R {
	if len(items) < 2 {
		return Map(items, work)
	}
	sizes := Map(items, size)
	order := make([]int, len(items))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return sizes[b] - sizes[a] })
	results := make([]R, len(items))
	Each(order, func(i int) { results[i] = work(items[i]) })
	return results
}

// Each applies work to each item.
func Each[T any](items []T, work func(T)) {
	Map(items, func(item T) struct{} {
		work(item)
		return struct{}{}
	})
}
