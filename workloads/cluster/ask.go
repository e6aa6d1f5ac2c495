package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/dst/dst/detsim"
)

// Ask makes one request of a node, and waits for it. Unless the system is embedded, the
// request runs in the clients' process, and must return soon after its context has ended.
func (c *Cluster[C]) Ask(node Node, request func(context.Context, C) error) error {
	var err error
	if c.spec.Embedded {
		err = c.sendInside(node, request)
	} else {
		err = c.Client.Do(func() error {
			ctx, cancel := context.WithTimeout(context.Background(), c.spec.Timeout)
			defer cancel()
			return c.send(ctx, node, request)
		})
	}
	if err != nil {
		return fmt.Errorf("asking %s: %w", node.Name, err)
	}
	return nil
}

func (c *Cluster[C]) send(ctx context.Context, node Node, request func(context.Context, C) error) error {
	kept := &c.conns[node.Index]
	if *kept != nil {
		return request(ctx, **kept)
	}
	conn, err := c.spec.Dial(ctx, node)
	if err != nil {
		return err
	}
	if !c.spec.Embedded {
		*kept = cmp.Or(*kept, &conn) // Another request may have dialled meanwhile.
		conn = **kept
	}
	return request(ctx, conn)
}

// sendInside keeps the time on the caller's host, since the node may be paused, and a
// library's calls need not take a context.
func (c *Cluster[C]) sendInside(node Node, request func(context.Context, C) error) error {
	ctx, cancel := context.WithTimeout(context.Background(), c.spec.Timeout)
	defer cancel()
	var err error
	task := c.t.Env().Go("request", func() {
		err = c.Hosts[node.Index].Do(func() error {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			return c.send(ctx, node, request)
		})
	})
	if c.t.Env().Wait(detsim.Forever, task, detsim.Done(ctx)) != 0 {
		return ctx.Err()
	}
	return err
}

// request is one that may be made of several nodes.
type request[C any] func(context.Context, Node, C) error

func (r request[C]) of(node Node) func(context.Context, C) error {
	return func(ctx context.Context, conn C) error { return r(ctx, node, conn) }
}

func (c *Cluster[C]) probe(ctx context.Context, _ Node, conn C) error { return c.spec.Probe(ctx, conn) }

// askAny asks one node after another, until one has answered.
func (c *Cluster[C]) askAny(r request[C]) error {
	var all []error
	for _, node := range c.Nodes {
		err := c.Ask(node, r.of(node))
		if err == nil {
			return nil
		}
		all = append(all, err)
	}
	return errors.Join(all...)
}

// askEveryNode returns when each undamaged node has answered or has pointed to its leader,
// and some node has answered.
func (c *Cluster[C]) askEveryNode(purpose string, r request[C]) {
	answered := false
	for i, node := range c.Nodes {
		if len(c.Hosts[i].Damage()) > 0 {
			continue
		}
		c.Retry(purpose, func() error {
			err := c.Ask(node, r.of(node))
			answered = answered || err == nil
			if errors.Is(err, ErrNotLeader) {
				return nil
			}
			return err
		})
	}
	if !answered {
		c.Retry(purpose, func() error { return c.askAny(r) })
	}
}
