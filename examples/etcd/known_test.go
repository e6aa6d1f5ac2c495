package etcd_test

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dst/dst/detsim/simtest"
)

// Lines of etcd's log that show a mechanism.
const (
	tookSnapshot   = `"restored mvcc store"`
	defragmenting  = `"starting defragment"`
	failedSave     = `"failed to save (Raft hard state and entries|Raft snapshot|snapshot)".*input/output error`
	lostCompaction = `"compaction encountered error".*future revision`
)

// fixedBugs are in v3.5.2, and are named after upstream's issues.
var fixedBugs = []simtest.Option{
	// A boot finds a compaction scheduled at a revision beyond all that are left.
	simtest.Known("17780", func(f *simtest.Failure) bool {
		return f.Logged(lostCompaction, forgetful(f))
	}),
	// Defragmenting commits entries without their index, so after a crash they are applied again.
	simtest.Known("14685", func(f *simtest.Failure) bool {
		_, high := disagreement(f)
		return crashedAfter(f, high, defragmenting) && (f.Is("Same Revisions") || f.Setting("nodes") != "1")
	}),
	// A lone member answers before its log is synced.
	simtest.Known("14370", func(f *simtest.Failure) bool {
		member := forgetful(f)
		return f.Is("Revisions Rise", "Feed Agrees") && f.Setting("nodes") == "1" && len(f.Boots(member)) > 1 && !met(f, member, "disk/sync-error")
	}),
	// A member that died while applying an entry has skipped it.
	simtest.Known("13766", func(f *simtest.Failure) bool {
		low, high := disagreement(f)
		return low != high && len(f.Boots(low)) > 1 &&
			!crashedAfter(f, high, defragmenting) && !crashedAfter(f, low, tookSnapshot) && !met(f, low, "disk/sync-error")
	}),
	// After a progress notification, the client resumes a watch at that revision and not after it.
	simtest.Known("15248", func(f *simtest.Failure) bool {
		again := f.Find(`went back: it got .* at (\d+), having got`)
		return f.Says(`having got .* at `+again+` at `) && f.Setting("watch-progress") != "none"
	}),
	// A snapshot makes a member send its watchers what they have had.
	simtest.Known("15271", func(f *simtest.Failure) bool {
		return f.Logged(tookSnapshot, f.Find(`of (n\d) went back: .* having got`))
	}),
	// The same, for a watch that was to begin in the future. So does resuming it after a notification.
	simtest.Known("20221", func(f *simtest.Failure) bool {
		member := f.Find(`of (n\d) got .* but asked for changes from`)
		return f.Logged(tookSnapshot, member) || member != "" && f.Setting("watch-progress") != "none"
	}),
	// A compaction at a delete drops that delete.
	simtest.Known("18089", func(f *simtest.Failure) bool {
		m := regexp.MustCompile(`of (n\d), .* missed delete\S+ at (\d+)`).FindStringSubmatch(f.Message)
		return m != nil && slices.Contains(compactions(f, m[1]), number(m[2]))
	}),
	// A watcher is not told that it is behind a compaction, since its stream is full.
	simtest.Known("17529", func(f *simtest.Failure) bool {
		m := regexp.MustCompile(`of (n\d), .* missed .*?\) at (\d+), having got`).FindStringSubmatch(f.Message)
		return m != nil && slices.ContainsFunc(compactions(f, m[1]), func(at int) bool { return at > number(m[2]) })
	}),
}

