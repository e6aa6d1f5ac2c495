//go:build race

// Most accesses repeat one that their thread has just made, and need no check. This file
// has a cache that tells so in a few instructions. It holds only what the shadow memory
// does too, so which words collide in it changes no result.

package runtime

// detsimRecentWord says which bytes of a word a thread has used in its current epoch.
// Whoever drops an entry from a word's list must clear its place here.
type detsimRecentWord struct {
	word          uintptr
	stamp         uint32
	read, written uint8
}

var detsimRecent [1 << 11]detsimRecentWord

//go:nosplit
func detsimRecentAt(addr uintptr) *detsimRecentWord {
	return &detsimRecent[addr/8%uintptr(len(detsimRecent))]
}

//go:nosplit
func (w *detsimRecentWord) isOf(t *detsimThread, addr uintptr) bool {
	return w.word == addr/8 && t != nil && w.stamp == t.stamp
}

// detsimRepeats reports whether the cache shows that an access needs no check.
//
//go:nosplit
func detsimRepeats(t *detsimThread, addr, size uintptr, kind detsimKind) bool {
	for size > 0 {
		w, n := detsimRecentAt(addr), min(size, 8-addr%8)
		used := w.read
		if kind&detsimWrite != 0 {
			used = w.written
		}
		if !w.isOf(t, addr) || uint8((1<<n-1)<<(addr%8))&^used != 0 {
			return false
		}
		addr, size = addr+n, size-n
	}
	return true
}

// remember adds an entry of t's current epoch. ThreadSanitizer must hear of every access,
// and so must followWriters.
//
//go:nosplit
func (t *detsimThread) remember(addr uintptr, e *detsimEntry) {
	if !t.cached || e.kind&detsimPlain == 0 {
		return
	}
	w := detsimRecentAt(addr)
	if w.word != addr/8 || w.stamp != t.stamp {
		*w = detsimRecentWord{word: addr / 8, stamp: t.stamp}
	}
	w.read |= e.bytes
	if e.kind&detsimWrite != 0 {
		w.written |= e.bytes
	}
}
