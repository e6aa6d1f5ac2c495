package bbolt

import (
	"cmp"
	"errors"
	"fmt"
	"log"
	"maps"
	"slices"

	bolt "go.etcd.io/bbolt"

	"github.com/dst/dst/detsim/simtest"
)

// node is what a key should hold: a value, or a bucket if children is not nil.
type node struct {
	value    string
	sequence uint64
	children map[string]*node
	used     bool // by the transaction that is making this version
}

func newBucket() *node { return &node{children: map[string]*node{}, used: true} }

func (n *node) keys() []string { return slices.Sorted(maps.Keys(n.children)) }

func (n *node) clone() *node {
	c := &node{value: n.value, sequence: n.sequence, children: maps.Clone(n.children)}
	for key, child := range c.children {
		c.children[key] = child.clone()
	}
	return c
}

// compare reports the first way in which b, and all below it, is not as n says.
func (n *node) compare(b *bolt.Bucket, path string) (err error) {
	keys, cursor := n.keys(), b.Cursor()
	for key, value := cursor.First(); key != nil && err == nil; key, value = cursor.Next() {
		want := n.children[string(key)]
		if len(keys) == 0 || string(key) != keys[0] || string(value) != want.value || (value == nil) != (want.children != nil) {
			return fmt.Errorf("%q has %.12q at %.12q, where the keys %.3q were still to come", path, value, key, keys)
		}
		if value == nil {
			err = want.compare(b.Bucket(key), fmt.Sprintf("%s/%.3s", path, key))
		}
		keys = keys[1:]
	}
	if err == nil && (len(keys) > 0 || b.Sequence() != n.sequence) {
		return fmt.Errorf("%q lacks the keys %.3q, or its sequence %d is not %d", path, keys, b.Sequence(), n.sequence)
	}
	return err
}

// version is the database as one writing transaction leaves it.
type version struct {
	number                      int
	root                        *node
	tx                          *bolt.Tx
	calls                       []string // that the transaction made
	rolledBack, failed, audited bool
}

// stamp is a bucket whose sequence is the number of the version that holds it. Its
// values are those that storetest has put.
const stamp = "~stamp"

func (v *version) stored() map[string]*node {
	return cmp.Or(v.root.children[stamp], newBucket()).children
}

// store stamps v, and puts storetest's key there, or deletes it if the value is nil.
func (v *version) store(key, value []byte) error {
	b, err := v.tx.CreateBucketIfNotExists([]byte(stamp))
	if err != nil {
		return err
	}
	v.root.children[stamp] = &node{sequence: uint64(v.number), children: v.stored()}
	if value == nil {
		delete(v.stored(), string(key))
		return errors.Join(b.SetSequence(uint64(v.number)), b.Delete(key))
	}
	v.stored()[string(key)] = &node{value: string(value)}
	return errors.Join(b.SetSequence(uint64(v.number)), b.Put(key, value))
}

// database is the open database, with what the test knows of it over all boots.
type database struct {
	*bolt.DB
	t       *simtest.T
	options bolt.Options
	// largestMap is the greatest InitialMmapSize of any opening.
	openings, largestMap int
	maxSize              int        // which doubles whenever the database has reached it
	versions             []*version // by number
	// committed is the last version known to have committed. A later one, whose outcome nobody
	// has learnt, may have too. unsynced says that one was found, and nothing has committed since.
	committed int
	unsynced  bool
}

// fail fails the run with a problem of version v.
func (d *database) fail(property string, v *version, format string, args ...any) {
	d.t.Violate(property, fmt.Errorf("%s\ntransaction %d called: %q", fmt.Sprintf(format, args...), v.number, v.calls))
}

// identify returns the version that tx claims to show, which must be floor or later.
func (d *database) identify(tx *bolt.Tx, floor int) *version {
	var number uint64
	if b := tx.Bucket([]byte(stamp)); b != nil {
		number = b.Sequence()
	}
	switch {
	case number < uint64(floor):
		d.fail("Durability", d.versions[floor], "a commit had returned, but the database is as transaction %d left it", number)
	case number >= uint64(len(d.versions)) || d.versions[number].rolledBack:
		d.t.Violate("Contents", fmt.Errorf("the database shows transaction %d, which was rolled back or never began", number))
	case d.versions[number].failed:
		log.Print(sawFailed)
	}
	return d.versions[number]
}

// verify reads all that tx shows. The reader says whose view that is.
func (d *database) verify(reader string, tx *bolt.Tx, v *version) *version {
	if err := v.root.compare(tx.Cursor().Bucket(), ""); err != nil {
		d.fail("Contents", v, "%s does not see what a transaction left\n%v", reader, err)
	}
	return v
}

// check is verify, after which bbolt checks its own file. No other transaction may be writing.
func (d *database) check(reader string, tx *bolt.Tx, v *version) *version {
	d.verify(reader, tx, v)
	for problem := range tx.Check() {
		d.fail("Consistency", v, "%s fails Tx.Check\n%v", reader, problem)
	}
	return v
}
