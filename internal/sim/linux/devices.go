//go:build linux && (amd64 || arm64)

package linux

import (
	"syscall"

	"github.com/dst/dst/internal/sim/antithesis"
	"github.com/dst/dst/internal/sim/world"
)

// This file has the standard three descriptors of a first process, and the devices in /dev.

func (p *Process) openStandardFiles() {
	p.descriptors = goDescriptors(standardDescriptors)
	p.installAt(syscall.Stdin, &device{description: description{flags: syscall.O_RDONLY}, path: "/dev/null"}, false)
	p.installAt(syscall.Stdout, &output{description{flags: syscall.O_WRONLY}, &p.boot.Stdout}, false)
	p.installAt(syscall.Stderr, &output{description{flags: syscall.O_WRONLY}, &p.boot.Stderr}, false)
}

// output is standard output or standard error. The program sees a pipe, as it
// would under a supervisor that collects its log.
type output struct {
	description
	stream *world.Stream
}

func (*output) kind() string { return "the host's log" }

func (o *output) write(_ *call, b []byte) (int, error) { return o.stream.Write(b) }

func (*output) stat() syscall.Stat_t { return statOfKind(syscall.S_IFIFO | 0o600) }

// device is one of the character devices in /dev.
type device struct {
	description
	path string
}

func (d *device) kind() string { return d.path }

func (d *device) read(c *call, b []byte) (int, error) {
	switch d.path {
	case "/dev/null":
		return 0, nil
	case "/dev/random", "/dev/urandom":
		c.fillRandom(b)
	default:
		clear(b)
	}
	return len(b), nil
}

func (d *device) write(_ *call, b []byte) (int, error) {
	if d.path == "/dev/full" {
		return 0, syscall.ENOSPC
	}
	return len(b), nil
}

func (d *device) stat() syscall.Stat_t { return (&builtin{path: d.path, mode: builtinDevice}).stat() }

// assertionFile is the device to which the Antithesis SDK writes its assertions.
type assertionFile struct {
	device
	output antithesis.Output
}

func (*assertionFile) read(*call, []byte) (int, error) { return 0, nil }

func (f *assertionFile) write(_ *call, b []byte) (int, error) {
	f.output.Write(b)
	return len(b), nil
}

// truncate succeeds, because before v0.8 the Go SDK writes nothing to a file that it cannot
// truncate.
func (*assertionFile) truncate(int64) error { return nil }
