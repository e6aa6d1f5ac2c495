package storetest

import (
	"errors"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/dst/dst/detsim/simtest"
)

func TestMain(m *testing.M) { simtest.Main(m) }

func TestACorrectStorePasses(t *testing.T) { CheckKV(t, journalKV("", nil), simtest.Seeds(6)) }

func TestACorrectLogPasses(t *testing.T) { CheckLog(t, journalLog("", nil), simtest.Seeds(6)) }

func classNamed(name Class) *class {
	return classes[slices.IndexFunc(classes, func(c *class) bool { return c.name == name })]
}

// search runs one subtest of a class, up to its first failure.
func search(t *testing.T, subtest string, open opener, options ...simtest.Option) simtest.Summary {
	name, kind, _ := strings.Cut(subtest, "/")
	c := classNamed(Class(name))
	body, options := c.random(open), slices.Concat(options, c.options())
	if kind == "each-call" {
		body, options, _ = c.enumerate(t, open, options)
	}
	return simtest.Search(t, body, options...)
}

func kvWith(bug string) opener        { return kvOpener(journalKV(bug, nil)) }
func adjustedKV(f func(*KV)) opener   { return kvOpener(journalKV("", f)) }
func adjustedLog(f func(*Log)) opener { return logOpener(journalLog("", f)) }

func TestPlantedBugsAreFound(t *testing.T) {
	simtest.RequireNative(t)
	for _, c := range []struct {
		name    string
		open    opener // the journal with the bug of that name, if nil
		subtest string
		want    string // in the property and message
		bears   string // a subtest that must pass
	}{
		{"closes-unflushed", nil, "restarts/random", "after a clean close, a completed", ""},
		{"replays-no-deletions", nil, "restarts/random", "Revived: after a clean close", ""},
		{"compacts-a-stale-copy", nil, "restarts/random", "deletion beside the latest call of the first Maintain is undone", ""},
		{"exits", nil, "restarts/random", "the process ends with exit status 3; it last logged: too many keys", ""},
		{"rewrites-in-place", nil, "kills/each-call", "Lost: after a kill", "restarts/random"},
		{"rewrites-in-place", nil, "kills/random", "Lost: after a kill", ""},
		{"never-syncs", nil, "power-loss/each-call", "syncs no file", "kills/each-call"},
		{"renames-unsynced", nil, "power-loss/random", "after power loss", ""},
		{"refuses-a-torn-tail", nil, "power-loss/random", "Reopens: after power loss, Open fails: unexpected EOF", ""},
		{"has-no-checksum", nil, "power-loss/random", "Invented: after power loss", ""},
		{"syncs-no-directory", nil, "posix-power-loss/each-call", "syncs journal", "failed-syncs/each-call"},
		{"ignores-a-failed-rewrite", nil, "full-disks/each-call", "after a failed write of next", "power-loss/each-call"},
		{"ignores-a-failed-rewrite", nil, "full-disks/random", "after a failed write of next", ""},
		{"goes-on-after-an-error", nil, "failed-writes/each-call", "after a failed", ""},
		{"ignores-a-failed-sync", nil, "failed-syncs/each-call", "after a failed sync of journal", "failed-writes/each-call"},
		{"trusts-the-cache", nil, "failed-syncs/random", "after a failed sync of", ""},
		{"read-error-is-the-end", nil, "failed-reads/each-call", "Lost: after a failed read of journal", ""},
		{"creates-in-place", nil, "creation/each-call", "Open fails: it is not a journal", "kills/each-call"},
		{"never-syncs", nil, "together/random", "power loss", ""},
		{"panics", nil, "failed-writes/each-call", "Panic: write", ""},
		{"panics", nil, "creation/each-call", "Panic: after a failed write of next, the process ends with panic", ""},
		{"hangs", nil, "failed-writes/each-call", "does not return", ""},
		{"a runtime error is no panic on purpose", kvOpener(journalKV("indexes-out-of-range", func(kv *KV) { kv.Panics = true })),
			"failed-writes/each-call", "Panic: runtime error: index out of range", ""},
		{"does not resume", adjustedKV(func(kv *KV) { kv.Resumes = true }), "full-disks/each-call", "although the disk works again", ""},
		{"an error is kept on disk", adjustedKV(keepErrors), "failed-syncs/each-call", "Works: after a failed sync of journal, Put fails", ""},
		{"Get differs from Scan", adjustedKV(func(kv *KV) {
			kv.Get = func([]byte) ([]byte, error) { return nil, nil }
		}), "restarts/random", "Lost", ""},
		{"Get returns an empty value", adjustedKV(func(kv *KV) {
			kv.Get = func([]byte) ([]byte, error) { return []byte{}, nil }
		}), "restarts/random", "an empty value", ""},
		{"Scan repeats itself", adjustedKV(func(kv *KV) {
			scan := kv.Scan
			kv.Scan = func(visit func(key, value []byte)) error { return errors.Join(scan(visit), scan(visit)) }
		}), "restarts/random", "twice", ""},
		{"Scan invents a key", adjustedKV(func(kv *KV) {
			kv.Scan = func(visit func(key, value []byte)) error {
				visit([]byte{0}, []byte("1a"))
				return nil
			}
		}), "restarts/random", "a key that was never written", ""},
		{"keeps-its-buffer-in-the-process", nil, "restarts/random", "after a clean close, a completed", ""},
		{"a collector is lapped", openLapped, "restarts/random", "deletion beside the latest call of the first Maintain is undone", ""},
		{"keys collide", adjustedKV(func(kv *KV) {
			get := kv.Get
			kv.Get = func([]byte) ([]byte, error) { return get([]byte("a0")) }
		}), "restarts/random", "written somewhere else", ""},
		{"its own check fails", adjustedKV(func(kv *KV) {
			kv.Maintain = []func() error{func() error { return &simtest.Violation{Property: "Pages", Err: errors.New("one leaks")} }}
		}), "restarts/random", "Pages: ", ""},
		{"no Scan", adjustedKV(func(kv *KV) { kv.Scan = nil }), "restarts/random", "Adapter: the adapter must set", ""},
		{"a log never syncs", logOpener(journalLog("never-syncs", nil)), "power-loss/each-call", "after power loss", ""},
		{"a log forgets truncations", logOpener(journalLog("replays-no-deletions", nil)), "restarts/random", "deletion is undone", ""},
		{"a log skips its first entry", adjustedLog(shiftBounds(1, 0)), "restarts/random", "no truncation went so far", ""},
		{"a log claims one more entry", adjustedLog(shiftBounds(0, 1)), "restarts/random", "beyond all that was appended", ""},
		{"a log revives its stale tail", openSlots, "power-loss/random", "seen to be gone is back", ""},
		{"a log reads nothing", adjustedLog(func(log *Log) {
			log.Read = func(uint64) ([]byte, error) { return nil, nil }
		}), "restarts/random", "nothing for an index within the bounds", ""},
		{"a log keeps its stale tail", openSlots, "power-loss/random", "the log joins entries of two histories", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			if c.open == nil {
				c.open = kvWith(c.name)
			}
			// One bug may show in several ways.
			other := simtest.Known("other", func(f *simtest.Failure) bool { return !strings.Contains(f.Property+": "+f.Message, c.want) })
			found := search(t, c.subtest, c.open, simtest.Seeds(300), other)
			require.NotNil(t, found.Failure, "%d runs failed in other ways", found.Known["other"])
			if c.bears != "" {
				requirePass(t, search(t, c.bears, c.open, simtest.Seeds(4)))
			}
		})
	}
}

