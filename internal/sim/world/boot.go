package world

import (
	"context"
	"log/slog"
	"math/rand/v2"
	"strings"
	"syscall"
	"time"

	"github.com/dst/dst/detsim/clock"
	"github.com/dst/dst/detsim/disk"
	"github.com/dst/dst/detsim/net"
	"github.com/dst/dst/internal/sim/kernel"
)

// Boot is one life of a host, from its start until it ends or is killed.
type Boot struct {
	Proc *kernel.Proc
	Host *Host
	// Number counts the host's boots from 1.
	Number int64

	Clock clock.Clock
	Net   net.Network
	Disk  disk.FS
	Log   *slog.Logger
	Rand  *rand.Rand

	// Published holds the program's values for invariants, one of each type.
	Published []any
	// Signal delivers a signal to the boot's first process. It is nil unless the host has
	// a simulated operating system, as under T.Process.
	Signal func(syscall.Signal)
	// Foreign says that its program is an executable, and not Go code in the test binary.
	Foreign bool
	// LeakBaseline is taken after the init functions have run, so that what they started
	// or opened does not count as a leak.
	LeakBaseline kernel.Baseline
	// Stdout and Stderr go to the host's log.
	Stdout, Stderr Stream

	ctx          *kernel.Cancelable
	context      context.Context // ctx, with the process on top, where sites find it at once
	stream       kernel.Rand
	stopping     bool
	stopDeadline *kernel.Timer // kills it after a graceful stop
	returned     bool          // its function has returned, but it lives on to be checked for leaks
	pauses       int
	doomed       int // holds that will end in a crash
	began        circumstances
	inMain       bool            // see EnterMain
	visitors     kernel.WaitList // the callers of Visit, which wait for inMain
}

func (h *Host) newBoot() *Boot {
	k := h.world.Kernel
	h.boots++
	p := k.Boot(h.Host)
	h.emit(kernel.KindBoot, h.boots, "")
	b := &Boot{
		Proc: p, Host: h, Number: h.boots, Clock: h.Clock.For(p), Net: h.nic.For(p), Disk: h.disk.For(p), Log: newLogger(p),
		stream: k.Stream("host", h.Name).Split(uint64(h.boots)),
	}
	b.Stdout.boot, b.Stderr.boot, b.began = b, b, h.circumstances()
	k.Reseedable(&b.stream)
	b.Rand = rand.New(&b.stream)
	b.ctx = p.NewContext(context.Background(), time.Time{})
	b.context = kernel.WithProc(b.ctx.Context(), p)
	p.Local, h.Boot = b, b
	return b
}

// BootOf returns the boot to which the process p belongs.
func BootOf(p *kernel.Proc) *Boot {
	b, _ := p.Local.(*Boot)
	return b
}

// Context is cancelled by a graceful stop.
func (b *Boot) Context() context.Context { return b.context }

// Cancel ends the boot's context, and nothing else.
func (b *Boot) Cancel() { b.ctx.Cancel(context.Canceled) }

var discard = slog.New(slog.DiscardHandler)

// newLogger writes into the event log, which has the simulated time.
func newLogger(p *kernel.Proc) *slog.Logger {
	if !p.Kernel.Recorded() && !p.Kernel.Native() {
		return discard
	}
	return slog.New(describingHandler{p.Kernel, slog.NewTextHandler(logWriter{p}, &slog.HandlerOptions{
		Level: slog.LevelDebug,
		ReplaceAttr: func(groups []string, a slog.Attr) slog.Attr {
			if len(groups) == 0 && a.Key == slog.TimeKey && a.Value.Kind() == slog.KindTime {
				return slog.Attr{}
			}
			return a
		},
	})})
}

// describingHandler formats logged values inside Kernel.Describe, since their String
// methods must not change the run. In native mode such a method may fill a cache of the
// process, which then passes fewer switch points. So there every run formats such values,
// whether or not it is recorded.
type describingHandler struct {
	kernel *kernel.Kernel
	slog.Handler
}

func (h describingHandler) Enabled(context.Context, slog.Level) bool {
	return h.kernel.Recording() || h.kernel.Native()
}

func (h describingHandler) Handle(ctx context.Context, r slog.Record) (err error) {
	if h.kernel.Recording() || hasValueWithCode(r) {
		h.kernel.Describe(func() { err = h.Handler.Handle(ctx, r) })
	}
	return err
}

func hasValueWithCode(r slog.Record) bool {
	for a := range r.Attrs {
		if kind := a.Value.Kind(); kind == slog.KindAny || kind == slog.KindLogValuer || kind == slog.KindGroup {
			return true
		}
	}
	return false
}

func (h describingHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	h.kernel.Describe(func() { h.Handler = h.Handler.WithAttrs(attrs) })
	return h
}

func (h describingHandler) WithGroup(name string) slog.Handler {
	return describingHandler{h.kernel, h.Handler.WithGroup(name)}
}

type logWriter struct{ proc *kernel.Proc }

func (w logWriter) Write(line []byte) (int, error) {
	if p := w.proc; !p.Dead() {
		e := kernel.Event{Kind: kernel.KindLog, Host: p.Host.ID, Peer: kernel.NoHost}
		p.Kernel.Note(e, strings.TrimSuffix(string(line), "\n"))
	}
	return len(line), nil
}