// openBugs are in the current release. The README has an account of each.
var openBugs = []simtest.Option{
	simtest.Known("snapshots-out-of-order", func(f *simtest.Failure) bool {
		return f.Is("Liveness") && f.AnyBoot(func(b simtest.Boot) bool {
			return b.Logged(`"failed to read WAL, cannot be repaired".*slice bounds out of range`) &&
				crashedAfter(f, b.Host, tookSnapshot) && !met(f, b.Host, "disk/sync-error")
		})
	}),
	simtest.Known("unsynced-rename", func(f *simtest.Failure) bool {
		low, _ := disagreement(f)
		return f.AnyBoot(func(b simtest.Boot) bool {
			// A leader with the old file passes it on in its snapshots.
			return b.Logged(tookSnapshot) && met(f, b.Host, simtest.PowerLoss) && !b.Running && (b.Host == low || f.Logged(tookSnapshot, low))
		})
	}),
	simtest.Known("interrupted-bootstrap", func(f *simtest.Failure) bool {
		return f.Is("Liveness") && f.AnyBoot(func(b simtest.Boot) bool {
			return b.Running && b.Logged(`"restarting local member"`) && b.Logged(`peers: \[\], term: 0, commit: 0`) && !b.Logged(`"added member"`)
		})
	}),
	simtest.Known("interrupted-first-open", func(f *simtest.Failure) bool {
		return f.Is("Panic") && f.Says("failed to open database") && !f.Logged(`"opened backend db"`, f.Host)
	}),
	simtest.Known("write-sent-twice", func(f *simtest.Failure) bool {
		return f.Is("Same Revisions", "Same Attributes", "Linearizability") && f.Logged(resentWrite, "client")
	}),
	simtest.Known("late-created-revision", func(f *simtest.Failure) bool {
		return f.Is("Feed Ordered") && f.Says(fromNow+` of n\d got .* but asked for changes from`)
	}),
	// Issue 15220, in older versions, looks the same.
	simtest.Known("stale-progress", func(f *simtest.Failure) bool {
		return f.Is("Feed Ordered", "Feed Complete") && f.Says(`having been told`) && f.Setting("watch-progress") == "requested"
	}),
	simtest.Known("endless-backup", func(f *simtest.Failure) bool {
		return f.Is("Backups Whole") && met(f, f.Find(`(n\d) sends empty parts of a backup`), "disk/read-error")
	}),
	// The member that does not answer had dialled a peer, and still waits on that silent connection.
	simtest.Known("no-read-timeout", func(f *simtest.Failure) bool {
		return f.Is("Liveness", "Convergence") && slices.ContainsFunc(f.Boots(stalled(f)), func(b simtest.Boot) bool {
			return b.Running && slices.ContainsFunc(b.Faults, func(p simtest.PastFault) bool {
				return p.Kind == simtest.Blackhole && strings.Contains(p.Text, "port 2380")
			})
		})
	}),
	// A member exited at a failed sync of its log, and that same member later lacks entries.
	simtest.Known("forgotten-sync-error", func(f *simtest.Failure) bool {
		lacking, _ := disagreement(f)
		switch {
		case f.Is("Panic") && f.Says(`tocommit.* is out of range`):
			lacking = f.Host
		case f.Is("Liveness"):
			lacking = stalled(f)
		}
		boots := f.Boots(lacking)
		failed := slices.IndexFunc(boots, func(b simtest.Boot) bool { return b.Met("disk/sync-error") && b.Logged(failedSave) })
		// The next boot still reads the records from the page cache, so only a later one can lack them.
		return failed >= 0 && len(boots) > failed+2
	}),
}

func stalled(f *simtest.Failure) string { return f.Find(`asking (n\d)`) }

// disagreement names the members that gave the lower and the higher of two revisions
// that do not fit together. They may be the same member, at different times.
func disagreement(f *simtest.Failure) (low, high string) {
	switch m := regexp.MustCompile(`(n\d) has revision (\d+), but (n\d) had revision (\d+)`).FindStringSubmatch(f.Message); {
	case m == nil:
		return "", ""
	case number(m[2]) > number(m[4]):
		return m[3], m[1]
	default:
		return m[1], m[3]
	}
}

// forgetful names a member that has gone back to an earlier revision, or has used one twice.
func forgetful(f *simtest.Failure) string {
	low, _ := disagreement(f)
	return cmp.Or(low, f.Find(`of (n\d) was told of .* at \d+, and`))
}

func crashedAfter(f *simtest.Failure, member, pattern string) bool {
	return slices.ContainsFunc(f.Boots(member), func(b simtest.Boot) bool { return !b.Running && b.Logged(pattern) })
}

func met(f *simtest.Failure, member string, kind simtest.FaultKind) bool {
	return slices.Contains(f.Struck(kind), member)
}

// compactions lists the revisions at which a member has compacted.
func compactions(f *simtest.Failure, member string) (revisions []int) {
	for _, m := range regexp.MustCompile(`"compact tree index","revision":(\d+)`).FindAllStringSubmatch(strings.Join(f.Output(member), ""), -1) {
		revisions = append(revisions, number(m[1]))
	}
	return revisions
}

// number reads digits that a pattern has matched.
func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}
