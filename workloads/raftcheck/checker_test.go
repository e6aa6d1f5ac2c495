package raftcheck_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dst/dst/detsim/simtest"
	"github.com/dst/dst/workloads/raftcheck"
)

func property(t require.TestingT, err error) string {
	var violation *simtest.Violation
	require.ErrorAs(t, err, &violation)
	return violation.Property
}

func at(index, term uint64, data string) raftcheck.Entry {
	return raftcheck.Entry{Index: index, Term: term, Data: []byte(data)}
}

func leads(term, commit uint64) raftcheck.Status {
	return raftcheck.Status{Term: term, Leader: true, Commit: commit}
}

func TestHistories(t *testing.T) {
	for _, c := range []struct {
		name    string
		history func(a, b *raftcheck.Node)
		want    string // empty if the history is legal
	}{
		{"a second leader after the first was wiped", func(a, b *raftcheck.Node) {
			a.Observe(leads(3, 0))
			a.Recover(0, 0)
			a.Observe(raftcheck.Status{})
			b.Observe(leads(3, 0))
		}, "Election Safety: b leads term 3, but a has already led that term"},
		{"an append from a node that does not lead", func(a, b *raftcheck.Node) {
			a.Observe(leads(3, 0))
			b.Lead(3)
		}, "Election Safety: b leads term 3, but a has already led that term"},
		{"two votes in a term", func(a, _ *raftcheck.Node) {
			a.Vote(2, "b", 0, 0)
			a.Recover(0, 0)
			a.Vote(2, "c", 0, 0)
		}, "Voting: a voted in term 2 for both b and c"},
		{"a vote for a shorter log", func(a, _ *raftcheck.Node) {
			a.Append(at(1, 1, "x"), at(2, 1, "y"))
			a.Vote(2, "b", 1, 1)
		}, "Voting: a voted in term 2 for b, whose log ends at entry 1 of term 1, behind its own"},
		{"a vote that is repeated after the log has grown", func(a, b *raftcheck.Node) {
			b.Observe(raftcheck.Status{Term: 2})
			a.Vote(2, "b", 0, 0)
			a.Append(at(1, 2, "x"))
			a.Vote(2, "b", 0, 0)
			b.Recover(0, 0)
			a.HoldVote(2, "b")
		}, ""},
		{"a stored vote that nobody asked for", func(a, b *raftcheck.Node) {
			b.Observe(raftcheck.Status{Term: 2})
			a.HoldVote(3, "b")
		}, "Voting: a has stored a vote in term 3 for b, which has not asked for it"},
		{"a tail that outlives a snapshot of another history", func(a, b *raftcheck.Node) {
			a.Append(at(1, 1, "x"), at(2, 1, "y"))
			b.Append(at(1, 2, "z"))
			a.Snapshot(1, 2)
			a.Retain(at(2, 1, "y"))
		}, "Log Matching: a keeps entry 2 of term 1 beside a snapshot of another history"},
		{"a tail that follows the snapshot", func(a, _ *raftcheck.Node) {
			a.Append(at(1, 1, "x"), at(2, 1, "y"), at(3, 2, "z"))
			a.Snapshot(2, 1)
			a.Retain(at(1, 1, "x"), at(2, 1, "y"), at(3, 2, "z"))
		}, ""},
		{"a position reused after its entry was lost", func(a, _ *raftcheck.Node) {
			a.Append(at(1, 1, "x"))
			a.Recover(0, 0)
			a.Append(at(1, 1, "y"))
		}, `Log Matching: a stored entry 1 of term 1 as "y", but a stored it as "x"`},
		{"an ignored truncation", func(a, b *raftcheck.Node) {
			a.Append(at(1, 2, "x"), at(2, 2, "y"))
			b.Append(at(1, 1, "stale"), at(2, 2, "y"))
		}, "Log Matching: b stored entry 2 of term 2 after entry 1 of term 1, but a stored it after entry 1 of term 2"},
		{"a hole", func(a, _ *raftcheck.Node) {
			a.Append(at(2, 1, "x"))
		}, "Log Matching: a stored entry 2 of term 1 right after the start of the log"},
		{"a commit that is seen after the next election", func(a, b *raftcheck.Node) {
			b.Append(at(1, 1, "old"))
			b.Observe(leads(3, 0))
			a.Append(at(1, 2, "x"))
			a.Observe(leads(2, 1))
		}, "Leader Completeness: b became leader of term 3 without entry 1 of term 2, " +
			"which a reported committed in term 2: its entry 1 is of term 1"},
		{"a commit that runs ahead of the leader's store", func(a, b *raftcheck.Node) {
			a.Observe(leads(1, 1))
			a.Append(at(1, 1, "x"))
			a.Observe(leads(1, 1))
			b.Observe(leads(2, 0))
		}, "Leader Completeness: b became leader of term 2 without entry 1"},
		{"two lives of one node apply different entries", func(a, _ *raftcheck.Node) {
			a.Apply(at(7, 1, "x"))
			a.Recover(0, 0)
			a.Apply(at(7, 1, "y"))
		}, `State Machine Safety: at index 7, a applied "y" of term 1, but earlier a applied "x" of term 1`},
		{"a snapshot of another history", func(a, b *raftcheck.Node) {
			a.Apply(at(7, 1, "x"))
			b.Snapshot(7, 2)
		}, "State Machine Safety: at index 7, b had a snapshot that ends in term 2"},

		{"a late leader of a lower term lacks a commit", func(a, b *raftcheck.Node) {
			a.Append(at(1, 3, "x"))
			a.Observe(leads(3, 1))
			b.Observe(leads(2, 0))
		}, ""},
		{"a follower's commit index passes a tail that is about to be replaced", func(a, b *raftcheck.Node) {
			a.Append(at(1, 1, "stale"))
			a.Observe(raftcheck.Status{Term: 2, Commit: 1})
			b.Append(at(1, 2, "x"))
			b.Observe(leads(3, 0))
		}, ""},
		{"the cluster starts from a snapshot at a huge index", func(a, b *raftcheck.Node) {
			a.Recover(1<<60, 4)
			a.Append(at(1<<60+1, 5, "x"))
			a.Observe(leads(5, 1<<60+1))
			b.Snapshot(1<<60+1, 5)
			b.Observe(leads(6, 0))
		}, ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			checker := raftcheck.New()
			c.history(checker.Node("a"), checker.Node("b"))
			if c.want == "" {
				assert.NoError(t, checker.Check())
			} else {
				assert.ErrorContains(t, checker.Check(), c.want)
			}
		})
	}
}

// BenchmarkEntry follows one entry through the stores, statuses and state
// machines of five nodes.
func BenchmarkEntry(b *testing.B) {
	checker := raftcheck.New()
	var nodes []*raftcheck.Node
	for _, name := range strings.Fields("a b c d e") {
		nodes = append(nodes, checker.Node(name))
	}
	e := at(0, 1, "sixteen bytes...")
	for b.Loop() {
		e.Index++
		for i, n := range nodes {
			n.Append(e)
			n.Observe(raftcheck.Status{Term: 1, Leader: i == 0, Commit: e.Index})
			n.Apply(e)
		}
	}
	require.NoError(b, checker.Check())
}
