package sync

import (
	"cmp"
	"internal/race"
	"internal/runtime/sys"
	"math/bits"
	"runtime"
	"slices"
	"sync/atomic"
)

var detsimEntries atomic.Uint64

func newEntryNode[K comparable, V any](key K, value V) *entry[K, V] {
	e := detsimRealnewEntryNode(key, value)
	race.Disable() // The counter must not order the users of different maps.
	e.detsimSerial = detsimEntries.Add(1)
	race.Enable()
	return e
}

// DetsimFree reports whether m is unlocked.
func (m *Mutex) DetsimFree() bool { return m.state&mutexLocked == 0 }

// detsimKeys lists a map's keys in the order in which they were stored, because the
// trie's own order depends on addresses. A simulated range makes it, and simulated
// stores add to it. A deleted key stays until the list is made anew.
type detsimKeys[K comparable] struct {
	list   []K
	made   int // its length when it was made. Later keys may repeat earlier ones
	misses int // deleted keys that ranges have passed over
}

func (ht *HashTrieMap[K, V]) detsimNewEntry(key K, value V) *entry[K, V] {
	if keys := ht.detsimKeys.Load(); keys != nil && runtime.DetsimActive() && len(keys.list) < 2*keys.made+8 {
		keys.list = append(keys.list, key)
	} else if keys != nil {
		ht.detsimKeys.Store(nil)
	}
	return newEntryNode(key, value)
}

func (ht *HashTrieMap[K, V]) detsimListKeys() *detsimKeys[K] {
	if keys := ht.detsimKeys.Load(); keys != nil && keys.misses <= len(keys.list) {
		return keys
	}
	ht.init()
	entries := detsimCollect(nil, ht.root.Load())
	slices.SortFunc(entries, func(a, b *entry[K, V]) int { return cmp.Compare(a.detsimSerial, b.detsimSerial) })
	keys := &detsimKeys[K]{list: make([]K, len(entries)), made: len(entries)}
	for i, e := range entries {
		keys.list[i] = e.key
	}
	ht.detsimKeys.Store(keys)
	return keys
}

// detsimRange visits the keys in a seeded order. Those stored meanwhile may be seen.
//
//go:noinline
func (ht *HashTrieMap[K, V]) detsimRange(yield func(K, V) bool) bool {
	if !runtime.DetsimActive() {
		return false
	}
	keys := ht.detsimListKeys()
	if len(keys.list) == 0 {
		return true
	}
	// An odd stride through a power of two comes to each index once.
	order, size := runtime.DetsimHooks.MapOrder(sys.GetCallerPC()), uint64(1)<<bits.Len(uint(len(keys.list)))
	var seen map[K]struct{}
	var visited uint64 // how far the range had come at its last key
	for n := range size {
		i := (order + n*(order>>32|1)) % size
		if i >= uint64(len(keys.list)) {
			continue
		}
		key := keys.list[i]
		value, ok := ht.Load(key)
		if !ok {
			keys.misses++
			continue
		}
		if seen == nil && len(keys.list) > keys.made {
			// Range promises to visit no key twice, even one that is stored anew.
			seen = map[K]struct{}{}
			for earlier := range visited {
				if j := (order + earlier*(order>>32|1)) % size; j < uint64(keys.made) {
					seen[keys.list[j]] = struct{}{}
				}
			}
		}
		if _, twice := seen[key]; twice {
			continue
		}
		if seen != nil {
			seen[key] = struct{}{}
		}
		visited = n + 1
		if !yield(key, value) {
			break
		}
	}
	return true
}

func detsimCollect[K comparable, V any](entries []*entry[K, V], parent *indirect[K, V]) []*entry[K, V] {
	for i := range parent.children {
		switch n := parent.children[i].Load(); {
		case n == nil:
		case n.isEntry:
			for e := n.entry(); e != nil; e = e.overflow.Load() {
				entries = append(entries, e)
			}
		default:
			entries = detsimCollect(entries, n.indirect())
		}
	}
	return entries
}
