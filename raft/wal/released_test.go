package wal_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/dst/dst/detsim"
	"github.com/dst/dst/raft"
	"github.com/dst/dst/raft/wal"
)

// A release wrote the directory, with records that append, truncate, snapshot
// and compact. Never make it again.
func TestVersion1(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS("testdata/v1")))
	for range 2 { // Opening rewrites the file, which must lose nothing either.
		log, err := wal.Open(detsim.NewEnv(t.Context()), dir, wal.Options{Owner: "node 1"})
		require.NoError(t, err)
		require.Equal(t, raft.HardState{Term: 300, Vote: 2}, log.HardState())
		require.Equal(t, raft.Snapshot{
			Index: 3, Term: 1, Membership: raft.Membership{Voters: []raft.ID{1, 2}, Learners: []raft.ID{4}}, Data: []byte("state"),
		}, log.Snapshot())
		require.EqualValues(t, 1, log.Term(2), "the term of the last compacted entry")
		require.Equal(t, []raft.Entry{
			{Index: 3, Term: 1, Kind: raft.EntryCommand, Data: []byte("three")},
			{Index: 4, Term: 300, Kind: raft.EntryNoop},
			{Index: 5, Term: 300, Kind: raft.EntryMembership, Data: []byte{1, 2, 1, 2, 0}},
			{Index: 6, Term: 300, Kind: raft.EntryCommand, Data: []byte("\x00\xff")},
		}, log.Entries(log.FirstIndex(), log.LastIndex()+1))
		require.NoError(t, log.Close())
	}
}
