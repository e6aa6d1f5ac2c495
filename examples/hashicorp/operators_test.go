package hashicorp_test

import (
	"context"
	"time"

	"github.com/hashicorp/raft"

	"github.com/dst/dst/examples/hashicorp"
	"github.com/dst/dst/workloads"
	"github.com/dst/dst/workloads/cluster"
)

type turn = cluster.Turn[*hashicorp.Node]

// operators call the rest of the library's API. Any outcome is allowed. Restore is left out,
// since it discards writes on purpose.
func (r *run) operators() []workloads.Workload {
	snapshot := func(_ context.Context, t turn) error { return t.Conn.Snapshot().Error() }
	return []workloads.Workload{r.Operator("transfers", transfer), r.Operator("membership", changeMembers), r.Operator("maintenance", snapshot, reload)}
}

// transfer makes up to four attempts.
func transfer(_ context.Context, t turn) error {
	if t.Conn.State() != raft.Leader {
		return cluster.ErrNotLeader
	}
	attempt := t.Conn.LeadershipTransfer
	if id, address := hashicorp.Server(t.AnyNode().Name); t.Rand.IntN(2) == 0 {
		attempt = func() raft.Future { return t.Conn.LeadershipTransferToServer(id, address) }
	}
	for left := t.Rand.IntN(4); attempt().Error() != nil && left > 0; left-- {
		time.Sleep(timeout / 10)
	}
	return nil
}

// changeMembers adds more often than it removes, or few voters would be left.
func changeMembers(_ context.Context, t turn) error {
	if t.Conn.State() != raft.Leader {
		return cluster.ErrNotLeader
	}
	switch id, address := hashicorp.Server(t.AnyNode().Name); t.Rand.IntN(6) {
	case 0:
		return t.Conn.RemoveServer(id, 0, timeout).Error()
	case 1:
		return t.Conn.DemoteVoter(id, 0, timeout).Error()
	case 2:
		return t.Conn.AddNonvoter(id, address, 0, timeout).Error()
	default:
		return t.Conn.AddVoter(id, address, 0, timeout).Error()
	}
}

func reload(_ context.Context, t turn) error {
	config := t.Conn.ReloadableConfig()
	config.HeartbeatTimeout = timeout << t.Rand.IntN(2)
	config.ElectionTimeout = config.HeartbeatTimeout
	return t.Conn.ReloadConfig(config)
}
