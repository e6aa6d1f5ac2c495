package simnet_test

import (
	"context"
	"net"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	detnet "github.com/dst/dst/detsim/net"
	"github.com/dst/dst/internal/sim/kernel"
	"github.com/dst/dst/internal/sim/simclock"
	"github.com/dst/dst/internal/sim/simnet"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// lab is a run with two hosts, and a third that runs the test.
type lab struct {
	testing.TB
	*simnet.Network
	k    *kernel.Kernel
	main *kernel.Proc
	a, b *host
	undo map[block][]func()
}

type host struct {
	*kernel.Host
	detnet.Network
	clock *simclock.Device
	nic   *simnet.Interface
	proc  *kernel.Proc
}

func run(tb testing.TB, config kernel.Config, test func(*lab)) kernel.Result {
	tb.Helper()
	config.TimeLimit = 1000 * time.Hour
	k := kernel.New(config)
	l := &lab{TB: tb, Network: simnet.New(k), k: k, undo: map[block][]func(){}, main: k.Boot(k.AddHost("test"))}
	l.a, l.b = l.addHost("a"), l.addHost("b")
	result := k.Run(l.main, func() { test(l) })
	require.Nil(tb, result.Failure, "seed %d", config.Seed)
	require.False(tb, tb.Failed(), "seed %d", config.Seed)
	return result
}

// calm runs a test for a few seeds, with no faults but those that it makes.
func calm(t *testing.T, test func(*lab)) {
	t.Helper()
	for seed := range uint64(10) {
		run(t, kernel.Config{Seed: seed}, test)
	}
}

// only makes the named sites, and no others, fire often.
func only(seed uint64, sites ...string) kernel.Config {
	allow := func(s *kernel.Site) bool { return slices.Contains(sites, s.Name) }
	return kernel.Config{Seed: seed, Buggify: kernel.Buggify{Runs: 1, Active: 1, Fire: 1, Allow: allow}}
}

func (l *lab) addHost(name string) *host {
	h := &host{Host: l.k.AddHost(name)}
	h.clock = simclock.New(l.k, h.Host)
	h.nic = l.AddHost(h.Host, h.clock)
	l.boot(h)
	return h
}

func (l *lab) boot(h *host) {
	h.proc = l.k.Boot(h.Host)
	h.Network = h.nic.For(h.proc)
}

func (h *host) powerOff() {
	h.nic.PowerOff()
	h.proc.Kill()
}

func (l *lab) sleep(d time.Duration) { l.k.Sleep("the test", d) }

// after runs f as a task, d from now.
func (l *lab) after(d time.Duration, f func()) {
	l.k.Later(d, func() { l.main.Go("later", f) })
}

func (l *lab) listen(h *host, address string) net.Listener {
	listener, err := h.Listen("tcp", address)
	require.NoError(l, err)
	return listener
}

func (h *host) dial(address string) (net.Conn, error) {
	return h.DialContext(context.Background(), "tcp", address)
}

// connect returns a's and b's ends of a new connection.
func (l *lab) connect() (client, server net.Conn) {
	listener := l.listen(l.b, ":0")
	client, err := l.a.dial(listener.Addr().String())
	require.NoError(l, err)
	server, err = listener.Accept()
	require.NoError(l, err)
	return client, server
}

func (l *lab) write(c net.Conn, text string) {
	_, err := c.Write([]byte(text))
	require.NoError(l, err)
}

func read(c net.Conn) (string, error) {
	buf := make([]byte, 64)
	n, err := c.Read(buf)
	return string(buf[:n]), err
}

func (l *lab) expect(c net.Conn, want string) {
	got, err := read(c)
	require.NoError(l, err)
	require.Equal(l, want, got)
}

func (l *lab) expectError(c net.Conn, want error) {
	_, err := read(c)
	require.ErrorIs(l, err, want)
}

func (l *lab) socket(h *host, address string) net.PacketConn {
	s, err := h.ListenPacket("udp", address)
	require.NoError(l, err)
	return s
}

func (l *lab) send(from, to net.PacketConn, text string) {
	_, err := from.WriteTo([]byte(text), to.LocalAddr())
	require.NoError(l, err)
}

// drain returns what reaches s, a socket of h, within a minute.
func (l *lab) drain(h *host, s net.PacketConn) []string { return l.drainFor(h, s, time.Minute) }

func (l *lab) drainFor(h *host, s net.PacketConn, d time.Duration) []string {
	require.NoError(l, s.SetReadDeadline(h.clock.Now().Add(d)))
	var got []string
	for buf := make([]byte, 64); ; {
		n, _, err := s.ReadFrom(buf)
		if err != nil {
			return got
		}
		got = append(got, string(buf[:n]))
	}
}

// block is a cut or a clog of one link.
type block struct {
	from, to kernel.HostID
	clog     bool
}

func (l *lab) cut(from, to *host) {
	b := block{from.ID, to.ID, false}
	l.undo[b] = append(l.undo[b], l.Cut([]kernel.HostID{from.ID}, []kernel.HostID{to.ID}))
}

func (l *lab) clog(from, to *host) {
	b := block{from.ID, to.ID, true}
	l.undo[b] = append(l.undo[b], l.Clog([]kernel.HostID{from.ID}, []kernel.HostID{to.ID}))
}

func (l *lab) uncut(from, to *host) { l.lift(block{from.ID, to.ID, false}) }

func (l *lab) unclog(from, to *host) { l.lift(block{from.ID, to.ID, true}) }

func (l *lab) lift(b block) {
	l.undo[b][0]()
	l.undo[b] = l.undo[b][1:]
}

func (l *lab) connections() []simnet.Connection {
	return l.Connections([]kernel.HostID{l.a.ID}, []kernel.HostID{l.b.ID})
}
