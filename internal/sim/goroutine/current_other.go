//go:build !(amd64 || arm64) || go1.28

package goroutine

func current() *record { return nil }
