//go:build !go1.28 && !detsim_portable

package kernel

// directHandOff lets one task switch straight to the next in plain mode. That
// relies on more than package iter promises: that any goroutine may call yield.
// It is on for the releases whose source shows that it may. Later ones, and the
// build tag detsim_portable, go through the scheduler's goroutine. Runs are the
// same either way.
const directHandOff = true
