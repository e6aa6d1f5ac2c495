package tlc_test

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dst/dst/internal/rafttest/raftspec"
	"github.com/dst/dst/internal/rafttest/tlc"
)

const fixture = "../raftspec/testdata/stale-rejoin.v1.jsonl"

func TestSaysWhatToGet(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	err := tlc.Tools{Spec: "absent.tla"}.Verify()
	assert.ErrorContains(t, err, "TLC must be given by -jar or DETSIM_TLC_JAR: get tla2tools.jar")
	assert.ErrorContains(t, err, "get raft.tla from https://github.com/ongardie/raft.tla")
	assert.ErrorContains(t, err, "install Java")
	assert.ErrorContains(t, tlc.Tools{Jar: ".", Spec: fixture}.Verify(), ". is a directory, not TLC")
}

func realTools(t *testing.T) tlc.Tools {
	t.Helper()
	tools := tlc.FromEnvironment()
	if cmp.Or(tools.Jar, tools.Spec) == "" {
		t.Skip("set DETSIM_TLC_JAR and DETSIM_RAFT_TLA to check traces with TLC")
	}
	require.NoError(t, tools.Verify())
	return tools
}

func TestAcceptsTheFixture(t *testing.T) {
	actions, err := realTools(t).CheckFile(t.Context(), fixture)
	require.NoError(t, err)
	assert.Equal(t, 169, actions)
}

func TestRefusesTextThatTLCWouldMisread(t *testing.T) {
	trace := &raftspec.Trace{Servers: []string{`a"} PROPERTY "`}, Actions: []raftspec.Action{{Name: raftspec.Restart}}}
	_, err := realTools(t).Check(t.Context(), trace)
	assert.ErrorContains(t, err, "printable ASCII")
}

func TestWrongToolsAreNoVerdict(t *testing.T) {
	tools := realTools(t)
	for _, wrong := range []tlc.Tools{{Jar: fixture, Spec: tools.Spec}, {Jar: tools.Jar, Spec: fixture}} {
		_, err := wrong.CheckFile(t.Context(), fixture)
		assert.ErrorContains(t, err, "TLC gave no verdict")
	}
}

// Each edit changes the first action that it can, and both judges must stop there.
func TestRejectsEditedTraces(t *testing.T) {
	tools := realTools(t)
	when := func(applies bool, edit func()) bool {
		if applies {
			edit()
		}
		return applies
	}
	leads := func(a *raftspec.Action) bool { return a.After != nil && a.After.State == raftspec.Leader }
	for name, edit := range map[string]func(*raftspec.Action) bool{
		"leader without a quorum": func(a *raftspec.Action) bool {
			return when(a.Name == raftspec.RequestVote && a.I != a.J, func() { a.Name, a.Sends = raftspec.BecomeLeader, nil })
		},
		"message that was consumed": func(a *raftspec.Action) bool {
			return when(a.Name == raftspec.DropMessage, func() { a.M = 1 })
		},
		"vote refused": func(a *raftspec.Action) bool {
			return when(a.Sends != nil && a.Sends.VoteGranted, func() { a.Sends.VoteGranted = false })
		},
		"mcommitIndex": func(a *raftspec.Action) bool {
			return when(a.Sends != nil && a.Sends.CommitIndex > 0, func() { a.Sends.CommitIndex-- })
		},
		"follower's commitIndex": func(a *raftspec.Action) bool {
			return when(a.After != nil && !leads(a) && a.After.LogLength > 0, func() { a.After.CommitIndex++ })
		},
		"logged value": func(a *raftspec.Action) bool {
			return when(a.After != nil && len(a.After.LogTail) > 0, func() { a.After.LogTail[0].Value = "edited" })
		},
		"nextIndex": func(a *raftspec.Action) bool {
			return when(leads(a), func() { a.After.NextIndex[1]++ })
		},
		"matchIndex": func(a *raftspec.Action) bool {
			return when(leads(a), func() { a.After.MatchIndex[1]++ })
		},
		"vote lost in a restart": func(a *raftspec.Action) bool {
			return when(a.Name == raftspec.Restart, func() { a.After.VotedFor = raftspec.Nil })
		},
	} {
		t.Run(name, func(t *testing.T) {
			data, err := os.ReadFile(fixture)
			require.NoError(t, err)
			trace, lineOf, err := raftspec.ReadTrace(bytes.NewReader(data))
			require.NoError(t, err)
			edited := 0
			for !edit(&trace.Actions[edited]) {
				edited++
			}
			var text bytes.Buffer
			require.NoError(t, trace.Write(&text))
			path := filepath.Join(t.TempDir(), "edited.jsonl")
			require.NoError(t, os.WriteFile(path, text.Bytes(), 0o600))

			_, err = tools.CheckFile(t.Context(), path)
			assert.ErrorContains(t, err, fmt.Sprintf("edited.jsonl:%d: TLC rejected step %d", lineOf[edited], trace.Actions[edited].Step))
			t.Log(err)
		})
	}
}
