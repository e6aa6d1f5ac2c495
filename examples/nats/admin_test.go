package nats_test

import (
	"context"
	"fmt"

	"github.com/nats-io/nats.go"

	"github.com/dst/dst/detsim/simtest"
	"github.com/dst/dst/workloads"
)

// operators update the stream and move leaders.
func (c *run) operators() []workloads.Workload {
	update := func(change func(turn)) func(context.Context, turn) error {
		return func(ctx context.Context, t turn) error {
			if !c.created {
				return nil // A request to create it must stay the same when it is sent again.
			}
			change(t)
			_, err := t.Conn.UpdateStream(ctx, c.config)
			return err
		}
	}
	rescales(c.t)
	var system client
	if simtest.Pick(c.t, "step-downs", false, false, true) {
		system = c.connect(nats.UserInfo(systemUser, systemUser))
	}
	return []workloads.Workload{
		c.Operator("updates", update(func(t turn) { c.config.Description = fmt.Sprint("revision ", t.Value) })),
		c.Operator("rescales", update(func(t turn) { c.config.Replicas = 1 + t.Rand.IntN(len(c.Nodes)) })),
		c.Operator("step-downs",
			func(_ context.Context, t turn) error { return t.Conn.stepDown(streamGroup, "") },
			func(_ context.Context, t turn) error { return t.Conn.stepDown(consumerGroup, "") },
			func(context.Context, turn) error { return system.stepDown(serversGroup, "") }),
	}
}

// rescales reports whether this run changes the number of replicas. Few do, since some
// checks need to know which servers hold the stream.
func rescales(t *simtest.T) bool {
	return simtest.Pick(t, "rescales", false, false, false, false, false, true)
}
