//go:build !unix

package kernel

func outputIsFull() bool { return false }
