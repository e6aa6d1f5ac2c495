package etcdnode_test

import (
	"context"
	"math/rand/v2"

	"go.etcd.io/raft/v3/raftpb"

	"github.com/dst/dst/examples/etcdnode"
	"github.com/dst/dst/workloads/cluster"
)

// The operators call the rest of the library's API. Any outcome is allowed.

type turn = cluster.Turn[*etcdnode.Node]

func anyID(t turn) uint64 { return uint64(t.AnyNode().Index + 1) }

func changeMembers(ctx context.Context, t turn) error {
	if !t.Conn.Leader() {
		return cluster.ErrNotLeader
	}
	return t.Conn.ProposeConfChange(ctx, drawChange(t.Rand, anyID(t), anyID(t)))
}

func elect(ctx context.Context, t turn) error {
	switch t.Rand.IntN(4) {
	case 0:
		return t.Conn.Campaign(ctx)
	case 1:
		return t.Conn.ForgetLeader(ctx)
	}
	t.Conn.TransferLeadership(ctx, t.Conn.Status().Lead, anyID(t))
	return nil
}

// drawChange changes one member, or two by joint consensus, or ends a joint consensus.
func drawChange(random *rand.Rand, first, second uint64) raftpb.ConfChangeI {
	kinds := []raftpb.ConfChangeType{raftpb.ConfChangeAddNode, raftpb.ConfChangeAddNode, raftpb.ConfChangeRemoveNode, raftpb.ConfChangeAddLearnerNode}
	kind := func() *raftpb.ConfChangeType { return new(kinds[random.IntN(len(kinds))]) }
	switch random.IntN(4) {
	case 0:
		return &raftpb.ConfChangeV2{
			Transition: new(raftpb.ConfChangeTransition(random.IntN(3))),
			Changes:    []*raftpb.ConfChangeSingle{{Type: kind(), NodeId: &first}, {Type: kind(), NodeId: &second}},
		}
	case 1:
		return &raftpb.ConfChangeV2{}
	}
	return &raftpb.ConfChange{Type: kind(), NodeId: &first}
}
