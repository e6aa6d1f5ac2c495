package services

import (
	"io"
	"net"
	"os/exec"
	"sync"
	"time"

	"github.com/dst/dst/detsim/simtest"
	"github.com/dst/dst/internal/sim/native"
	"github.com/dst/dst/internal/sim/world"
)

// startLimit is far more simulated time than a server takes to start, even on a slow disk.
const startLimit = time.Minute

// supervise waits until the server on h accepts connections.
func supervise(t *simtest.T, h *simtest.Host, ready func() bool) {
	t.Helper()
	h.RestartAfterIOErrors() // A database stops on purpose when its disk fails.
	for began, pause := t.Now(), 20*time.Millisecond; ; pause += pause / 4 {
		time.Sleep(pause)
		if ready() {
			return
		}
		if t.Now()-began > startLimit {
			t.Fatalf("%s does not start%s", h.Name(), world.LastOutput(h.Output()))
		}
	}
}

// ask returns the start of the server's answer, or "" if it gives none.
func ask(address, request string) string {
	const patience = 5 * time.Second
	conn, err := net.DialTimeout("tcp", address, patience)
	if err != nil {
		return ""
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(patience))
	_, _ = io.WriteString(conn, request) // If it fails, so does the read.
	answer := make([]byte, 1024)
	n, _ := io.ReadAtLeast(conn, answer, len("+OK\r\n"))
	return string(answer[:n])
}

// lookOnce makes a function that looks at the real machine once for all seeds, outside the
// simulation.
func lookOnce[T any](look func() T) func() T {
	once := sync.OnceValue(look)
	return func() (found T) {
		native.Detached(func() { found = once() })
		return found
	}
}

// installed returns the first of the candidates that is a program, or "".
func installed(candidates ...string) string {
	for _, candidate := range candidates {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	return ""
}

func failMissing(t *simtest.T, program, debian, conda string) {
	t.Helper()
	t.Fatalf("%s is not installed. Install it with one of\n\tapt-get install %s\n\tmicromamba install -c conda-forge %s\n"+
		"and, for the second, put the environment's bin directory in PATH.", program, debian, conda)
}
