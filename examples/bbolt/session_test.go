package bbolt

import (
	"errors"
	"os"
	"slices"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
	"golang.org/x/sync/errgroup"

	"github.com/dst/dst/detsim/simtest"
)

func together(calls ...func() error) error {
	var group errgroup.Group
	for _, call := range calls {
		group.Go(call)
	}
	return group.Wait()
}

func unless(err, harmless error) error {
	if errors.Is(err, harmless) {
		return nil
	}
	return err
}

// close closes the database under the feet of a writer and a reader.
func (d *database) close() error {
	return together(d.Close,
		func() error { return unless(d.write([]byte("absent"), nil), bolterrors.ErrDatabaseNotOpen) },
		func() error { return unless(d.read(), bolterrors.ErrDatabaseNotOpen) })
}

// withRoom raises MaxSize for as long as that refuses a write.
func (d *database) withRoom(write func() error) error {
	for {
		limit := d.maxSize
		if err := write(); !errors.Is(err, bolterrors.ErrMaxSizeReached) {
			return err
		}
		d.maxSize = max(d.maxSize, 2*limit)
	}
}

// writers has each of them put the same key for storetest, or delete it if the value is nil.
func (d *database) writers(key, value []byte) error {
	// The model is copied for each transaction, so a long run has to slow down.
	time.Sleep(time.Duration(len(d.versions)/2) * time.Millisecond)
	return together(slices.Repeat([]func() error{func() error { return d.write(key, value) }}, d.MaxBatchSize)...)
}

var errRollBack = errors.New("the program has changed its mind")

// write makes one transaction, and then one that checks it, deletes the key and rolls back.
func (d *database) write(key, value []byte) error {
	if err := d.withRoom(func() error { return d.transact(key, value, nil) }); err != nil {
		return err
	}
	return unless(d.transact(key, nil, errRollBack), errRollBack)
}

// transact makes a transaction, or one part of a batch, whose function returns result.
func (d *database) transact(key, value []byte, result error) error {
	update, v := d.Update, new(version)
	if d.t.Bool("batch") && d.t.Rand("batches").IntN(4) > 0 {
		update = d.Batch
	}
	defer func() { // StrictMode reports by a panic, which would not say what the transaction did.
		if problem := recover(); problem != nil {
			d.fail("Consistency", v, "a commit panics: %v", problem)
		}
	}()
	err := update(func(tx *bolt.Tx) error {
		v = d.begin(tx)
		d.makeCalls(v)
		d.t.Violate("Results", v.store(key, value))
		v.rolledBack = result != nil
		return result
	})
	v.rolledBack = v.rolledBack || errors.Is(err, bolterrors.ErrMaxSizeReached)
	v.failed = err != nil
	if err == nil {
		d.committed, d.unsynced = max(d.committed, v.number), false
	}
	return err
}

// begin returns the version that tx is making, which the parts of a batch share. It first
// checks what tx starts from, so that a failure names the transaction that caused it.
func (d *database) begin(tx *bolt.Tx) *version {
	if d.versions[len(d.versions)-1].tx != tx {
		base := d.identify(tx, d.committed)
		if !base.audited {
			d.check("the next writer", tx, base).audited = true
		}
		if info, err := os.Stat(d.Path()); err == nil && d.maxSize > 0 && info.Size() > int64(d.maxSize) {
			d.fail("Size Limit", base, "the file has outgrown MaxSize; an InitialMmapSize was larger: %t", d.largestMap > d.maxSize)
		}
		d.versions = append(d.versions, &version{number: len(d.versions), root: base.root.clone(), tx: tx})
		d.MaxSize = d.maxSize
	}
	return d.versions[len(d.versions)-1]
}

// scan visits what storetest has put, in a model that the database has just been compared with.
func (d *database) scan(visit func(key, value []byte)) error {
	floor := d.committed
	return d.View(func(tx *bolt.Tx) error {
		for key, n := range d.verify("a reader", tx, d.identify(tx, floor)).stored() {
			visit([]byte(key), []byte(n.value))
		}
		return nil
	})
}

func (d *database) get(key []byte) (found []byte, err error) {
	err = d.scan(func(other, value []byte) {
		if slices.Equal(key, other) {
			found = value
		}
	})
	return found, err
}

func (d *database) readers() error {
	return together(slices.Repeat([]func() error{d.read}, d.t.Int("readers", 1, 3))...)
}

// read holds a transaction open while others commit, and may copy or compact the database.
func (d *database) read() error {
	r := d.t.Rand("readers")
	time.Sleep(time.Duration(r.IntN(2) * r.IntN(int(50*time.Millisecond))))
	floor, name := d.committed, d.t.UniqueName("copy")
	copying := r.IntN(3) == 0 && simtest.Pick(d.t, "copies", false, false, true)
	if copying && r.IntN(2) == 0 {
		return d.compact(name, r.Int64N(2)*r.Int64N(10_000))
	}
	err := d.View(func(tx *bolt.Tx) error {
		v := d.identify(tx, floor)
		time.Sleep(time.Duration(r.Int64N(int64(400 * time.Millisecond >> r.IntN(5)))))
		d.verify("a long reader", tx, v)
		if copying {
			return tx.CopyFile(name, 0o600)
		}
		return nil
	})
	if err == nil && copying {
		_, err = d.inspect("a copy", name, floor)
	}
	return err
}

func (d *database) compact(name string, txSize int64) error {
	floor, options := d.committed, d.options
	options.NoSync, options.MaxSize = true, 0
	target, err := bolt.Open(name, 0o600, &options)
	if err != nil {
		return err
	}
	err = errors.Join(bolt.Compact(target, d.DB, txSize), target.Close())
	if err == nil {
		_, err = d.inspect("a compacted copy", name, floor)
	}
	return err
}

// inspect opens a file only to read it, checks all of it, and returns the number of its version.
func (d *database) inspect(what, name string, floor int) (number int, err error) {
	options := d.options
	options.ReadOnly = true
	db, err := bolt.Open(name, 0o600, &options)
	if err != nil {
		return 0, err
	}
	err = db.View(func(tx *bolt.Tx) error {
		number = d.check(what, tx, d.identify(tx, floor)).number
		return nil
	})
	return number, errors.Join(err, db.Close())
}
