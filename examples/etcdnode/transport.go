package etcdnode

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"net"

	"go.etcd.io/raft/v3"
	"go.etcd.io/raft/v3/raftpb"
	"google.golang.org/protobuf/proto"

	"github.com/dst/dst/buggify"
)

// Messages travel as datagrams, which leaves Raft itself to cope with loss,
// duplication and reordering. It also limits a snapshot to this size.
const maxDatagram = 1 << 15

const port = ":7000"

// hostName is where the node with this ID runs.
func hostName(id uint64) string { return fmt.Sprint("n", id) }

var sendFails = buggify.NewSite("etcdnode/send-fails", buggify.Rarely())

// deliver sends messages, and reports to the library what became of them.
func (n *Node) deliver(messages ...*raftpb.Message) {
	for _, m := range messages {
		if m.GetTo() == n.config.Raft.ID {
			_ = n.Step(n.env.Context(), m) // it fails only as the member stops
			continue
		}
		outcome := raft.SnapshotFinish // if it is lost, the next probe fails
		if n.send(m) != nil {
			n.ReportUnreachable(m.GetTo())
			outcome = raft.SnapshotFailure
		}
		if m.GetType() == raftpb.MsgSnap {
			n.ReportSnapshot(m.GetTo(), outcome)
		}
	}
}

func (n *Node) send(m *raftpb.Message) error {
	if sendFails.Fire(n.env.Context()) {
		return errors.New("injected failure")
	}
	address, err := n.env.Net.ResolveUDPAddr("udp", hostName(m.GetTo())+port)
	if err != nil {
		return err
	}
	data, err := proto.Marshal(m)
	if err != nil {
		return err
	}
	_, err = n.socket.WriteTo(binary.BigEndian.AppendUint32(data, crc32.ChecksumIEEE(data)), address)
	return err
}

func (n *Node) receive() {
	buffer := make([]byte, maxDatagram)
	for {
		size, _, err := n.socket.ReadFrom(buffer)
		if errors.Is(err, net.ErrClosed) {
			return
		}
		m := decode(buffer[:size])
		switch {
		case m == nil:
			continue
		case m.GetType() == raftpb.MsgProp:
			// Step holds a proposal until there is a leader, which may take later messages.
			go n.Step(n.env.Context(), m) //nolint:errcheck // the client tries again
			continue
		case m.GetType() == raftpb.MsgReadIndex:
			n.noteRead(string(m.Entries[0].Data))
		case raft.IsResponseMsg(m.GetType()):
			n.heard[m.GetFrom()].Store(n.ticks.Load())
		}
		if n.Step(n.env.Context(), m) != nil {
			return
		}
	}
}

// decode returns nil for a damaged datagram.
func decode(datagram []byte) *raftpb.Message {
	end := len(datagram) - crc32.Size
	if end < 0 || crc32.ChecksumIEEE(datagram[:end]) != binary.BigEndian.Uint32(datagram[end:]) {
		return nil
	}
	m := new(raftpb.Message)
	if proto.Unmarshal(datagram[:end], m) != nil {
		return nil
	}
	return m
}

// Describe labels a datagram in reports.
func Describe(datagram []byte) string {
	m := decode(datagram)
	if m == nil {
		return ""
	}
	return fmt.Sprintf("%v term=%d index=%d entries=%d commit=%d reject=%t",
		m.GetType(), m.GetTerm(), m.GetIndex(), len(m.Entries), m.GetCommit(), m.GetReject())
}