func requirePass(t *testing.T, found simtest.Summary) {
	if found.Failure != nil {
		t.Fatal(found.Failure.Report)
	}
	require.Empty(t, found.Untested)
}

// keepErrors refuses all writes, in every later session, once one has failed.
func keepErrors(kv *KV) {
	put := kv.Put
	kv.Put = func(key, value []byte) error {
		if _, err := os.Stat("/failed"); err == nil {
			return errors.New("a write has failed")
		}
		err := put(key, value)
		if err != nil && len(value) <= smallValue {
			return errors.Join(err, os.WriteFile("/failed", nil, 0o600))
		}
		return err
	}
}

func shiftBounds(front, back uint64) func(*Log) {
	return func(log *Log) {
		bounds := log.Bounds
		log.Bounds = func() (uint64, uint64, error) {
			first, last, err := bounds()
			return first + front, last + back, err
		}
	}
}

// openSlots is a log that promises nothing, and has a file for each entry. It ends at the
// first that is damaged, and removes none of the later ones.
var openSlots = logOpener(func(_ *simtest.T, dir string) (Log, error) {
	path := func(index uint64) string { return dir + "/" + strconv.FormatUint(index, 10) }
	read := func(index uint64) ([]byte, error) {
		data, _ := os.ReadFile(path(index)) // A file that is missing counts as damaged.
		j := journal{values: map[string]string{}}
		j.replay(data)
		return j.get("entry")
	}
	var last uint64
	for entry, _ := read(1); entry != nil; entry, _ = read(last + 1) {
		last++
	}
	return Log{
		Engine: Engine{Close: func() error { return nil }}, Read: read,
		Bounds: func() (uint64, uint64, error) { return 1, last, nil },
		Append: func(_ uint64, entries [][]byte) (err error) {
			for _, entry := range entries {
				last++
				err = errors.Join(err, os.WriteFile(path(last), record("entry", string(entry)), 0o600))
			}
			return err
		},
	}, nil
})

