package etcdnode

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"go.etcd.io/raft/v3"
	"go.etcd.io/raft/v3/raftpb"
	"google.golang.org/protobuf/proto"
)

// Version is a value of the register, with the index and the ticket of the last write.
type Version struct {
	Value         string
	Index, Ticket uint64
}

// apply gives the state machine a snapshot, if there is one, and then entries. It
// takes a snapshot of its own if one is due.
func (n *Node) apply(snapshot *raftpb.Snapshot, entries []*raftpb.Entry) error {
	if !raft.IsEmptySnap(snapshot) {
		restore.Hit(n.env.Context())
		if err := n.restore(snapshot); err != nil {
			return err
		}
	}
	// Only this goroutine changes the state machine, so it reads without the lock.
	members := n.members
	for _, entry := range entries {
		if err := n.applyEntry(entry); err != nil {
			return err
		}
	}
	n.grant(nil)
	// A member refuses, again and again, a snapshot that does not list it. The
	// first snapshot lists all founders, but a later one must follow each change.
	outdated := n.members != members && n.snapshot > 1
	if !outdated && n.applied-n.snapshot < n.config.SnapshotEntries {
		return nil
	}
	state, err := json.Marshal(n.state)
	if err != nil {
		return err
	}
	n.snapshot = n.applied
	return n.storage.compact(n.applied, n.members, state)
}

func (n *Node) restore(snapshot *raftpb.Snapshot) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.applied, n.snapshot = snapshot.Metadata.GetIndex(), snapshot.Metadata.GetIndex()
	n.setMembers(snapshot.Metadata.ConfState)
	return json.Unmarshal(snapshot.Data, &n.state)
}

func (n *Node) applyEntry(entry *raftpb.Entry) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.config.Check.Apply(checked(entry)[0])
	n.applied = entry.GetIndex()
	var change interface {
		raftpb.ConfChangeI
		proto.Message
	}
	switch entry.GetType() {
	case raftpb.EntryConfChange:
		change = new(raftpb.ConfChange)
	case raftpb.EntryConfChangeV2:
		change = new(raftpb.ConfChangeV2)
	default:
		// The network can double a proposal, so one whose ticket is not the highest does nothing.
		number, value, _ := strings.Cut(string(entry.Data), " ")
		if ticket, _ := strconv.ParseUint(number, 10, 64); ticket > n.state.Ticket {
			n.state = Version{cmp.Or(value, n.state.Value), entry.GetIndex(), ticket}
			n.answer(string(entry.Data))
		}
		return nil
	}
	if err := proto.Unmarshal(entry.Data, change); err != nil {
		return err
	}
	if n.accepts(change.AsV2()) {
		n.setMembers(n.ApplyConfChange(change))
	}
	return nil
}

// accepts reports whether a change of members is to be applied, or ignored. Every
// member decides alike, as ApplyConfChange requires.
func (n *Node) accepts(change *raftpb.ConfChangeV2) bool {
	if joint := len(n.members.VotersOutgoing) > 0; joint != change.LeaveJoint() {
		return false
	}
	left := slices.Clone(n.members.Voters)
	for _, c := range change.Changes {
		left = slices.DeleteFunc(left, func(id uint64) bool { return id == c.GetNodeId() })
		if c.GetType() == raftpb.ConfChangeAddNode {
			left = append(left, c.GetNodeId())
		}
	}
	return len(left) >= n.config.MinVoters
}

func (n *Node) setMembers(members *raftpb.ConfState) {
	n.members = members
	voters.Set(n.env.Context(), fmt.Sprint(members.Voters))
}
