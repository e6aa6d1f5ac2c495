package raftdriver

import (
	"github.com/dst/dst/buggify"
	"github.com/dst/dst/internal/rafttest/raftspec"
)

// An action is one of the specification's, as part of a step.
type action struct {
	kind    actionKind
	message *Message // the one received, duplicated or dropped
	sends   *Message
	value   []byte
}

// An actionKind is an action of Next and, for Receive, the branch that it takes.
type actionKind uint8

const (
	actRestart actionKind = iota
	actTimeout
	actRequestVote
	actBecomeLeader
	actClientRequest
	actAdvanceCommitIndex
	actAppendEntries
	actDuplicate
	actDrop

	receiveUpdateTerm
	receiveStaleResponse
	receiveGrantVote
	receiveRefuseVote
	receiveVoteGranted
	receiveVoteRefused
	receiveStaleAppend
	receiveMismatch
	receiveStepDown
	receiveConflict
	receiveAppend
	receiveAccept
	receiveSuccess
	receiveFailure

	sendOther
	receiveOther

	actionKinds
)

var kinds = [actionKinds]struct{ name, branch string }{
	actRestart:            {name: raftspec.Restart},
	actTimeout:            {name: raftspec.Timeout},
	actRequestVote:        {name: raftspec.RequestVote},
	actBecomeLeader:       {name: raftspec.BecomeLeader},
	actClientRequest:      {name: raftspec.ClientRequest},
	actAdvanceCommitIndex: {name: raftspec.AdvanceCommitIndex},
	actAppendEntries:      {name: raftspec.AppendEntries},
	actDuplicate:          {name: raftspec.DuplicateMessage},
	actDrop:               {name: raftspec.DropMessage},

	receiveUpdateTerm:    {raftspec.Receive, "UpdateTerm"},
	receiveStaleResponse: {raftspec.Receive, "DropStaleResponse"},
	receiveGrantVote:     {raftspec.Receive, "grant-vote"},
	receiveRefuseVote:    {raftspec.Receive, "refuse-vote"},
	receiveVoteGranted:   {raftspec.Receive, "vote-granted"},
	receiveVoteRefused:   {raftspec.Receive, "vote-refused"},
	receiveStaleAppend:   {raftspec.Receive, "reject-stale-term"},
	receiveMismatch:      {raftspec.Receive, "reject-mismatch"},
	receiveStepDown:      {raftspec.Receive, "return-to-follower"},
	receiveConflict:      {raftspec.Receive, "remove-conflict"},
	receiveAppend:        {raftspec.Receive, "append-entry"},
	receiveAccept:        {raftspec.Receive, "accept"},
	receiveSuccess:       {raftspec.Receive, "append-succeeded"},
	receiveFailure:       {raftspec.Receive, "append-failed"},

	sendOther:    {name: "SendOther"},
	receiveOther: {name: "ReceiveOther"},
}

// probes has one probe for each kind of action that the specification has.
var probes = func() (probes [sendOther]*buggify.Probe) {
	for k := range probes {
		name := "raftdriver/" + kinds[k].name
		if kinds[k].branch != "" {
			name += "/" + kinds[k].branch
		}
		probes[k] = buggify.NewProbe(name)
	}
	return probes
}()

// record adds an action to the current step. A probe is hit once in a run, so
// that probes do not crowd the steps out of the event log.
func (c *Cluster) record(a action) {
	if a.sends != nil {
		c.numbered++
		a.sends.number = c.numbered
	}
	c.step.actions = append(c.step.actions, a)
	if !c.reached[a.kind] && a.kind < sendOther {
		c.reached[a.kind] = true
		probes[a.kind].Hit(c.ctx)
	}
}
