package simnet

import (
	"hash/crc32"
	"net/netip"
	"strconv"
	"time"

	"github.com/dst/dst/internal/sim/kernel"
)

type packetKind uint8

const (
	kindData      packetKind = iota // a datagram, or a segment of a stream
	kindConnect                     // SYN
	kindAccept                      // SYN-ACK
	kindFinish                      // FIN
	kindReset                       // RST
	kindKeepAlive                   // draws a reset from an end that is gone
)

// packet is a datagram or a part of a stream, on its way.
type packet struct {
	next *packet
	link *link
	kind packetKind

	data    []byte
	message int64 // numbers the events of a kindData
	summary int64 // size and checksum
	label   string

	due time.Duration // of a part of a stream, unless one before it is later

	// Of a datagram.
	arrival  kernel.Timer
	sent     time.Duration
	from, to netip.AddrPort
}

type packetQueue struct{ head, tail *packet }

func (q *packetQueue) push(p *packet) {
	if q.head == nil {
		q.head = p
	} else {
		q.tail.next = p
	}
	q.tail = p
}

func (q *packetQueue) pop() *packet {
	p := q.head
	q.head, p.next = p.next, nil
	return p
}

// packetPool keeps small and large packets apart, or in time every one would
// hold a buffer of the largest size.
type packetPool struct{ small, large *packet }

const maxSmallPacket = 2048

func (pool *packetPool) list(size int) **packet {
	if size > maxSmallPacket {
		return &pool.large
	}
	return &pool.small
}

func (l *link) newPacket(kind packetKind, data []byte) *packet {
	free := l.network.packets.list(len(data))
	p := *free
	if p == nil {
		p = new(packet)
	}
	*free, p.next = p.next, nil
	p.link, p.kind, p.data = l, kind, append(p.data[:0], data...)
	return p
}

func (p *packet) free() {
	free := p.link.network.packets.list(len(p.data))
	p.next, *free = *free, p
}

// newMessage copies data into a packet, and logs that it was sent.
func (l *link) newMessage(data []byte) *packet {
	n, p := l.network, l.newPacket(kindData, data)
	n.lastMessage++
	p.message = n.lastMessage
	p.summarize()
	if n.kernel.Recording() {
		n.kernel.Describe(func() { p.label = n.describe(p.data) })
	}
	p.emit(kernel.KindSend, p.label)
	return p
}

func (n *Network) describe(payload []byte) string {
	if n.Describe != nil {
		if label := n.Describe(payload); label != "" {
			return label
		}
	}
	return strconv.Itoa(len(payload)) + " B"
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func (p *packet) summarize() {
	p.summary = int64(len(p.data))<<32 | int64(crc32.Checksum(p.data, castagnoli))
}

func (p *packet) emit(kind kernel.Kind, text string) {
	l := p.link
	l.network.kernel.Emit(kernel.Event{Kind: kind, Host: l.from.host.ID, Peer: l.to.host.ID, A: p.message, B: p.summary}, text)
}

// drop frees a packet that will not be delivered.
func (p *packet) drop(why string) {
	if p.kind == kindData {
		p.emit(kernel.KindDrop, why)
	}
	p.free()
}
