package main

import (
	"path"
	"time"
)

// A mistake is a bug that is planted in our own Raft or chain.
type mistake struct {
	name string
	// suite is the ordinary test that must catch it.
	suite variant
	// edits plant it. With none, the last part of the name is an adapter that -break selects.
	edits []edit
	// quick puts it in the list that CI runs.
	quick bool
}

var (
	chaos       = variant{dir: "workloads", test: "TestChaos", mode: plain}
	keyValue    = variant{dir: "workloads", test: "TestKV", mode: plain}
	chainSearch = variant{dir: "workloads", test: "TestChain/search", mode: plain}
)

// generalProperties are what users of these systems rely on, and none of them knows of
// a planted mistake. A panic or an error from the system's own code is not among them.
var generalProperties = []string{
	"Election Safety", "Log Matching", "Leader Completeness", "State Machine Safety",
	"Durability", "Linearizability", "Liveness", "Disjointness", "Safe Transition",
}

func plantedMistakes() (targets []target) {
	for _, m := range mistakes {
		t := target{name: m.name, lists: []string{"planted"}, variant: m.suite, limit: 2 * time.Minute, planted: true, properties: generalProperties}
		t.bugs = []bug{{m.name, control{name: "without it", variant: m.suite}}}
		t.edits = m.edits
		if len(m.edits) == 0 {
			t.flags = []string{"-break=" + path.Base(m.name)}
		}
		if m.quick {
			t.lists = append(t.lists, "quick")
		}
		targets = append(targets, t)
	}
	return targets
}

var (
	readEarly = edit{"raft/read.go", "!c.committedInTerm() || ", ""}
	keepTail  = edit{"raft/logview.go", "l.truncate(s.Index)", "l.write.Snapshot, l.restore, l.delivered, l.commit = s, s, s.Index, s.Index\nreturn"}
)

