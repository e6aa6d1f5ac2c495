//go:build go1.28

package kernel

const directHandOff = false
