package bbolt

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/dst/dst/detsim/simtest"
)

// caller makes one call of a transaction on a bucket, and holds it to the bucket's model.
type caller struct {
	*database
	*version
	*node
	bucket *bolt.Bucket
	path   string
	rand   *rand.Rand
}

// Each run leaves some calls out, so that no one bug hides the others.
var calls = map[string]func(caller){
	"put": caller.put, "delete": caller.delete, "delete-range": caller.deleteRange, "walk": caller.walk, "sequence": caller.count,
	"create-bucket": caller.createBucket, "delete-bucket": caller.deleteBucket, "move-bucket": caller.moveBucket,
}

func (d *database) makeCalls(v *version) {
	names := append(slices.Sorted(maps.Keys(calls)), "put", "put", "put", "put", "delete-range", "delete-range", "walk", "walk", "create-bucket")
	for range 1 + d.t.Rand("calls").IntN(8) {
		c := caller{database: d, version: v, rand: rand.New(rand.NewPCG(d.t.Rand("calls").Uint64(), 0))}
		if name := names[c.rand.IntN(len(names))]; d.t.Op("call") && (name == "put" || d.t.Bool(name)) {
			c = c.somewhere()
			if c.path == "" && !strings.HasSuffix(name, "-bucket") {
				name = "create-bucket" // The root holds only buckets.
			}
			calls[name](c)
		}
	}
}

// somewhere returns a caller for a random bucket.
func (c caller) somewhere() caller {
	c.node, c.bucket, c.path = c.root, c.tx.Cursor().Bucket(), ""
	for odds := 8; c.rand.IntN(odds) > 0; odds = 2 {
		if names := slices.DeleteFunc(c.keys(), func(key string) bool { return key == stamp || c.children[key].children == nil }); len(names) > 0 {
			name := names[c.rand.IntN(len(names))]
			c.node, c.bucket, c.path = c.children[name], c.bucket.Bucket([]byte(name)), fmt.Sprintf("%s/%.3s", c.path, name)
			expect(c, "a bucket's presence", c.bucket != nil, true)
			c.used, c.bucket.FillPercent = true, simtest.Pick(c.t, "fill-percent", bolt.DefaultFillPercent, 0.1, 1)
		}
	}
	return c
}

func (c caller) key(n int) string {
	return fmt.Sprintf("%03d", n%simtest.Pick(c.t, "bucket-keys", 10, 60, 300)) + strings.Repeat(".", simtest.Pick(c.t, "key-padding", 0, 0, 100, 600))
}

// name mostly keeps the names of buckets apart from the keys of values.
func (c caller) name() string { return []string{"a", "b", "c", c.key(c.rand.Int())}[c.rand.IntN(4)] }

