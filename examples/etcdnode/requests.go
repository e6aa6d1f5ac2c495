package etcdnode

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"

	"go.etcd.io/raft/v3"

	"github.com/dst/dst/workloads/cluster"
	"github.com/dst/dst/workloads/history"
)

func (n *Node) Leader() bool { return n.leader.Load() }

// Write proposes on any member. A follower forwards the proposal, or refuses it. Each write
// needs a higher ticket than the last.
func (n *Node) Write(ctx context.Context, ticket uint64, value string) (Version, error) {
	data := fmt.Sprint(ticket, " ", value)
	version, err := n.await(ctx, data, func() error { return n.Propose(ctx, []byte(data)) })
	switch {
	case !errors.Is(err, raft.ErrProposalDropped):
		return version, err
	case n.config.Raft.DisableProposalForwarding && !n.Leader():
		return version, cluster.ErrNotLeader
	}
	return version, fmt.Errorf("%w: %w", history.ErrRefused, err)
}

// Read reads on any member, once that has applied the index that the leader grants.
func (n *Node) Read(ctx context.Context) (Version, Grant, error) {
	id := rand.Text()
	version, err := n.await(ctx, id, func() error {
		n.noteRead(id)
		return n.ReadIndex(ctx, []byte(id))
	})
	return version, n.config.Grants[id], err
}

func (n *Node) await(ctx context.Context, id string, start func() error) (Version, error) {
	answer := make(chan Version, 1)
	n.mu.Lock()
	n.waiting[id] = answer
	n.mu.Unlock()
	if err := start(); err != nil {
		return Version{}, err
	}
	select {
	case version := <-answer:
		return version, nil
	case <-ctx.Done():
		return Version{}, ctx.Err()
	}
}

// answer needs n.mu to be held.
func (n *Node) answer(id string) {
	if answer, ok := n.waiting[id]; ok {
		delete(n.waiting, id)
		answer <- n.state
	}
}

// grant adds to the reads that wait, and answers those whose index has been applied.
func (n *Node) grant(granted []raft.ReadState) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.reads = slices.DeleteFunc(append(n.reads, granted...), func(read raft.ReadState) bool {
		if read.Index > n.applied {
			return false
		}
		n.answer(string(read.RequestCtx))
		return true
	})
}
