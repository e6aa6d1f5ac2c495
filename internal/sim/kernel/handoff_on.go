//go:build !go1.28

package kernel

// directHandOff relies on more than package iter promises: that any goroutine
// may call yield. It is on for the releases whose source shows that it may.
// Runs are the same either way.
const directHandOff = true