func expect[T comparable](c caller, what string, got, want T) {
	if got != want {
		c.fail("Results", c.version, "%s is %.40q, not %.40q", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}

// settle checks the error of a call. If none is due, the key gets the next node, or is deleted for nil.
func (c caller) settle(call, key string, got, want error, next *node) {
	c.calls = append(c.calls, fmt.Sprintf("%s.%s(%.3s)", c.path, call, key))
	expect(c, "the error of "+call, got, want)
	if want == nil && next == nil {
		delete(c.children, key)
	} else if want == nil {
		c.children[key] = next
	}
}

var incompatible = bolterrors.ErrIncompatibleValue

// errorFor picks the error that a call should return, by what the key is now.
func (n *node) errorFor(key string, ifAbsent, ifValue, ifBucket error) error {
	if n.children[key] == nil {
		return ifAbsent
	} else if n.children[key].children == nil {
		return ifValue
	}
	return ifBucket
}

func (c caller) put() {
	first := c.rand.IntN(300)
	for n := range 1 + c.rand.IntN(40)>>(2*c.rand.IntN(4)) {
		key, size := c.key(first+n), c.rand.IntN(simtest.Pick(c.t, "bucket-value-size", 20, 400, 400, 4000, 20_000))>>c.rand.IntN(6)
		old, got := c.children[key], c.bucket.Get([]byte(key))
		expect(c, "whether Get finds a value", got != nil, old != nil && old.children == nil)
		expect(c, "Get's value", string(got), cmp.Or(old, &node{}).value)
		value := strings.Repeat(fmt.Sprintf("%08x", c.rand.Uint32()), size/8+1)[:size]
		c.settle("Put", key, c.bucket.Put([]byte(key), []byte(value)), c.errorFor(key, nil, nil, incompatible), &node{value: value})
	}
}

func (c caller) delete() {
	key := c.key(c.rand.Int())
	c.settle("Delete", key, c.bucket.Delete([]byte(key)), c.errorFor(key, nil, nil, incompatible), nil)
}

// deleteRange moves the cursor again after each deletion, as bbolt's docs require.
func (c caller) deleteRange() {
	keys, cursor := c.keys(), c.bucket.Cursor()
	keys = keys[c.rand.IntN(2)*c.rand.IntN(len(keys)+1):]
	for _, key := range keys[:min(len(keys), 1<<c.rand.IntN(8))] {
		found, _ := cursor.Seek([]byte(key))
		expect(c, "Seek's key", string(found), key)
		c.settle("Cursor.Delete", key, cursor.Delete(), c.errorFor(key, nil, nil, incompatible), nil)
	}
}

// walk moves a cursor mostly one way, until it leaves the bucket.
func (c caller) walk() {
	keys, cursor, sought := c.keys(), c.bucket.Cursor(), c.key(c.rand.Int())
	i, move, name := 0, cursor.First, "First"
	switch choice := c.rand.IntN(3); {
	case choice == 0:
		i, _ = slices.BinarySearch(keys, sought)
		move, name = func() ([]byte, []byte) { return cursor.Seek([]byte(sought)) }, "Seek"
	case choice == 1 && (len(keys) > 0 || c.t.Setting("last-of-empty") != ""): // which can spin for ever
		i, move, name = len(keys)-1, cursor.Last, "Last"
	}
	for forward := c.rand.IntN(2) == 0; 0 <= i && i < len(keys); {
		key, value := move()
		expect(c, name+"'s key", string(key), keys[i])
		expect(c, name+"'s value", string(value), c.children[keys[i]].value)
		if forward == (c.rand.IntN(8) > 0) {
			i, move, name = i+1, cursor.Next, "Next"
		} else {
			i, move, name = i-1, cursor.Prev, "Prev"
		}
	}
	key, _ := move()
	expect(c, name+"'s key beyond the end", string(key), "")
}

func (c caller) count() {
	if c.rand.IntN(4) == 0 {
		c.sequence = c.rand.Uint64N(100)
		c.t.Violate("Results", c.bucket.SetSequence(c.sequence))
	}
	c.sequence++
	got, err := c.bucket.NextSequence()
	c.t.Violate("Results", err)
	expect(c, "NextSequence's number", got, c.sequence)
}

func (c caller) createBucket() {
	name, create, ifBucket := c.name(), c.bucket.CreateBucket, bolterrors.ErrBucketExists
	if c.rand.IntN(2) == 0 {
		create, ifBucket = c.bucket.CreateBucketIfNotExists, nil
	}
	_, err := create([]byte(name))
	c.settle("CreateBucket", name, err, c.errorFor(name, nil, incompatible, ifBucket), cmp.Or(c.children[name], newBucket()))
}

func (c caller) deleteBucket() {
	name := c.name()
	c.settle("DeleteBucket", name, c.bucket.DeleteBucket([]byte(name)), c.errorFor(name, bolterrors.ErrBucketNotFound, incompatible, nil), nil)
}

func (c caller) moveBucket() {
	name, to := c.name(), c.somewhere()
	moved, err := c.children[name], c.tx.MoveBucket([]byte(name), c.bucket, to.bucket)
	if strings.HasPrefix(to.path+"/", fmt.Sprintf("%s/%.3s/", c.path, name)) {
		// No result is specified, but the bucket must not be lost.
		expect(c, "the presence of a bucket that was moved into itself", c.bucket.Bucket([]byte(name)) != nil, true)
		return
	}
	ifBucket := to.errorFor(name, nil, incompatible, bolterrors.ErrBucketExists)
	if to.node == c.node {
		ifBucket = bolterrors.ErrSameBuckets
	}
	c.settle("MoveBucket", name, err, c.errorFor(name, bolterrors.ErrBucketNotFound, incompatible, ifBucket), nil)
	if err == nil {
		to.children[name] = moved
		c.calls = append(c.calls, fmt.Sprintf("to %s/, after use: %t", to.path, moved.used))
	}
}
