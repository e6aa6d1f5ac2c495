package nats_test

import (
	"slices"
	"strings"

	"github.com/dst/dst/detsim/simtest"
)

// openBugs are in the current release. The README has an account of each.
var openBugs = []simtest.Option{
	simtest.Known("torn-metafile", func(f *simtest.Failure) bool {
		return f.Is("Stream Exists") && without(f, damage...) && f.Logged(`meta.inf": checksums do not match`)
	}),
	simtest.Known("compressed-last-block", func(f *simtest.Failure) bool {
		return f.Is("Liveness", "Stream Exists") && without(f, damage...) && f.AnyBoot(func(b simtest.Boot) bool {
			return b.Running && b.Logged("error reading compression reader")
		})
	}),
	simtest.Known("catch-up-from-nobody", func(f *simtest.Failure) bool {
		return f.Is("Liveness") && f.Setting("rescales") == "true" && len(f.Struck(simtest.Kill, simtest.PowerLoss)) > 0 && f.AnyBoot(func(b simtest.Boot) bool {
			last := b.Output[max(0, len(b.Output)-4):]
			return b.Running && strings.Contains(strings.Join(last, "\n"), "catchup aborted, no leader")
		})
	}),
	simtest.Known("snapshot-while-stopping", func(f *simtest.Failure) bool {
		return f.Is("Liveness") && f.Says("deliver every message to the consumer") && f.AnyBoot(func(b simtest.Boot) bool {
			return b.Logged("Recovering 1 consumers") && b.Logged("Initiating JetStream Shutdown") && b.Logged("snapshot took .*consumers: 0")
		})
	}),
}

// reportedByJepsen has the bugs in Jepsen's report on NATS 2.12.1. Each asks for its
// symptom, for the faults that it needs, and for the absence of those that could explain
// it otherwise. None asks for sync_interval, so a control that sets it can still fail.
var reportedByJepsen = []simtest.Option{
	simtest.Known("nats-6888", func(f *simtest.Failure) bool {
		// A server has come to lead straight from a restart, and has had the others delete the stream.
		return f.Is("Stream Exists") && f.Says("no server has its files") && writesKept(f) && soundDisks(f) &&
			replicated(f) && !f.Logged("Detected orphaned stream") && f.AnyBoot(func(b simtest.Boot) bool {
			return b.Logged("cluster recovering state") && b.Logged("Self is new JetStream cluster metadata leader")
		})
	}),
	simtest.Known("nats-7564", func(f *simtest.Failure) bool {
		servers := len(f.Hosts()) - 1
		return f.Is("Nothing Lost") && replicated(f) && len(f.Struck(simtest.PowerLoss)) == servers && soundDisks(f)
	}),
	simtest.Known("nats-7567", func(f *simtest.Failure) bool {
		return f.Is("Replicas Agree") && replicated(f) && len(f.Struck(simtest.PowerLoss)) == 1 && soundDisks(f)
	}),
	simtest.Known("nats-7549-7556", func(f *simtest.Failure) bool {
		block := f.Is("Nothing Lost", "Replicas Agree") && onlyDamage(f, ".blk")
		snapshot := f.Is("Nothing Lost", "Replicas Agree", "Stream Exists") && onlyDamage(f, "/snapshots/") && f.Logged("Detected orphaned stream")
		return replicated(f) && (block || snapshot)
	}),
}

// replicated reports whether the stream could always bear the loss of a server.
func replicated(f *simtest.Failure) bool {
	return f.Setting("nodes") >= "3" && f.Setting("replicas") >= "3" && f.Setting("rescales") == "false"
}

var (
	damage     = []simtest.FaultKind{simtest.BitFlip, simtest.FileCut, simtest.FileLoss}
	diskErrors = []simtest.FaultKind{
		simtest.DiskFull, "disk/no-space", "disk/short-write", "disk/read-error", "disk/write-error", "disk/sync-error", "disk/metadata-error",
	}
)

func without(f *simtest.Failure, kinds ...simtest.FaultKind) bool {
	return len(f.Struck(kinds...)) == 0
}

func writesKept(f *simtest.Failure) bool {
	return f.Setting("sync") == "always" || without(f, simtest.PowerLoss)
}

func soundDisks(f *simtest.Failure) bool { return without(f, damage...) && without(f, diskErrors...) }

// onlyDamage reports whether a file with this in its name had a bit flipped or its
// tail cut off, and no other kind of fault took data from a disk.
func onlyDamage(f *simtest.Failure, name string) bool {
	return writesKept(f) && without(f, diskErrors...) && without(f, simtest.FileLoss) && slices.ContainsFunc(f.Faults(), func(p simtest.PastFault) bool {
		return slices.Contains(damage, p.Kind) && strings.Contains(p.Text, name)
	})
}
