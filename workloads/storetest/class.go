package storetest

import (
	"slices"

	"github.com/dst/dst/detsim/simtest"
)

// Class is a class of fault, and the name of its subtest. In the random search of every
// class, the disk also stalls, and goroutines are held at their locks and system calls.
type Class string

// The classes, in the order in which they run.
const (
	// Restarts only closes and opens the engine.
	Restarts Class = "restarts"
	// Kills ends the process, and keeps the page cache.
	Kills Class = "kills"
	// PowerLoss leaves what ext4, XFS or Btrfs could, also after a kill.
	PowerLoss Class = "power-loss"
	// POSIXPowerLoss may also tear a sector, and lose any change of name whose
	// directory was not synced.
	POSIXPowerLoss Class = "posix-power-loss"
	// FullDisks fails calls that need room, and cuts appends short.
	FullDisks Class = "full-disks"
	// FailedWrites fails writes and cuts them short, and fails changes of names and lengths.
	FailedWrites Class = "failed-writes"
	// FailedSyncs fails syncs as Linux does, which drops the pages. Later the machine
	// reboots, and so forgets those pages, but loses nothing else.
	FailedSyncs Class = "failed-syncs"
	// FailedReads fails reads.
	FailedReads Class = "failed-reads"
	// Creation crashes or fails the engine's very first opening, which all other classes
	// leave alone. The next opening must succeed.
	Creation Class = "creation"
	// Together mixes the faults of the other classes, on Linux's disk. It runs if they have passed.
	Together Class = "together"
)

// The disk's errors.
const (
	noSpace       simtest.FaultKind = "disk/no-space"
	writeError    simtest.FaultKind = "disk/write-error"
	shortWrite    simtest.FaultKind = "disk/short-write"
	metadataError simtest.FaultKind = "disk/metadata-error"
	syncError     simtest.FaultKind = "disk/sync-error"
	readError     simtest.FaultKind = "disk/read-error"
)

type kinds = []simtest.FaultKind

var allKinds = kinds{simtest.Kill, simtest.PowerLoss, noSpace, simtest.DiskFull, writeError, shortWrite, metadataError, syncError, readError}

type class struct {
	name Class
	// own are the faults that the class is about, and borrowed are others that it uses.
	own, borrowed kinds
	// mixes says that its own faults are those of other classes too.
	mixes      bool
	enumerated bool
	settings   []simtest.Option
}

var classes = []*class{
	{name: Restarts, mixes: true},
	{name: Kills, own: kinds{simtest.Kill}, enumerated: true},
	{name: PowerLoss, own: kinds{simtest.PowerLoss}, borrowed: kinds{simtest.Kill}, enumerated: true},
	{
		name: POSIXPowerLoss, own: kinds{simtest.PowerLoss}, borrowed: kinds{simtest.Kill}, mixes: true, enumerated: true,
		settings: []simtest.Option{simtest.Set("disk.names", "posix"), simtest.Set("disk.sectors", "torn")},
	},
	{name: FullDisks, own: kinds{noSpace, simtest.DiskFull}, borrowed: kinds{shortWrite}, enumerated: true},
	{name: FailedWrites, own: kinds{writeError, shortWrite, metadataError}, enumerated: true},
	{
		name: FailedSyncs, own: kinds{syncError}, enumerated: true,
		settings: []simtest.Option{simtest.Set("disk.power-loss", "keep")},
	},
	{name: FailedReads, own: kinds{readError}, enumerated: true},
	{name: Creation, own: allKinds, mixes: true, enumerated: true},
	{name: Together, own: allKinds, mixes: true},
}

// Without leaves out a class that the engine does not promise to bear. Its subtest is
// skipped, and no other class uses its faults. [simtest.Disable] of those faults does the same.
func Without(name Class) simtest.Option {
	i := slices.IndexFunc(classes, func(c *class) bool { return c.name == name })
	switch {
	case i < 0:
		panic("storetest: there is no class " + name)
	case classes[i].mixes:
		return simtest.Set(classes[i].omission(), "true")
	}
	return disable(classes[i].own)
}

// WithoutEachCall skips the subtests "each-call". They repeat a workload for each of its
// disk calls, which takes long if the adapter does much work of its own in every write.
func WithoutEachCall() simtest.Option { return simtest.Set(eachCallOmission, "true") }

const eachCallOmission = "without-each-call"

// omission names the setting that leaves out a class which has no fault to itself.
func (c *class) omission() string { return "without-" + string(c.name) }

func disable(faults kinds) simtest.Option {
	var names []string
	for _, kind := range faults {
		names = append(names, string(kind))
	}
	return simtest.Disable(names...)
}

// options keep the faults of other classes out.
func (c *class) options() []simtest.Option {
	others := slices.DeleteFunc(slices.Clone(allKinds), func(kind simtest.FaultKind) bool {
		return slices.Contains(c.own, kind) || slices.Contains(c.borrowed, kind)
	})
	return append([]simtest.Option{disable(append(others, simtest.Stop))}, c.settings...)
}

// skipIfLeftOut asks for the settings of all classes, since one that no run uses fails a test.
func (c *class) skipIfLeftOut(t *simtest.T, short bool) {
	leftOut := len(c.own) > 0 && len(c.enabled(t, allKinds...)) == 0
	for _, other := range classes {
		if other.mixes && t.Setting(other.omission()) == "true" && other == c {
			leftOut = true
		}
	}
	if t.Setting(eachCallOmission) == "true" && short || leftOut {
		t.Skip("storetest: the test leaves this out")
	}
}

// enabled returns those of the faults that are the class's own, and are not disabled.
func (c *class) enabled(t *simtest.T, faults ...simtest.FaultKind) kinds {
	return slices.DeleteFunc(slices.Clone(faults), func(kind simtest.FaultKind) bool {
		return !slices.Contains(c.own, kind) || t.Disabled(kind)
	})
}

// mayFail reports whether the class has this way of failing a call.
func (r *run) mayFail(call simtest.DiskCall) bool {
	// A write over existing bytes needs no room, so a full disk does not cut it short.
	return slices.Contains(r.faults, call.Fault) && (r.class.name != FullDisks || call.Fault != shortWrite || call.Verb == "append")
}

// changesDisk is true once for each call that changes the disk, since each can fail in
// exactly one of these ways.
func changesDisk(call simtest.DiskCall) bool {
	return call.Fault == writeError || call.Fault == metadataError || call.Fault == syncError
}
