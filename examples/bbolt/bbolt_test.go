// Package bbolt runs go.etcd.io/bbolt, unmodified, as a process that loses power.
package bbolt

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"maps"
	"math/rand/v2"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	bolt "go.etcd.io/bbolt"

	"github.com/dst/dst/detsim/simtest"
	"github.com/dst/dst/workloads"
)

func TestMain(m *testing.M) { simtest.Main(m) }

func TestCommittedTransactionsSurvive(t *testing.T) {
	simtest.Run(t, crashes(bolt.Options{}), simtest.Seeds(30))
}

func TestNoSyncLosesThem(t *testing.T) {
	failure := simtest.Search(t, crashes(bolt.Options{NoSync: true}), simtest.Set("disk.power-loss", "lose")).Failure
	require.NotNil(t, failure, "no seed failed")
	require.Equal(t, "Durability", failure.Property, failure.Report)
}

// contents is all that a database holds.
type contents map[string]string

// history is what the test knows from outside, and so what outlives each boot.
type history struct {
	t *simtest.T
	// The database must hold the last transaction to have committed, or one that
	// began after it and whose outcome nobody has learnt.
	committed contents
	inDoubt   []contents
	commits   int
}

func crashes(options bolt.Options) func(*simtest.T) {
	return func(t *simtest.T) {
		h := &history{t: t}
		db := t.Process("db", func() { log.Fatal(h.serve(options)) })
		workloads.Phases{Hostile: 3 * time.Second}.Run(t, workloads.Crashes([]*simtest.Host{db}))

		db.PowerOff()
		before := h.commits
		db.Start()
		t.Eventually("Recovery", time.Minute, func() error {
			if h.commits == before {
				return errors.New("nothing commits")
			}
			return nil
		})
	}
}

// serve checks what it finds, and then commits transactions until one fails.
func (h *history) serve(options bolt.Options) error {
	if err := create("db"); err != nil {
		return err
	}
	// The boot that renamed the file may have been killed before it got here.
	dir, err := os.Open(".")
	if err == nil {
		err = errors.Join(dir.Sync(), dir.Close())
	}
	if err != nil {
		return err
	}
	db, err := bolt.Open("db", 0o600, &options)
	if err != nil {
		return err
	}
	now, err := read(db)
	h.t.Violate("Consistency", err)
	h.t.Violate("Durability", h.check(now))
	for {
		err := db.Update(func(tx *bolt.Tx) error {
			now = maps.Clone(now)
			h.inDoubt = append(h.inDoubt, now)
			return change(tx, now)
		})
		if err != nil {
			return err
		}
		h.committed, h.inDoubt = now, nil
		h.commits++
		time.Sleep(rand.N(20 * time.Millisecond))
	}
}

func (h *history) check(found contents) error {
	for _, allowed := range append(h.inDoubt, h.committed) {
		if maps.Equal(found, allowed) {
			return nil
		}
	}
	return fmt.Errorf("the database, with %d keys, is not as commit %d left it, with %d", len(found), h.commits, len(h.committed))
}

// create makes the file under another name, because bbolt cannot open one whose
// making was cut short.
func create(name string) error {
	if _, err := os.Stat(name); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := os.RemoveAll(name + ".new"); err != nil {
		return err
	}
	db, err := bolt.Open(name+".new", 0o600, nil)
	if err != nil {
		return err
	}
	if err := db.Close(); err != nil {
		return err
	}
	return os.Rename(name+".new", name)
}

var bucket = []byte("bucket")

// change makes the same random changes in a transaction and in its model. Some
// values span pages, and the file grows enough to be mapped again.
func change(tx *bolt.Tx, model contents) error {
	b, err := tx.CreateBucketIfNotExists(bucket)
	for n := 1 + rand.IntN(8); n > 0 && err == nil; n-- {
		key := fmt.Sprint(rand.IntN(200))
		if rand.IntN(4) == 0 {
			delete(model, key)
			err = b.Delete([]byte(key))
		} else {
			value := bytes.Repeat(fmt.Append(nil, rand.Uint32()), 1<<rand.IntN(10))
			model[key] = string(value)
			err = b.Put([]byte(key), value)
		}
	}
	return err
}

// read also has bbolt check its own pages.
func read(db *bolt.DB) (contents, error) {
	found := contents{}
	return found, db.View(func(tx *bolt.Tx) (err error) {
		for problem := range tx.Check() {
			err = errors.Join(err, problem)
		}
		if b := tx.Bucket(bucket); b != nil && err == nil {
			err = b.ForEach(func(key, value []byte) error { found[string(key)] = string(value); return nil })
		}
		return err
	})
}
