package etcd_test

import (
	"context"
	"fmt"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/dst/dst/detsim/simtest"
	"github.com/dst/dst/workloads"
	"github.com/dst/dst/workloads/cluster"
)

const (
	leasedKeys = "/leased/"
	ttlSeconds = 2
	// surelyLives allows for a member's clock that runs a tenth too fast.
	surelyLives = ttlSeconds * time.Second * 8 / 10
)

// leases checks that a key lives as long as its lease is renewed, and no longer.
func (r *run) leases() workloads.Workload {
	holders := simtest.Pick(r.t, "lease-holders", 0, 0, 0, 1, 3)
	w := r.Clients("holders", holders, r.holdLease)
	w.Check = func(t *simtest.T) error {
		t.Eventually("Leases Expire", recovery, func() error {
			left, err := r.countKeys(r.Nodes[0], leasedKeys, clientv3.WithPrefix())
			if left > 0 {
				return fmt.Errorf("%d keys outlive their leases", left)
			}
			return err
		})
		return nil
	}
	return w
}

func (r *run) countKeys(node cluster.Node, key string, options ...clientv3.OpOption) (n int, err error) {
	err = r.Ask(node, func(ctx context.Context, c client) error {
		kvs, err := r.list(ctx, c, key, options...)
		n = len(kvs)
		return err
	})
	return n, err
}

// holdLease puts a key under a new lease and renews that for a while. It then revokes the
// lease or leaves it to expire.
func (r *run) holdLease(ctx context.Context, t turn) error {
	key := leasedKeys + t.Value
	lease, err := t.Conn.Grant(ctx, ttlSeconds)
	if err != nil {
		return err
	}
	if _, err := r.transact(ctx, t.Conn, nil, clientv3.OpPut(key, "held", clientv3.WithLease(lease.ID))); err != nil {
		return err
	}
	for left := t.Rand.IntN(8); left > 0 && !r.Calm(); left-- {
		time.Sleep(time.Duration(t.Rand.Int64N(2) * t.Rand.Int64N(int64(ttlSeconds*time.Second))))
		r.renew(t.AnyNode(), t.AnyNode(), lease.ID, key)
	}
	if t.Rand.IntN(2) == 0 {
		return nil
	}
	if err := r.Ask(t.Node, func(ctx context.Context, c client) error { _, err := c.Revoke(ctx, lease.ID); return err }); err != nil {
		return err
	}
	reader := t.AnyNode()
	if n, _ := r.countKeys(reader, key); n > 0 {
		r.t.Violate("Leases Expire", fmt.Errorf("%s still has %q after %s revoked its lease", reader.Name, key, t.Node.Name))
	}
	return nil
}

// renew renews a lease through one member, and then looks for its key through another.
func (r *run) renew(through, reader cluster.Node, lease clientv3.LeaseID, key string) {
	asked := r.t.Now()
	if r.Ask(through, func(ctx context.Context, c client) error { _, err := c.KeepAliveOnce(ctx, lease); return err }) != nil {
		return
	}
	if n, err := r.countKeys(reader, key); err == nil && n == 0 && r.t.Now() < asked+surelyLives {
		r.t.Violate("Leases Last", fmt.Errorf("%q is gone from %s, though %s renewed its lease for %d s when asked at %.3fs",
			key, reader.Name, through.Name, ttlSeconds, asked.Seconds()))
	}
}
