package trial

import (
	"runtime"
	"runtime/metrics"
	"sync/atomic"
	"time"
)

// Only a run that took longer than timeToFillHeap can have left a largeHeap.
const largeHeap, timeToFillHeap = 512 << 20, 50 * time.Millisecond

// collectLargeHeap frees what a large run has left. The collector would wait until
// the next run had doubled it, which the machine may have no room for.
func collectLargeHeap() {
	heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/gc/heap/live:bytes"}}
	metrics.Read(heap)
	if held := heap[0].Value.Uint64(); held > largeHeap+heapAfterRun.Load() {
		runtime.GC()
		metrics.Read(heap)
		heapAfterRun.Store(heap[1].Value.Uint64())
	}
}

// heapAfterRun is what outlived the last such collection, and so is the test's own.
var heapAfterRun atomic.Uint64
