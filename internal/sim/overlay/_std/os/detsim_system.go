//go:build linux && (amd64 || arm64)

package os

import "runtime"

func detsimInProcess() bool { return runtime.DetsimInProcess() }

func detsimRefuse(what, name string) { runtime.DetsimRefuse(what, name) }
