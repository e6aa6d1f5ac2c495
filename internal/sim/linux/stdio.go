//go:build linux && (amd64 || arm64)

package linux

import (
	"bytes"
	"syscall"

	"github.com/dst/dst/internal/sim/kernel"
)

func (p *Process) openStandardFiles() {
	p.installAt(syscall.Stdin, &nullDevice{description{flags: syscall.O_RDONLY}}, false)
	p.installAt(syscall.Stdout, &output{description: description{flags: syscall.O_WRONLY}}, false)
	p.installAt(syscall.Stderr, &output{description: description{flags: syscall.O_WRONLY}}, false)
	p.descriptors.firstFree = standardDescriptors
}

// nullDevice is /dev/null.
type nullDevice struct{ description }

func (*nullDevice) kind() string { return "/dev/null" }

func (*nullDevice) read(*call, []byte) (int, error) { return 0, nil }

func (*nullDevice) write(_ *call, b []byte) (int, error) { return len(b), nil }

// output is standard output or standard error. It goes to the host's log.
type output struct {
	description
	partial []byte // a line that has yet to end
}

func (*output) kind() string { return "the host's log" }

func (o *output) write(c *call, b []byte) (int, error) {
	if c.kernel.Recording() {
		o.partial = append(o.partial, b...)
		for line, rest, ok := bytes.Cut(o.partial, []byte("\n")); ok; line, rest, ok = bytes.Cut(rest, []byte("\n")) {
			c.kernel.Note(kernel.Event{Kind: kernel.KindLog, Host: c.proc.Host.ID, Peer: kernel.NoHost}, string(line))
			o.partial = rest
		}
	}
	return len(b), nil
}
