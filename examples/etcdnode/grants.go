package etcdnode

import (
	"fmt"
	"slices"

	"go.etcd.io/raft/v3"
)

// Grants has, for each read, the state of the last member that its request reached.
// It decides nothing, and serves to explain a stale read.
type Grants map[string]Grant

// Grant is the state of a member as a read reached it.
type Grant struct {
	status    raft.Status
	lastIndex uint64
	silence   uint64 // ticks since it had last heard from a majority
}

func (n *Node) noteRead(id string) {
	g := Grant{status: n.Status()}
	g.lastIndex, _ = n.storage.LastIndex() // it cannot fail
	now := n.ticks.Load()
	n.heard[g.status.ID].Store(now)
	for _, voters := range g.status.Config.Voters {
		var silences []uint64
		for voter := range voters {
			silences = append(silences, now-min(now, n.heard[voter].Load()))
		}
		if len(silences) > 0 {
			slices.Sort(silences)
			g.silence = max(g.silence, silences[len(silences)/2])
		}
	}
	n.config.Grants[id] = g
}

func (g Grant) String() string {
	voters := g.status.Config.Voters
	text := fmt.Sprintf("it was granted by %s, as %v in term %d, with voters %v", hostName(g.status.ID), g.status.RaftState, g.status.GetTerm(), voters)
	if _, votes := voters.IDs()[g.status.ID]; !votes {
		text += "; it was not one of them"
	}
	return fmt.Sprintf("%s; it had committed entry %d of %d, and had last heard from a majority %d ticks before", text, g.status.GetCommit(), g.lastIndex, g.silence)
}
