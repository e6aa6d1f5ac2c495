package etcd_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/dst/dst/detsim/simtest"
	"github.com/dst/dst/workloads"
	"github.com/dst/dst/workloads/history"
)

var keys = []string{"x", "y", "z"}

type recorder struct {
	*history.History[string, history.Request, history.Reply]
}

// requests reads and writes a few keys through every member, and checks that the
// answers are linearizable.
func requests(t *simtest.T, p clientProcess) workloads.Workload {
	r := recorder{history.New(t, history.KeyValue())}
	return workloads.Workload{
		Name: "requests",
		Run: func(ctx context.Context, t *simtest.T) error {
			return p.run(func(clients []client) error {
				var wg sync.WaitGroup
				for id := range t.Int("clients-per-member", 1, 2) * len(clients) {
					wg.Go(func() { r.keepAsking(ctx, t, id, clients[id%len(clients)]) })
				}
				wg.Wait()
				return nil
			})
		},
		Check: func(t *simtest.T) error {
			// These reads show a write that was lost after the last of the others.
			err := p.run(func(clients []client) error {
				for id, c := range clients {
					for _, key := range keys {
						t.Eventually("Progress", recovery, func() error { return r.get(id, c, key, new(string)) })
					}
				}
				return nil
			})
			r.Check()
			return err
		},
	}
}

func (r recorder) keepAsking(ctx context.Context, t *simtest.T, id int, c client) {
	name := fmt.Sprint("client-", id)
	random, longestPause := t.Rand(name), t.Duration("client-pause", 100*time.Millisecond, 400*time.Millisecond)
	seen := make([]string, len(keys))
	for n := 0; ctx.Err() == nil; n++ {
		k, kind, value := random.IntN(len(keys)), random.IntN(10), fmt.Sprint(id, ".", n)
		time.Sleep(pause(random, longestPause))
		switch key := keys[k]; {
		case !t.Op(name):
		case kind < 4:
			_ = r.get(id, c, key, &seen[k])
		case kind < 7:
			r.write(id, c, history.Put(key, value), clientv3.OpPut(key, value))
		case kind < 9 && seen[k] != "":
			unchanged := clientv3.Compare(clientv3.Value(key), "=", seen[k])
			r.write(id, c, history.CompareAndSwap(key, seen[k], value),
				clientv3.OpTxn([]clientv3.Cmp{unchanged}, []clientv3.Op{clientv3.OpPut(key, value)}, nil))
		default:
			r.write(id, c, history.Delete(key), clientv3.OpDelete(key))
		}
	}
}

// pause is often none, so that requests come in bursts.
func pause(random *rand.Rand, longest time.Duration) time.Duration {
	return time.Duration(random.Int64N(2) * random.Int64N(int64(longest)))
}

func (r recorder) get(id int, c client, key string, value *string) error {
	call := r.Begin(id, history.Get(key))
	return attempt(func(ctx context.Context) error {
		answer, err := c.Get(ctx, key)
		if err != nil {
			call.Discard()
			return fmt.Errorf("reading from %s: %w", c.member.name, err)
		}
		if *value = ""; len(answer.Kvs) > 0 {
			*value = string(answer.Kvs[0].Value)
		}
		call.End(history.Reply{Value: *value})
		return nil
	})
}

// write leaves the call open after an error, since it may yet take effect.
func (r recorder) write(id int, c client, request history.Request, op clientv3.Op) {
	call := r.Begin(id, request)
	_ = attempt(func(ctx context.Context) error {
		answer, err := c.Do(ctx, op)
		if err == nil {
			call.End(history.Reply{Swapped: op.IsTxn() && answer.Txn().Succeeded})
		}
		return err
	})
}

// maintenance compacts the history of the keys and defragments members' files, as
// an operator does. Either may fail while there are faults.
func maintenance(p clientProcess) workloads.Workload {
	return workloads.Workload{Name: "maintenance", Run: func(ctx context.Context, t *simtest.T) error {
		if !t.Bool("maintenance") {
			return nil
		}
		return p.run(func(clients []client) error {
			for random := t.Rand("maintenance"); ctx.Err() == nil; {
				c, request := clients[random.IntN(len(clients))], client.compact
				if random.IntN(2) == 0 {
					request = client.defragment
				}
				if time.Sleep(pause(random, 4*time.Second) + time.Second/4); t.Op("maintenance") {
					_ = attempt(func(ctx context.Context) error { return request(c, ctx) })
				}
			}
			return nil
		})
	}}
}

func (c client) compact(ctx context.Context) error {
	answer, err := c.Get(ctx, keys[0])
	if err == nil {
		_, err = c.Compact(ctx, answer.Header.Revision)
	}
	return err
}

func (c client) defragment(ctx context.Context) error {
	_, err := c.Defragment(ctx, c.member.clientURL())
	return err
}
