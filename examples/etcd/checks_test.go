package etcd_test

import (
	"context"
	"fmt"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/dst/dst/detsim/simtest"
	"github.com/dst/dst/workloads"
)

// recovery is how long a member may take to answer once faults have stopped. etcd
// gives up on a request or a silent peer after 5 to 7 seconds, and may have to do so
// more than once.
const recovery = 30 * time.Second

// The greeting is written before any fault strikes, and is never read or replaced.
const greeting = "hello, cluster"

func (c client) put(key, value string) error {
	return attempt(func(ctx context.Context) error {
		if _, err := c.Put(ctx, key, value); err != nil {
			return fmt.Errorf("writing through %s: %w", c.member.name, err)
		}
		return nil
	})
}

// progress lets the cluster form before faults start, and checks that every member
// takes a write after they end.
func progress(p clientProcess) workloads.Workload {
	return workloads.Workload{
		Name: "Progress",
		Setup: func(*simtest.T) error {
			return p.run(func(clients []client) error {
				// Devices can fail already, so the cluster need not have formed by the last attempt.
				for i := range 6 {
					if clients[i%len(clients)].put("greeting", greeting) == nil {
						break
					}
				}
				return nil
			})
		},
		Check: func(t *simtest.T) error {
			return p.run(func(clients []client) error {
				for _, c := range clients {
					t.Eventually("Progress", recovery, func() error { return c.put("progress", c.member.name) })
				}
				return nil
			})
		},
	}
}

// equalHashes checks that all members hold the same revisions of the same keys.
func equalHashes(p clientProcess) workloads.Workload {
	return workloads.Workload{Name: "Equal Hashes", Check: func(t *simtest.T) error {
		return p.run(func(clients []client) error {
			var hashes []*clientv3.HashKVResponse
			t.Eventually("Equal Hashes", recovery, func() (err error) {
				hashes, err = comparableHashes(clients)
				return err
			})
			for i, h := range hashes {
				if h.Hash != hashes[0].Hash {
					return fmt.Errorf("at revision %d, %s has the hash %08x and %s has %08x",
						h.Header.Revision, members[0].name, hashes[0].Hash, members[i].name, h.Hash)
				}
			}
			return nil
		})
	}}
}

// comparableHashes fails unless all members are at one revision and have compacted
// the same ones. A request that had timed out may still be changing that.
func comparableHashes(clients []client) (hashes []*clientv3.HashKVResponse, err error) {
	// A member cannot hash the revision that it has compacted at, so add another.
	if err := clients[0].put("progress", "hash"); err != nil {
		return nil, err
	}
	for _, c := range clients {
		var h *clientv3.HashKVResponse
		if err := attempt(func(ctx context.Context) (err error) {
			// A linearizable read makes the member catch up.
			if _, err = c.Get(ctx, "progress"); err == nil {
				h, err = c.HashKV(ctx, c.member.clientURL(), 0)
			}
			return err
		}); err != nil {
			return nil, fmt.Errorf("hashing %s: %w", c.member.name, err)
		}
		hashes = append(hashes, h)
		if first := hashes[0]; h.Header.Revision != first.Header.Revision || h.CompactRevision != first.CompactRevision {
			return nil, fmt.Errorf("%s holds revisions %d to %d, and %s holds %d to %d",
				members[0].name, first.CompactRevision, first.Header.Revision, c.member.name, h.CompactRevision, h.Header.Revision)
		}
	}
	return hashes, nil
}