var mistakes = []mistake{
	{name: "old-term-commit", suite: chaos, quick: true, edits: []edit{
		{"raft/leader.go", "case c.log.term(index) != c.term:", "case false:"},
	}},
	{name: "count-vote-messages", suite: chaos, edits: []edit{
		{"raft/core.go", "type Core struct {", "type Core struct {\nvotes int"},
		{"raft/election.go", "solicit(request Message) {", "solicit(request Message) {\nc.votes = 0"},
		{
			"raft/election.go", "if !c.majority(func(p *peer) bool { return p.granted }) {",
			"if from.voter { c.votes++ }\nif c.votes <= len(c.membership().Voters)/2 {",
		},
	}},
	{name: "stale-vote", suite: chaos, quick: true, edits: []edit{
		{"raft/core.go", "case m.Term < c.term:", "case m.Term < c.term && m.Kind == MsgVoteReply:\nreturn true\ncase m.Term < c.term:"},
	}},
	{name: "step-down-clears-vote", suite: chaos, edits: []edit{
		{"raft/core.go", "c.role, c.leader = Follower, leader", "c.setHardState(c.term, None)\nc.role, c.leader = Follower, leader"},
	}},
	{name: "truncate-without-conflict", suite: chaos, edits: []edit{
		{"raft/follower.go", "c.log.matches(entries[0].Index, entries[0].Term) {", "entries[0].Index <= c.log.commit {"},
	}},
	{name: "commit-stale-tail", suite: chaos, edits: []edit{
		{"raft/follower.go", "min(m.Commit, proven)", "min(m.Commit, c.log.last)"},
	}},
	{name: "ack-before-sync", suite: chaos, edits: []edit{
		{"raft/follower.go", "reply.Index = proven", "reply.Index = proven\nc.send(&reply)\nreturn"},
	}},
	{name: "self-ack-before-sync", suite: chaos, edits: []edit{
		{"raft/leader.go", "c.self.next = c.log.last + 1", "c.self.next, c.self.match = c.log.last+1, c.log.last"},
		{"raft/output.go", "c.self.match = o.unsynced[n].last", ""},
	}},
	{name: "torn-tail-fatal", suite: chaos, quick: true, edits: []edit{
		{"raft/wal/wal.go", "probeTornTail.Hit(l.ctx)", `return errors.New("the last record is torn")`},
	}},
	{name: "read-before-commit", suite: keyValue, quick: true, edits: []edit{readEarly}},
	{name: "prevote-deadlock", suite: chaos, edits: []edit{
		{"raft/core.go", "m.Kind == MsgPreVoteReply && !m.Reject:", "m.Kind == MsgPreVoteReply:"},
	}},
	{name: "snapshot-keeps-tail", suite: chaos, edits: []edit{keepTail}},
	{name: "overlapping-changes", suite: keyValue, edits: []edit{
		{"raft/reconfigure.go", "if c.changePending() || ", "if "},
	}},
	{name: "change-before-commit", suite: keyValue, edits: []edit{
		{"raft/reconfigure.go", " || !c.committedInTerm()", ""},
	}},
	{name: "snapshot-latest-members", suite: chaos, edits: []edit{
		{"raft/snapshot.go", "Membership: c.memberships[0].Membership, Data: data", "Membership: c.membership(), Data: data"},
	}},
	{name: "snapshot-current-term", suite: chaos, edits: []edit{
		{"raft/snapshot.go", "Term: l.term(l.delivered),", "Term: c.term,"},
	}},
	{name: "snapshot-mixes-leaders", suite: chaos, edits: []edit{
		{"raft/snapshot.go", "in.leaderTerm != m.Term || ", ""},
	}},
	{name: "deaf-leader-stays", suite: chaos, quick: true, edits: []edit{
		{"raft/timers.go", "case !heard:", "case !heard && false:"},
	}},
	{name: "stalled-leader-stays", suite: chaos, edits: []edit{
		{"raft/timers.go", "case stalled:", "case stalled && false:"},
	}},
	{name: "vote-only-for-members", suite: chaos, edits: []edit{
		{"raft/election.go", "grant := free && ", "grant := free && c.membership().IsVoter(m.From) && "},
	}},
	{name: "removed-never-campaigns", suite: chaos, edits: []edit{
		{"raft/timers.go", "case !c.mayCampaign():", "case !c.self.voter:"},
	}},
	{name: "read-without-quorum", suite: chaos, edits: []edit{
		{"raft/read.go", " || !c.majority(func(p *peer) bool { return p.ackedRound >= r.round })", ""},
	}},
	{name: "damage-taken-as-torn", suite: chaos, quick: true, edits: []edit{
		{"raft/wal/replay.go", "synced > uint64(end) {", "synced > uint64(end) && false {"},
	}},

	// Faults are aimed at probes, and these three sit on their bugs' preconditions.
	{name: "old-term-commit/no-probe", suite: chaos, edits: []edit{
		{"raft/leader.go", "case c.log.term(index) != c.term:\n\t\tprobeOldTermMajority.Hit(c.cfg.Context)", ""},
	}},
	{name: "snapshot-keeps-tail/no-probe", suite: chaos, edits: []edit{
		keepTail, {"raft/snapshot.go", "probeSnapshotOverTail.Hit(c.cfg.Context)", ""},
	}},
	{name: "read-before-commit/no-probe", suite: keyValue, edits: []edit{
		readEarly, {"raft/read.go", "probeReadBeforeCommit.Hit(c.cfg.Context)", ""},
	}},

	{name: "term-stamp", suite: chaos},
	{name: "truncate", suite: chaos},
	{name: "no-sync", suite: chaos},
	{name: "forget-vote", suite: chaos},

	{name: "chain/weak-unanimity", suite: chainSearch, quick: true, edits: []edit{
		{"workloads/internal/chain/manager.go", ` && s.latest.chain().without(holders) == ""`, ""},
	}},
	{name: "chain/early-promotion", suite: chainSearch, edits: []edit{
		{"workloads/internal/chain/repair.go", "if m.unite(p) {", "m.declareRepaired(p)\nif m.unite(p) {"},
	}},
	{name: "chain/overwrite-slot", suite: chainSearch},
	{name: "chain/no-sync", suite: chainSearch},
}