// openLapped has a collector that reads all values in a loop, and then writes them anew.
// It knows of deletions meanwhile, but forgets each of them 200 writes later.
var openLapped = adjustedKV(func(kv *KV) {
	var mu sync.Mutex
	writes, changed := 0, map[string]int{} // when each key was last put or deleted
	put, remove, get := kv.Put, kv.Delete, kv.Get
	change := func(key []byte, do func() error) error {
		mu.Lock()
		defer mu.Unlock()
		writes++
		changed[string(key)] = writes
		return do()
	}
	kv.Put = func(key, value []byte) error { return change(key, func() error { return put(key, value) }) }
	kv.Delete = func(key []byte) error { return change(key, func() error { return remove(key) }) }
	kv.Maintain = []func() error{func() error {
		began, read := writes, map[string][]byte{}
		for n := range 200 {
			key := keyName(n)
			read[key], _ = get([]byte(key))
		}
		mu.Lock()
		defer mu.Unlock()
		for key, at := range changed {
			if now, _ := get([]byte(key)); now == nil && read[key] != nil && at > began && writes-at > 200 {
				return put([]byte(key), read[key])
			}
		}
		return nil
	}}
})

func TestAWorkloadThatFailsWithNoFaultGetsNone(t *testing.T) {
	simtest.RequireNative(t)
	c := classNamed(Kills)
	_, _, points := c.enumerate(t, adjustedKV(func(kv *KV) { kv.Close = func() error { return os.ErrClosed } }), c.options())
	require.Empty(t, points)
}

func TestAPanicOnPurposeIsACrash(t *testing.T) {
	simtest.RequireNative(t)
	open := kvOpener(journalKV("panics", func(kv *KV) { kv.Panics = true }))
	requirePass(t, search(t, "failed-syncs/each-call", open))
	requirePass(t, search(t, "creation/each-call", open))
}

func TestAClassCanBeLeftOut(t *testing.T) {
	simtest.RequireNative(t)
	without := []simtest.Option{Without(PowerLoss), Without(Creation), simtest.Seeds(20)}
	for _, subtest := range []string{"power-loss/each-call", "posix-power-loss/random", "creation/each-call"} {
		found := search(t, subtest, kvWith("never-syncs"), without...)
		require.Zero(t, found.Counts["storetest/point"]+found.Counts["kill"], subtest)
		requirePass(t, found)
	}
	requirePass(t, search(t, "power-loss/each-call", kvWith("never-syncs"), WithoutEachCall()))
	requirePass(t, search(t, "together/random", kvWith("never-syncs"), append(without, Without(FailedSyncs))...))
}

func TestEveryPointGetsItsFault(t *testing.T) {
	simtest.RequireNative(t)
	c, open := classNamed(FailedWrites), kvWith("")
	body, options, points := c.enumerate(t, open, c.options())
	counts := simtest.Search(t, body, options...).Counts
	struck := counts[string(writeError)] + counts[string(shortWrite)] + counts[string(metadataError)]
	require.Contains(t, points, " "+strconv.FormatUint(struck, 10)+" points")
}

func TestPointsAreCountedUnderTheFlagSet(t *testing.T) {
	simtest.RequireNative(t)
	pointsWith := func(setting string) string {
		t.Setenv("DETSIM_SET", setting)
		c := classNamed(Kills)
		_, _, points := c.enumerate(t, kvWith(""), c.options())
		return points
	}
	require.NotEqual(t, pointsWith("durable=false"), pointsWith("durable=true"))
}

func TestFilesOfOneKindShareAName(t *testing.T) {
	for name, want := range map[string]string{
		"data/000012.log": "*.log", "data/MANIFEST-000004": "MANIFEST-*", "data/db": "db", "data/seg7.tmp": "seg*.tmp",
		"data/a/00000000deadbeef.wal": "*.wal", "data/0001": "a numbered file", "data": "the directory",
	} {
		require.Equal(t, want, kindOfFile(name))
	}
}
