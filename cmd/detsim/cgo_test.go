package main

import (
	"os/exec"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"
)

var withC = map[string]string{
	"user/go.mod": "module user\ngo 1.26.0\n",
	"user/cgo.go": `package user

// int twice(int n) { return 2*n; }
import "C"

var start = twice(20)

func twice(n int) int { return int(C.twice(C.int(n))) }`,
	"user/user_test.go": `package user

import (
	"strings"
	"testing"

	"github.com/dst/dst/detsim/simtest"
)

func TestC(t *testing.T) {
	reached := false
	failure := simtest.Search(t, func(t *simtest.T) {
		t.Process("a", func() { reached = start == 40; twice(1) }).Wait()
	}, simtest.Seeds(1)).Failure
	if !reached || failure == nil || !strings.Contains(failure.Message, "called C through cgo") {
		t.Fatal(reached, failure)
	}
}`,
}

func TestAProcessCallsCOnlyFromInitialisers(t *testing.T) {
	dir := workspace(t, withC, "./user")
	if cgo, _ := exec.CommandContext(t.Context(), "go", "env", "CGO_ENABLED").Output(); string(cgo) != "1\n" || runtime.GOOS != "linux" {
		t.Skip("needs cgo and Linux")
	}
	out, err := nativeTest(t, dir, "-vet=off", "./user")
	require.NoError(t, err, out)
}
