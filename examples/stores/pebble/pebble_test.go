// Package pebble checks github.com/cockroachdb/pebble/v2 with storetest.
package pebble

import (
	"bytes"
	"context"
	"errors"
	"testing"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/wal"

	"github.com/dst/dst/detsim/simtest"
	"github.com/dst/dst/workloads/storetest"
)

func TestMain(m *testing.M) { simtest.Main(m) }

func open(t *simtest.T, dir string) (storetest.KV, error) {
	size := simtest.Pick[int64](t, "table-size", 4<<10, 16<<10, 64<<10)
	options := &pebble.Options{
		MemTableSize: uint64(size), LBaseMaxBytes: 2 * size, CacheSize: simtest.Pick[int64](t, "cache", 1, 1<<20),
		L0CompactionThreshold: t.Int("level-0", 1, 4), MaxManifestFileSize: simtest.Pick[int64](t, "manifest-size", 1<<20, 1),
		FormatMajorVersion: simtest.Pick(t, "format", pebble.FormatMinSupported, pebble.FormatNewest),
	}
	options.TargetFileSizes[0], options.Levels[0].BlockSize = size, 256
	blobs := pebble.ValueSeparationPolicy{Enabled: t.Bool("blobs"), MinimumSize: 50, MaxBlobReferenceDepth: 3, TargetGarbageRatio: 0.1}
	options.Experimental.ValueSeparationPolicy = func() pebble.ValueSeparationPolicy { return blobs }
	if t.Bool("failover") {
		options.WALFailover = &pebble.WALFailoverOptions{Secondary: wal.Dir{FS: vfs.Default, Dirname: dir + "/secondary"}}
	}
	db, err := pebble.Open(dir, options)
	if err != nil {
		return storetest.KV{}, err
	}
	write := &pebble.WriteOptions{Sync: t.Bool("sync-writes")}
	compact := func() error { return db.Compact(context.Background(), []byte{0}, []byte{255}, true) }
	return storetest.KV{
		Engine: storetest.Engine{
			Durable: write.Sync, Sync: func() error { return db.LogData(nil, pebble.Sync) }, Close: db.Close,
			Maintain: []func() error{db.Flush, compact}, Panics: true,
		},
		Put:    func(key, value []byte) error { return db.Set(key, value, write) },
		Delete: func(key []byte) error { return db.Delete(key, write) },
		Get: func(key []byte) ([]byte, error) {
			value, held, err := db.Get(key)
			if errors.Is(err, pebble.ErrNotFound) {
				return nil, nil
			} else if err != nil {
				return nil, err
			}
			value = bytes.Clone(value)
			return value, held.Close()
		},
		Scan: func(visit func(key, value []byte)) error {
			it, err := db.NewIter(nil)
			if err != nil {
				return err
			}
			for it.First(); it.Valid(); it.Next() {
				visit(it.Key(), it.Value())
			}
			return it.Close()
		},
	}, nil
}

func TestStore(t *testing.T) { storetest.CheckKV(t, open) }
