package sync

import (
	"cmp"
	"runtime"
	"slices"
	"sync/atomic"
)

var detsimEntries atomic.Uint64

func newEntryNode[K comparable, V any](key K, value V) *entry[K, V] {
	e := detsimRealnewEntryNode(key, value)
	e.detsimSerial = detsimEntries.Add(1)
	return e
}

// detsimRange visits entries in the order they were stored, from a seeded
// start, because the trie's own order depends on addresses.
func (ht *HashTrieMap[K, V]) detsimRange(yield func(K, V) bool) bool {
	if !runtime.DetsimActive() {
		return false
	}
	ht.init()
	entries := detsimCollect(nil, ht.root.Load())
	if len(entries) == 0 {
		return true
	}
	slices.SortFunc(entries, func(a, b *entry[K, V]) int { return cmp.Compare(a.detsimSerial, b.detsimSerial) })
	start := int(runtime.DetsimHooks.MapOrder() % uint64(len(entries)))
	for i := range entries {
		key := entries[(start+i)%len(entries)].key
		if value, ok := ht.Load(key); ok && !yield(key, value) {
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
