package log

import "runtime"

func detsimStd() *Logger {
	if runtime.DetsimActive() {
		return runtime.DetsimHooks.Local("log").(*Logger)
	}
	return std
}
