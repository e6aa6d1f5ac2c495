//go:build linux && (amd64 || arm64)

package exec

import "runtime"

func detsimRefuse(what, name string) { runtime.DetsimRefuse(what, name) }
