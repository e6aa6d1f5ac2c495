// Package goleveldb checks github.com/syndtr/goleveldb with storetest.
package goleveldb

import (
	"errors"
	"testing"

	"github.com/syndtr/goleveldb/leveldb"
	"github.com/syndtr/goleveldb/leveldb/opt"
	"github.com/syndtr/goleveldb/leveldb/util"

	"github.com/dst/dst/detsim/simtest"
	"github.com/dst/dst/workloads/storetest"
)

func TestMain(m *testing.M) { simtest.Main(m) }

func open(t *simtest.T, dir string) (storetest.KV, error) {
	size := simtest.Pick(t, "table-size", 2<<10, 8<<10, 64<<10)
	db, err := leveldb.OpenFile(dir, &opt.Options{
		WriteBuffer: size, CompactionTableSize: size, CompactionTotalSize: 2 * size,
		BlockSize: 256, CompactionL0Trigger: t.Int("level-0", 1, 4),
	})
	if err != nil {
		return storetest.KV{}, err
	}
	write := &opt.WriteOptions{Sync: simtest.Pick(t, "sync-writes", true, true, false)}
	compact := func() error { return db.CompactRange(util.Range{}) }
	return storetest.KV{
		Engine: storetest.Engine{Durable: write.Sync, Close: db.Close, Maintain: []func() error{compact}},
		Put: func(key, value []byte) error {
			// A batch that is larger than the write buffer takes the path of a transaction.
			var batch leveldb.Batch
			batch.Put(key, value)
			return db.Write(&batch, write)
		},
		Delete: func(key []byte) error { return db.Delete(key, write) },
		Get: func(key []byte) ([]byte, error) {
			value, err := db.Get(key, nil)
			if errors.Is(err, leveldb.ErrNotFound) {
				return nil, nil
			}
			return value, err
		},
		Scan: func(visit func(key, value []byte)) error {
			it := db.NewIterator(nil, nil)
			defer it.Release()
			for it.Next() {
				visit(it.Key(), it.Value())
			}
			return it.Error()
		},
	}, nil
}

func TestStore(t *testing.T) { storetest.CheckKV(t, open) }
