// Package badger checks github.com/dgraph-io/badger/v4 with storetest.
package badger

import (
	"errors"
	"os"
	"path"
	"testing"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/options"

	"github.com/dst/dst/detsim/simtest"
	"github.com/dst/dst/workloads/storetest"
)

func TestMain(m *testing.M) { simtest.Main(m) }

func open(t *simtest.T, dir string) (storetest.KV, error) {
	if err := removeEmptyLogs(dir); err != nil {
		return storetest.KV{}, err
	}
	size, durable := simtest.Pick[int64](t, "table-size", 2<<10, 8<<10, 64<<10), t.Bool("sync-writes")
	db, err := badger.Open(badger.DefaultOptions(dir).WithSyncWrites(durable).WithLoggingLevel(badger.WARNING).
		WithMetricsEnabled(false).WithCompression(options.None).WithBlockCacheSize(0).WithBlockSize(256).
		WithMemTableSize(size).WithBaseTableSize(size).WithBaseLevelSize(2 * size).
		WithNumCompactors(2).WithNumLevelZeroTables(t.Int("level-0", 1, 4)).WithCompactL0OnClose(t.Bool("compact-on-close")).
		WithValueThreshold(simtest.Pick[int64](t, "value-threshold", 200, 8)).WithValueLogFileSize(1 << 20).
		WithValueLogMaxEntries(simtest.Pick[uint32](t, "value-log-entries", 1000, 20, 3)))
	if err != nil {
		return storetest.KV{}, err
	}
	collect := func() error { return unless(db.RunValueLogGC(0.01), badger.ErrNoRewrite) }
	flatten := func() error { return db.Flatten(1) }
	return storetest.KV{
		Engine: storetest.Engine{Durable: durable, Sync: db.Sync, Close: db.Close, Maintain: []func() error{collect, flatten}},
		Put: func(key, value []byte) error {
			return db.Update(func(tx *badger.Txn) error { return tx.Set(key, value) })
		},
		Delete: func(key []byte) error { return db.Update(func(tx *badger.Txn) error { return tx.Delete(key) }) },
		Get: func(key []byte) ([]byte, error) {
			tx := db.NewTransaction(false)
			defer tx.Discard()
			item, err := tx.Get(key)
			if err != nil {
				return nil, unless(err, badger.ErrKeyNotFound)
			}
			return item.ValueCopy([]byte{})
		},
		Scan: func(visit func(key, value []byte)) error {
			return db.View(func(tx *badger.Txn) (err error) {
				it := tx.NewIterator(badger.IteratorOptions{})
				defer it.Close()
				for it.Rewind(); it.Valid() && err == nil; it.Next() {
					err = it.Item().Value(func(value []byte) error {
						visit(it.Item().Key(), value)
						return nil
					})
				}
				return err
			})
		},
	}, nil
}

// removeEmptyLogs is a workaround. Badger does not open if a crash has left one of its
// logs empty, and that would hide most of what else a crash does.
func removeEmptyLogs(dir string) error {
	files, err := os.ReadDir(dir)
	for _, file := range files {
		info, statErr := file.Info()
		if kind := path.Ext(file.Name()); statErr == nil && info.Size() == 0 && (kind == ".mem" || kind == ".vlog") {
			err = errors.Join(err, os.Remove(path.Join(dir, file.Name())))
		}
	}
	return err
}

func unless(err, harmless error) error {
	if errors.Is(err, harmless) {
		return nil
	}
	return err
}

func TestStore(t *testing.T) { storetest.CheckKV(t, open) }
