package kv

import (
	"encoding/hex"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/dst/dst/raft"
)

// released returns the lines of a file that a release wrote. Never make one again.
func released(t *testing.T, name string) (lines [][]byte) {
	text, err := os.ReadFile("testdata/" + name)
	require.NoError(t, err)
	for line := range strings.FieldsSeq(string(text)) {
		data, err := hex.DecodeString(line)
		require.NoError(t, err)
		lines = append(lines, data)
	}
	return lines
}

// requireReleasedState checks for what the released commands lead to, and the released snapshot holds.
func requireReleasedState(t *testing.T, s *Store) {
	require.Equal(t, map[string]string{"empty": "", "k\x00\xff": "second"}, s.values)
	var sessions []session
	for e := s.byUse.Front(); e != nil; e = e.Next() {
		sessions = append(sessions, *e.Value.(*session))
	}
	require.Equal(t, []session{{id: 2, seq: 300, outcome: done}, {id: 1, seq: 7, outcome: unmet}}, sessions)
}

func TestVersion1Commands(t *testing.T) {
	s := NewStore(t.Context())
	var commands []command
	for i, data := range released(t, "commands-v1.hex") {
		c, ok := decodeCommand(data)
		require.True(t, ok)
		commands = append(commands, c)
		s.Apply(raft.Entry{Index: uint64(i + 1), Kind: raft.EntryCommand, Data: data})
	}
	require.Equal(t, []command{
		{kind: kindOpenSession, maxSessions: 65536},
		{kind: kindOpenSession, maxSessions: 65536},
		{kind: kindWrite, write: Write{Key: "gone", Value: "soon"}},
		{kind: kindWrite, write: Write{Key: "k\x00\xff", Value: "first", If: IfAbsent, Session: 2, Seq: 1}},
		{kind: kindWrite, write: Write{Key: "k\x00\xff", Value: "second", If: IfEqual, Old: "first", Session: 2, Seq: 300}},
		{kind: kindWrite, write: Write{Key: "gone", Delete: true}},
		{kind: kindWrite, write: Write{Key: "empty"}},
		{kind: kindWrite, write: Write{Key: "empty", Delete: true, If: IfEqual, Old: "other", Session: 1, Seq: 7}},
	}, commands)
	requireReleasedState(t, s)
}

func TestVersion1Snapshot(t *testing.T) {
	s := NewStore(t.Context())
	require.NoError(t, s.Restore(raft.Snapshot{Data: released(t, "snapshot-v1.hex")[0]}))
	requireReleasedState(t, s)
}
