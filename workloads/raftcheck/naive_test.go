package raftcheck_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/dst/dst/internal/sim/seeded"
	"github.com/dst/dst/workloads/raftcheck"
)

type entry struct {
	term uint64
	data string
}

// A sighting is a node's whole state at one moment.
type sighting struct {
	node   int
	status raftcheck.Status
	log    []entry
}

type application struct {
	index    int
	entry    entry
	snapshot bool
}

// naive keeps every state and states each property as its definition does.
type naive struct {
	sightings    []sighting
	applications []application
}

func (h *naive) violated() map[string]bool {
	found := map[string]bool{}
	for _, a := range h.sightings {
		for _, b := range h.sightings {
			if a.status.Leader && b.status.Leader && a.status.Term == b.status.Term && a.node != b.node {
				found[raftcheck.ElectionSafety] = true
			}
			for i := range min(len(a.log), len(b.log)) {
				if a.log[i].term == b.log[i].term && !slices.Equal(a.log[:i+1], b.log[:i+1]) {
					found[raftcheck.LogMatching] = true
				}
			}
			if c := a.committed(); b.status.Leader && b.status.Term > a.status.Term &&
				!slices.Equal(c, b.log[:min(len(c), len(b.log))]) {
				found[raftcheck.LeaderCompleteness] = true
			}
		}
	}
	for _, a := range h.applications {
		for _, b := range h.applications {
			if a.index == b.index && (a.entry.term != b.entry.term || !a.snapshot && !b.snapshot && a.entry != b.entry) {
				found[raftcheck.StateMachineSafety] = true
			}
		}
	}
	return found
}

func (s sighting) committed() []entry {
	if !s.status.Leader && (len(s.log) == 0 || s.log[len(s.log)-1].term != s.status.Term) {
		return nil
	}
	return s.log[:min(int(s.status.Commit), len(s.log))]
}

// sloppy is a Raft that never counts a quorum, and now and then lies. It feeds
// the same history to both checkers.
type sloppy struct {
	t       *rapid.T
	nodes   [3]sighting
	term    uint64
	checker *raftcheck.Checker
	naive   naive
}

func (s *sloppy) upTo(n int) int { return rapid.IntRange(0, n).Draw(s.t, "n") }

func (s *sloppy) rarely() bool { return s.upTo(15) == 7 }

func (s *sloppy) feed(n *sighting) *raftcheck.Node { return s.checker.Node(fmt.Sprint(n.node)) }

func exported(index int, e entry) raftcheck.Entry {
	return raftcheck.Entry{Index: uint64(index), Term: e.term, Data: []byte(e.data)}
}

func (s *sloppy) store(n *sighting, keep int, entries ...entry) {
	if len(entries) == 0 {
		s.feed(n).TruncateAfter(uint64(keep))
	}
	n.log = slices.Concat(n.log[:keep], entries)
	for i, e := range entries {
		s.feed(n).Append(exported(keep+i+1, e))
	}
}

func (s *sloppy) step() {
	n, peer := &s.nodes[s.upTo(2)], s.nodes[s.upTo(2)]
	action := rapid.SampledFrom(strings.Fields(
		"propose replicate commit apply elect replicate propose commit restart snapshot")).Draw(s.t, "action")
	follows := peer.status.Leader && peer.node != n.node && peer.status.Term >= n.status.Term
	switch {
	case action == "elect" || s.term == 0:
		if s.term == 0 || n.status.Term == s.term || !s.rarely() {
			s.term++
		}
		n.status.Term, n.status.Leader = s.term, true
	case action == "propose" && n.status.Leader:
		s.store(n, len(n.log), entry{n.status.Term, strings.Repeat("x", 14) + fmt.Sprint(s.upTo(99))})
	case action == "commit" && n.status.Leader:
		n.status.Commit = uint64(s.upTo(len(n.log) + 1))
	case action == "replicate" && follows:
		keep := s.upTo(min(len(n.log), len(peer.log)))
		if !slices.Equal(n.log[:keep], peer.log[:keep]) && !s.rarely() {
			keep = 0
		}
		entries := slices.Clone(peer.log[keep : keep+s.upTo(len(peer.log)-keep)])
		if len(entries) > 0 && s.rarely() {
			entries[0].data += "!"
		}
		s.store(n, keep, entries...)
		n.status = raftcheck.Status{Term: peer.status.Term, Commit: peer.status.Commit}
	case action == "apply" && len(n.log) > 0:
		i := s.upTo(len(n.log) - 1)
		s.feed(n).Apply(exported(i+1, n.log[i]))
		s.naive.applications = append(s.naive.applications, application{index: i + 1, entry: n.log[i]})
	case action == "snapshot" && follows && len(peer.log) > 0:
		i := s.upTo(len(peer.log) - 1)
		s.feed(n).Snapshot(uint64(i+1), peer.log[i].term)
		if len(n.log) <= i || n.log[i].term != peer.log[i].term {
			n.log = peer.log[:i+1]
		}
		n.status = raftcheck.Status{Term: peer.status.Term}
		s.naive.applications = append(s.naive.applications, application{i + 1, peer.log[i], true})
	case action == "restart":
		s.restart(n)
	}
	s.feed(n).Observe(n.status)
	s.naive.sightings = append(s.naive.sightings, *n)
}

// restart loses some of the log's tail, and may have compacted its head.
func (s *sloppy) restart(n *sighting) {
	kept := n.log[:s.upTo(len(n.log))]
	compacted, term := s.upTo(min(len(kept), int(n.status.Commit))), uint64(0)
	if compacted > 0 {
		term = kept[compacted-1].term
		s.naive.applications = append(s.naive.applications, application{compacted, kept[compacted-1], true})
	}
	s.feed(n).Recover(uint64(compacted), term)
	s.store(n, compacted, kept[compacted:]...)
	n.status = raftcheck.Status{Term: n.status.Term}
}

func TestAgreesWithFullScan(t *testing.T) {
	verdicts := map[string]int{}
	history := rapid.Custom(func(t *rapid.T) string {
		s := sloppy{t: t, checker: raftcheck.New(), nodes: [3]sighting{{node: 0}, {node: 1}, {node: 2}}}
		for range 40 {
			s.step()
			want, err := s.naive.violated(), s.checker.Check()
			if err != nil {
				require.Contains(t, want, property(t, err), err.Error())
				return property(t, err)
			}
			require.Empty(t, want)
		}
		return "none"
	})
	seeded.Check(t, func(t *rapid.T) {
		for range 10 {
			verdicts[history.Draw(t, "history")]++
		}
	})
	assert.Len(t, verdicts, 5, "each property is violated in some history, and none in some other: %v", verdicts)
	t.Log(verdicts)
}
