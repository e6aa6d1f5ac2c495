package slog

import (
	"runtime"
	"sync/atomic"
)

func detsimDefault() *atomic.Pointer[Logger] {
	if runtime.DetsimActive() {
		return runtime.DetsimHooks.Local("log/slog").(*atomic.Pointer[Logger])
	}
	return &defaultLogger
}
