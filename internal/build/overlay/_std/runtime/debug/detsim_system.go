//go:build linux && (amd64 || arm64)

package debug

import (
	"math"
	"runtime"
)

func detsimInProcess() bool { return runtime.DetsimInProcess() }

// detsimSwap keeps a process's setting, which has no effect, and returns the last.
func detsimSwap[T any](setting string, initial, value T) T {
	slot := runtime.DetsimSystem.Local(setting)
	last, set := (*slot).(T)
	*slot = value
	if !set {
		return initial
	}
	return last
}

func detsimSetMemoryLimit(limit int64) int64 {
	last := detsimSwap("GOMEMLIMIT", math.MaxInt64, limit)
	if limit < 0 { // only asks
		detsimSwap("GOMEMLIMIT", 0, last)
	}
	return last
}
