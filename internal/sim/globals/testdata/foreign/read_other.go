//go:build !amd64

package foreign

func read() int64 { return 40 }
