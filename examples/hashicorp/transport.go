package hashicorp

import (
	"io"
	"net"

	"github.com/hashicorp/raft"
)

const port = ":7000"

// transport is the library's own. It tells a [Record] what the member sends and answers.
type transport struct {
	*raft.NetworkTransport
	record   *Record
	fastPath bool
	requests chan raft.RPC
}

func listen(config Config, record *Record) (*transport, error) {
	// The library insists on an IP address to advertise, but LocalAddr gives the host's name instead.
	own, err := raft.NewTCPTransportWithConfig(port, &net.TCPAddr{IP: net.IPv6loopback}, &raft.NetworkTransportConfig{
		Logger: config.Raft.Logger, MaxPool: 3, MaxRPCsInFlight: config.MaxInFlight, Timeout: 5 * config.Raft.ElectionTimeout,
	})
	return &transport{own, record, config.FastPath, make(chan raft.RPC)}, err
}

// forward passes requests to the library. It waits for the answer to a vote or a
// snapshot, so that no later request has changed the log when that is checked.
func (t *transport) forward(s *store) {
	for rpc := range t.NetworkTransport.Consumer() {
		switch request := rpc.Command.(type) {
		case *raft.RequestVoteRequest:
			answer := t.serve(rpc)
			if response, ok := answer.Response.(*raft.RequestVoteResponse); ok && response.Granted {
				t.record.check.Vote(request.Term, hostOf(request.ID), request.LastLogIndex, request.LastLogTerm)
			}
			rpc.RespChan <- answer
		case *raft.InstallSnapshotRequest:
			answer := t.serve(rpc)
			if response, ok := answer.Response.(*raft.InstallSnapshotResponse); ok && response.Success {
				t.record.check.Retain(s.entries()...)
			}
			rpc.RespChan <- answer
		default:
			if request, ok := request.(*raft.AppendEntriesRequest); ok && request.PrevLogEntry > 0 {
				t.record.Appends++
			}
			t.requests <- rpc
		}
	}
}

func (t *transport) serve(rpc raft.RPC) raft.RPCResponse {
	answers := make(chan raft.RPCResponse, 1)
	t.requests <- raft.RPC{Command: rpc.Command, Reader: rpc.Reader, RespChan: answers}
	return <-answers
}

func (t *transport) Consumer() <-chan raft.RPC { return t.requests }

func (t *transport) LocalAddr() raft.ServerAddress { return raft.ServerAddress(t.record.name + port) }

// SetHeartbeatHandler may decline the fast path, as the library allows. Heartbeats
// then go through its main loop like any other request.
func (t *transport) SetHeartbeatHandler(handle func(raft.RPC)) {
	if t.fastPath {
		t.NetworkTransport.SetHeartbeatHandler(handle)
	}
}

func (t *transport) AppendEntries(id raft.ServerID, to raft.ServerAddress, in *raft.AppendEntriesRequest, out *raft.AppendEntriesResponse) error {
	t.record.check.Lead(in.Term)
	return t.NetworkTransport.AppendEntries(id, to, in, out)
}

func (t *transport) InstallSnapshot(
	id raft.ServerID, to raft.ServerAddress, in *raft.InstallSnapshotRequest, out *raft.InstallSnapshotResponse, data io.Reader,
) error {
	t.record.check.Lead(in.Term)
	return t.NetworkTransport.InstallSnapshot(id, to, in, out, data)
}
