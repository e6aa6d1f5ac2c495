//go:build go1.28 || detsim_portable

package kernel

const directHandOff = false
