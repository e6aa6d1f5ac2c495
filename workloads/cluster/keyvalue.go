package cluster

import (
	"context"
	"fmt"
	"slices"

	"github.com/dst/dst/detsim/simtest"
	"github.com/dst/dst/workloads"
	"github.com/dst/dst/workloads/history"
)

// KeyValue is how clients use a store of strings. An absent key has the value "". Get and
// Put are required. After an error a write may still take effect, at any time, unless
// that error is a [history.ErrRefused].
type KeyValue[C any] struct {
	// Keys are those that the clients use. The default is "x", "y" and "z".
	Keys   []string
	Get    func(ctx context.Context, conn C, key string) (string, error)
	Put    func(ctx context.Context, conn C, key, value string) error
	Delete func(ctx context.Context, conn C, key string) error
	// CompareAndSwap sets the key to value if it is old, and reports whether it did.
	CompareAndSwap func(ctx context.Context, conn C, key, old, value string) (bool, error)
	// More are other actions for the same clients. They must not change the Keys.
	More []Action[C]
}

// KeyValue makes a workload of clients that read and write a few keys, and checks the
// property Linearizability. Once faults stop, it reads each key through every node, which
// shows a write that was lost. The test fails if no seed reads a value that was written.
//
// In an embedded system, another client acts whenever a node changes a [detsim.State].
func (c *Cluster[C]) KeyValue(store KeyValue[C]) workloads.Workload {
	c.t.Helper()
	if store.Get == nil || store.Put == nil {
		c.t.Fatal("cluster: a KeyValue needs Get and Put")
	}
	if len(store.Keys) == 0 {
		store.Keys = []string{"x", "y", "z"}
	}
	r := &registers[C]{KeyValue: store, history: history.New(c.t, history.KeyValue()), seen: make([]string, len(store.Keys)), embedded: c.spec.Embedded}
	c.Safety(r.history.Check)

	actions := slices.Repeat([]Action[C]{r.get, r.put}, 5)
	if store.Delete != nil {
		actions = append(actions, r.delete, r.delete, r.delete)
	}
	if store.CompareAndSwap != nil {
		actions = append(actions, r.compareAndSwap, r.compareAndSwap)
	}
	w := c.Clients("clients", c.t.Int("clients", 1, 6), append(actions, store.More...)...)
	if c.spec.Embedded {
		clients := w.Run
		w.Run = func(ctx context.Context, t *simtest.T) error {
			t.Env().Go("greeter", func() { r.greet(ctx, c) })
			return clients(ctx, t)
		}
	}
	w.Check = func(t *simtest.T) error {
		for key := range store.Keys {
			c.askEveryNode("serve a read", func(ctx context.Context, _ Node, conn C) error { return r.read(ctx, conn, 0, key) })
		}
		t.Sometimes("a client of the cluster reads a value that was written", r.sawValue)
		return nil
	}
	return w
}

type registers[C any] struct {
	KeyValue[C]
	history  *history.History[string, history.Request, history.Reply]
	seen     []string // the last value that any client read of each key
	sawValue bool
	embedded bool
}

// inTime takes an answer that an embedded system gives after its client has moved on for a
// timeout. A stall ends with dozens of those at once, which no check could put in order.
func (r *registers[C]) inTime(ctx context.Context, err error) error {
	if err == nil && r.embedded {
		return ctx.Err()
	}
	return err
}

func (r *registers[C]) get(ctx context.Context, turn Turn[C]) error {
	return r.read(ctx, turn.Conn, turn.Client, turn.Rand.IntN(len(r.Keys)))
}

func (r *registers[C]) read(ctx context.Context, conn C, client, key int) error {
	return r.history.Do(client, history.Get(r.Keys[key]), func() (history.Reply, error) {
		value, err := r.Get(ctx, conn, r.Keys[key])
		if err = r.inTime(ctx, err); err != nil {
			return history.Reply{}, fmt.Errorf("%w: %w", history.ErrRefused, err) // A read never has an effect.
		}
		r.seen[key], r.sawValue = value, r.sawValue || value != ""
		return history.Reply{Value: value}, nil
	})
}

func (r *registers[C]) put(ctx context.Context, turn Turn[C]) error {
	return r.write(ctx, turn.Conn, turn.Client, turn.Rand.IntN(len(r.Keys)), turn.Value)
}

func (r *registers[C]) write(ctx context.Context, conn C, client, key int, value string) error {
	return r.history.Do(client, history.Put(r.Keys[key], value), func() (history.Reply, error) {
		return history.Reply{}, r.inTime(ctx, r.Put(ctx, conn, r.Keys[key], value))
	})
}

func (r *registers[C]) delete(ctx context.Context, turn Turn[C]) error {
	key := r.Keys[turn.Rand.IntN(len(r.Keys))]
	return r.history.Do(turn.Client, history.Delete(key), func() (history.Reply, error) {
		return history.Reply{}, r.inTime(ctx, r.Delete(ctx, turn.Conn, key))
	})
}

func (r *registers[C]) compareAndSwap(ctx context.Context, turn Turn[C]) error {
	i := turn.Rand.IntN(len(r.Keys))
	key, old := r.Keys[i], r.seen[i]
	return r.history.Do(turn.Client, history.CompareAndSwap(key, old, turn.Value), func() (history.Reply, error) {
		swapped, err := r.CompareAndSwap(ctx, turn.Conn, key, old, turn.Value)
		return history.Reply{Swapped: swapped}, r.inTime(ctx, err)
	})
}
