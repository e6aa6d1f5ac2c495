// Package bbolt checks go.etcd.io/bbolt, unmodified, with storetest. Each of the kit's writes
// also makes random calls of bbolt's whole API, and holds them to a model.
package bbolt

import (
	"log"
	"strings"
	"syscall"
	"testing"

	bolt "go.etcd.io/bbolt"

	"github.com/dst/dst/detsim/simtest"
	"github.com/dst/dst/workloads/storetest"
)

func TestMain(m *testing.M) { simtest.Main(m) }

func TestDatabase(t *testing.T) {
	var d *database // of the present run
	// bbolt documents that it cannot open a file whose making was cut short.
	options := append(known, storetest.Without(storetest.Creation), storetest.WithoutEachCall(), simtest.Seeds(10))
	storetest.CheckKV(t, func(t *simtest.T, dir string) (storetest.KV, error) {
		if d == nil || d.t != t {
			d = &database{t: t, versions: []*version{{root: newBucket()}}, maxSize: simtest.Pick(t, "max-size", 0, 0, 0, 150_000, 600_000)}
		}
		return storetest.KV{
			Engine: storetest.Engine{Durable: true, Close: d.close, Maintain: []func() error{d.readers}},
			Put:    d.writers, Get: d.get, Scan: d.scan,
			Delete: func(key []byte) error { return d.writers(key, nil) },
		}, d.open(dir + "/db")
	}, options...)
}

// configure draws the options. In some runs every second opening has others.
func (d *database) configure() {
	t, prefix := d.t, ""
	if d.openings%2 == 1 && t.Bool("reconfigured") {
		prefix = "then."
	}
	d.options = bolt.Options{
		PageSize:        simtest.Pick(t, prefix+"page-size", 0, 1024, 1024, 16384),
		FreelistType:    simtest.Pick(t, prefix+"freelist", bolt.FreelistArrayType, bolt.FreelistMapType),
		NoFreelistSync:  t.Bool(prefix + "no-freelist-sync"),
		NoGrowSync:      t.Bool(prefix + "no-grow-sync"),
		InitialMmapSize: simtest.Pick(t, prefix+"initial-mmap", 0, 0, 1<<20, 32<<20),
		PreLoadFreelist: t.Bool(prefix + "preload-freelist"),
		Mlock:           t.Bool(prefix + "mlock"),
		NoStatistics:    t.Bool(prefix + "no-statistics"),
		NoSync:          t.Setting("no-sync") != "", // which promises no durability, so no seed draws it
	}
}

func (d *database) open(file string) error {
	d.configure()
	d.openings, d.largestMap = d.openings+1, max(d.largestMap, d.options.InitialMmapSize)
	if d.openings > 1 {
		if err := d.recover(file); err != nil {
			return err
		}
	}
	err := d.withRoom(func() (err error) {
		d.options.MaxSize = d.maxSize
		d.DB, err = bolt.Open(file, 0o600, &d.options)
		return err
	})
	if err != nil {
		return err
	}
	d.AllocSize, d.MaxBatchSize = simtest.Pick(d.t, "alloc-size", 16<<20, 64<<10), simtest.Pick(d.t, "writers", 1, 1, 3)
	d.StrictMode = simtest.Pick(d.t, "strict", false, false, false, true)
	if d.openings == 1 {
		syscall.Sync() // bbolt does not sync the file's directory.
	}
	return nil
}

// recover checks the file as the last session has left it.
func (d *database) recover(file string) error {
	if d.t.Bool("sync-first") {
		syscall.Sync()
	}
	if d.unsynced {
		log.Print(followsUnsynced)
	}
	found, err := d.inspect("the file as it was found", file, d.committed)
	log.Print("the file has been inspected")
	d.unsynced = found > d.committed || d.unsynced && err != nil
	return err
}

// These lines of the log show the mechanisms of the known bugs.
const (
	followsUnsynced = "the last session built on a commit that had not returned, and committed nothing"
	sawFailed       = "a transaction sees one whose commit has failed"
)

// known names the bugs that README.md describes.
var known = []simtest.Option{
	simtest.Known("move-into-itself", func(f *simtest.Failure) bool { return f.Is("Results") && f.Says("moved into itself") }),
	simtest.Known("move-drops-changes", func(f *simtest.Failure) bool {
		return f.Is("Results", "Contents", "Consistency") && f.Says("after use: true")
	}),
	simtest.Known("prev-stops-early", func(f *simtest.Failure) bool { return f.Is("Results") && f.Says(`(?s)^Prev's key is "",.*Delete`) }),
	simtest.Known("max-size-exceeded", func(f *simtest.Failure) bool { return f.Is("Size Limit") && f.Says("InitialMmapSize was larger: true") }),
	simtest.Known("compact-outlives-source", func(f *simtest.Failure) bool {
		inLastCommit := strings.Contains(f.Stack, "bbolt.Compact") && strings.Contains(f.Stack, "(*Tx).Commit")
		return f.Is("Panic") && inLastCommit || f.Is("Contents") && f.Says("^a compacted copy does not see")
	}),
	simtest.Known("unsynced-meta", func(f *simtest.Failure) bool {
		// The tree is damaged as it is found, so any check of it can fail, or panic.
		inspecting := strings.HasSuffix(strings.Join(f.Output("store"), "\n"), followsUnsynced)
		onlyCached := f.Count("kill") > 0 && f.Setting("sync-first") == "false" || f.Count("disk/sync-error") > 0
		return f.Is("Contents", "Consistency", "Durability", "Panic") && inspecting && onlyCached
	}),
	simtest.Known("failed-sync", func(f *simtest.Failure) bool {
		ofReader := f.Is("Contents", "Consistency") && f.Says("^a (long reader|copy) ") || f.Is("Panic") && strings.Contains(f.Stack, "(*database).read")
		return ofReader && f.AnyBoot(func(b simtest.Boot) bool {
			return b.Running && b.Met("disk/sync-error", "disk/short-write") && b.Logged(sawFailed)
		})
	}),
}
