//go:build !linux

package simdisk

import "os"

// Away from Linux, only package os's flags have a meaning.
const (
	openDirectory = 0
	openNoFollow  = 0
	openDataSync  = os.O_SYNC
	openPath      = 0
	openUnnamed   = 0
)

// mapSlab leaves every page to Go's heap.
func mapSlab() []byte { return nil }

func unmapSlab([]byte) {}
