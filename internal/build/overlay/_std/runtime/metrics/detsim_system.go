//go:build linux && (amd64 || arm64)

package metrics

import (
	"math"
	"runtime"
)

// detsimFreeze replaces what a process has read of the real runtime. Only the
// kinds and the histograms' buckets are kept, which are the same in every run.
func detsimFreeze(samples []Sample) {
	if !runtime.DetsimInProcess() {
		return
	}
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	for i := range samples {
		v := &samples[i].Value
		v.scalar = 0
		if v.kind == KindFloat64Histogram {
			clear(v.Float64Histogram().Counts)
		}
		switch samples[i].Name {
		case "/sched/gomaxprocs:threads":
			v.scalar = uint64(runtime.GOMAXPROCS(0))
		case "/sched/goroutines:goroutines":
			v.scalar = uint64(runtime.NumGoroutine())
		case "/memory/classes/total:bytes":
			v.scalar = stats.Sys
		case "/memory/classes/heap/objects:bytes", "/gc/heap/live:bytes", "/gc/heap/allocs:bytes":
			v.scalar = stats.HeapAlloc
		case "/gc/heap/goal:bytes":
			v.scalar = stats.NextGC
		case "/gc/gogc:percent":
			v.scalar = 100
		case "/gc/gomemlimit:bytes":
			v.scalar = math.MaxInt64
		}
	}
}
