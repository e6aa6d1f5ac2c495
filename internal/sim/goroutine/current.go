//go:build (amd64 || arm64) && !go1.28

package goroutine

// current returns the runtime's record of the calling goroutine.
func current() *record
