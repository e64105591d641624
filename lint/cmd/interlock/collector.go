package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
)

// heapAllowance is how far the heap grows before a collection is worth its time.
const heapAllowance = 130 << 20

// firstOvershoot is how far the first collection lets the heap pass the allowance,
// as Go cannot yet tell how long it takes. The later ones use that memory too.
const firstOvershoot = 15 << 20

// holdsTwoVersions doubles the allowance, from the next collection on.
var holdsTwoVersions atomic.Bool

// paceCollector spends memory on speed up to the allowance, and no further than
// a large project needs. A fixed percentage does only one or the other.
func paceCollector() {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	const smallestHeap, leastGrowth = 4 << 20, 55
	size := int(max(live[0].Value.Uint64(), smallestHeap))
	goal := max(heapAllowance, size+size/100*leastGrowth)
	if hasCollected := live[0].Value.Uint64() > 0; hasCollected {
		goal = max(goal, heapAllowance+firstOvershoot)
	}
	if holdsTwoVersions.Load() {
		goal = max(goal, 2*heapAllowance)
	}
	debug.SetGCPercent((goal - size) * 100 / size)
	// On a busy machine the next update comes late, and the percentage of a small heap is applied to a large one.
	debug.SetMemoryLimit(int64(goal + goal/3))
	// This becomes garbage at once, so the next collection brings the pacing up to date.
	runtime.AddCleanup(new([32]byte), func(struct{}) { paceCollector() }, struct{}{})
}
