package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// heapAllowance is how far the heap grows before a collection is worth its time.
const heapAllowance = 140 << 20

// paceCollector spends memory on speed up to the allowance, and no further than
// a large project needs. A fixed percentage does only one or the other.
func paceCollector() {
	if os.Getenv("GOGC") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	const smallestHeap, leastGrowth = 4 << 20, 70
	size := int(max(live[0].Value.Uint64(), smallestHeap))
	debug.SetGCPercent(max(leastGrowth, (heapAllowance-size)*100/size))
	// This becomes garbage at once, so the next collection brings the pacing up to date.
	runtime.AddCleanup(new([32]byte), func(struct{}) { paceCollector() }, struct{}{})
}
