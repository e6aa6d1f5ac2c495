package simnet

import (
	"context"
	"net"
	"net/netip"
	"slices"
	"time"

	detnet "github.com/dst/dst/detsim/net"
	"github.com/dst/dst/internal/sim/kernel"
	"github.com/dst/dst/internal/sim/simclock"
)

// Interface is one host's attachment to the network: the part of its operating
// system that outlives a process.
type Interface struct {
	network *Network
	host    *kernel.Host
	clock   *simclock.Device
	ip      netip.Addr
	links   []*link // outgoing, in order of first use
	byPeer  map[kernel.HostID]*link

	tcp portTable[listener]
	udp portTable[socket]

	off         bool
	lostPowerAt time.Duration
}

// For powers the host on, and returns the network as its process p uses it.
func (i *Interface) For(p *kernel.Proc) detnet.Network {
	p.OnKill(i.closeAll)
	if i.off {
		i.off = false
		for _, l := range i.links {
			l.back.resume()
		}
	}
	return &process{i, p}
}

// PowerOff makes the host forget its connections without telling its peers,
// and answer nothing until the next For.
func (i *Interface) PowerOff() {
	if i.off {
		return
	}
	i.off, i.lostPowerAt = true, i.network.kernel.Now()
	for _, l := range i.links {
		for _, s := range slices.Clone(l.streams) {
			s.vanish()
		}
		l.back.suspectStreams()
	}
}

// closeAll does what an operating system does when a process ends.
func (i *Interface) closeAll() {
	for _, l := range i.tcp.owners() {
		l.close()
	}
	for _, s := range i.udp.owners() {
		s.close()
	}
	for _, l := range i.links {
		for _, s := range slices.Clone(l.streams) {
			s.close()
		}
	}
	clear(i.tcp.dialled)
}

// process is the network as one boot of a host uses it.
type process struct {
	*Interface
	proc *kernel.Proc
}

// dead reports whether a call must have no effect, because the process or the
// caller has died.
func (p *process) dead() bool { return p.proc.Dead() || p.proc.Kernel.CallerIsDead() }

func (p *process) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	proto := protocolOf(network)
	to, err := p.resolve(proto, network, address)
	if err != nil {
		return nil, &net.OpError{Op: "dial", Net: network, Err: err}
	}
	conn, err := p.dial(ctx, proto, network, to)
	if err != nil {
		return nil, &net.OpError{Op: "dial", Net: network, Addr: proto.addr(to), Err: err}
	}
	return conn, nil
}

func (p *process) dial(ctx context.Context, proto protocol, network string, to netip.AddrPort) (net.Conn, error) {
	if p.dead() {
		return nil, net.ErrClosed
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if to.Addr().IsUnspecified() {
		to = netip.AddrPortFrom(loopback, to.Port())
	}
	l := p.route(to.Addr())
	if l == nil {
		return nil, errUnreachable
	}
	if proto == udp {
		return p.dialSocket(network, to)
	}
	return p.dialStream(ctx, network, l, to)
}

func (p *process) Listen(network, address string) (net.Listener, error) {
	l := &listener{handle: p.newHandle(network)}
	if err := listen(&l.handle, tcp, &p.tcp, l, address); err != nil {
		return nil, err
	}
	return l, nil
}

func (p *process) ListenPacket(network, address string) (net.PacketConn, error) {
	s := &socket{handle: p.newHandle(network)}
	if err := listen(&s.handle, udp, &p.udp, s, address); err != nil {
		return nil, err
	}
	return s, nil
}

// listen binds owner, whose handle is h, to an address.
func listen[T any](h *handle, proto protocol, table *portTable[T], owner *T, address string) error {
	p := h.process
	at, err := p.resolve(proto, h.network, address)
	if err != nil {
		return &net.OpError{Op: "listen", Net: h.network, Err: err}
	}
	ip, port := at.Addr(), at.Port()
	switch {
	case p.dead():
		err = net.ErrClosed
	case ip != p.ip && ip != loopback && !ip.IsUnspecified():
		err = errNotOurs
	default:
		port, err = table.bind(at, owner)
	}
	if err != nil {
		return &net.OpError{Op: "listen", Net: h.network, Addr: proto.addr(at), Err: err}
	}
	// A wildcard reports the host's own address, which any host can dial.
	if ip.IsUnspecified() {
		ip = p.ip
	}
	h.proto, h.local = proto, netip.AddrPortFrom(ip, port)
	return nil
}

func (p *process) ResolveUDPAddr(network, address string) (*net.UDPAddr, error) {
	if network == "" {
		network = "udp"
	}
	at, err := p.resolve(udp, network, address)
	if err != nil {
		return nil, err
	}
	return net.UDPAddrFromAddrPort(at), nil
}
