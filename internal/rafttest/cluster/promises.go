package cluster

import (
	"fmt"

	"github.com/dst/dst/raft"
)

// promises is what one node has told the others, over all its lives. Raft's
// invariants rest on these, but a broken promise harms them only under a
// second, unlucky fault, so it is checked on its own, as Durability.
type promises struct {
	term uint64  // the latest that it has spoken in
	vote raft.ID // cast in term, or None
	held uint64  // acknowledged to the leader of term
}

func (p *promises) note(m *raft.Message) {
	if m.Kind == raft.MsgPreVote || m.Kind == raft.MsgPreVoteReply || m.Term < p.term {
		return
	}
	if m.Term > p.term {
		*p = promises{term: m.Term}
	}
	switch {
	case m.Reject:
	case m.Kind == raft.MsgVote:
		p.vote = m.From
	case m.Kind == raft.MsgVoteReply:
		p.vote = m.To
	case m.Kind == raft.MsgAppendReply:
		p.held = max(p.held, m.Index)
	}
}

// keptBy reports a promise that a node in state s has gone back on. A later term
// frees it from all of them.
func (p *promises) keptBy(s *raft.Status) error {
	switch {
	case s.Term > p.term:
	case s.Term < p.term:
		return fmt.Errorf("%s has sent messages in term %d, but is back in term %d", HostName(s.ID), p.term, s.Term)
	case p.vote != raft.None && s.Vote != p.vote:
		return fmt.Errorf("%s gave its vote in term %d to %s and no longer knows it, so it could elect a second leader",
			HostName(s.ID), p.term, HostName(p.vote))
	case s.LastIndex < p.held:
		return fmt.Errorf("%s acknowledged entry %d to the leader of term %d, which may have committed it, but its log now ends at %d",
			HostName(s.ID), p.held, p.term, s.LastIndex)
	}
	return nil
}

// observedTransport notes the promises in what a node sends.
type observedTransport struct {
	raft.Transport
	cluster  *Cluster
	promises *promises
}

func (t observedTransport) Send(msgs []raft.Message) {
	for i := range msgs {
		t.promises.note(&msgs[i])
	}
	t.cluster.Messages += len(msgs)
	t.Transport.Send(msgs)
}
