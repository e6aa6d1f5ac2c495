// Package broken holds storage adapters that are wrong on purpose, to show that
// the checkers notice.
package broken

import (
	"io/fs"
	"slices"

	"github.com/dst/dst/detsim/disk"
	"github.com/dst/dst/raft"
)

// The names that -break accepts.
const (
	TermStamp  = "term-stamp"  // stores the node's current term in place of the entry's
	Truncate   = "truncate"    // ignores truncation
	NoSync     = "no-sync"     // drops syncs
	ForgetVote = "forget-vote" // loses the vote
)

// Names lists every adapter.
var Names = []string{TermStamp, Truncate, NoSync, ForgetVote}

// Wrap returns log with the named defect, or log itself if the name is not of a
// defect in a log.
func Wrap(name string, log raft.Log) raft.Log {
	switch name {
	case TermStamp:
		return termStamp{log}
	case Truncate:
		return noTruncate{log}
	case ForgetVote:
		return forgetVote{log}
	}
	return log
}

// WrapDisk is [Wrap] for the defects of a disk.
func WrapDisk(name string, fsys disk.FS) disk.FS {
	if name == NoSync {
		return noSyncDisk{fsys}
	}
	return fsys
}

type noSyncDisk struct{ disk.FS }

func (d noSyncDisk) OpenFile(name string, flag int, perm fs.FileMode) (disk.File, error) {
	file, err := d.FS.OpenFile(name, flag, perm)
	if err != nil {
		return nil, err
	}
	return noSyncFile{file}, nil
}

type noSyncFile struct{ disk.File }

func (noSyncFile) Sync() error { return nil }

type termStamp struct{ raft.Log }

func (l termStamp) Append(w *raft.Write) error {
	stamped := *w
	stamped.Entries = slices.Clone(w.Entries)
	for i := range stamped.Entries {
		stamped.Entries[i].Term = max(w.HardState.Term, l.HardState().Term)
	}
	return l.Log.Append(&stamped)
}

type noTruncate struct{ raft.Log }

// Append keeps the entries that it has, and adds only those past them.
func (l noTruncate) Append(w *raft.Write) error {
	kept := *w
	kept.Truncate = 0
	for len(kept.Entries) > 0 && kept.Entries[0].Index <= l.LastIndex() {
		kept.Entries = kept.Entries[1:]
	}
	return l.Log.Append(&kept)
}

type forgetVote struct{ raft.Log }

func (l forgetVote) Append(w *raft.Write) error {
	forgetful := *w
	forgetful.HardState.Vote = raft.None
	return l.Log.Append(&forgetful)
}
