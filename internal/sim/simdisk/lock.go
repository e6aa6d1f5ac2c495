package simdisk

import (
	"cmp"
	"math"
	"slices"
	"syscall"

	"github.com/dst/dst/internal/sim/kernel"
)

// LockType is how a lock is held.
type LockType int

const (
	Unlocked LockType = iota
	Shared
	Exclusive
)

// RangeLock is a lock of fcntl(2), on the bytes from First to Last inclusive.
type RangeLock struct {
	Type        LockType
	First, Last int64
	// OfFile gives the lock to the open file description, and not to the process.
	OfFile bool
}

type heldLock struct {
	RangeLock
	owner *File // nil for the process, of which a host has one
}

// locks are those of one file. The two kinds do not see each other.
type locks struct {
	whole, ranges lockList
	released      kernel.WaitList
}

// lockList is in order of the first byte.
type lockList []heldLock

func (l lockList) conflict(want heldLock) int {
	return slices.IndexFunc(l, func(h heldLock) bool {
		return h.owner != want.owner && h.First <= want.Last && want.First <= h.Last &&
			want.Type != Unlocked && (h.Type == Exclusive || want.Type == Exclusive)
	})
}

// with replaces what the owner holds in the range, and joins neighbours of one type.
func (l lockList) with(want heldLock) (result lockList) {
	for _, h := range l {
		switch {
		case h.owner != want.owner || h.Last < want.First-1 || h.First-1 > want.Last:
			result = append(result, h)
		case h.Type == want.Type:
			want.First, want.Last = min(want.First, h.First), max(want.Last, h.Last)
		default:
			if before := h; h.First < want.First {
				before.Last = min(h.Last, want.First-1)
				result = append(result, before)
			}
			if after := h; h.Last > want.Last {
				after.First = max(h.First, want.Last+1)
				result = append(result, after)
			}
		}
	}
	if want.Type != Unlocked {
		result = append(result, want)
	}
	slices.SortStableFunc(result, func(a, b heldLock) int { return cmp.Compare(a.First, b.First) })
	return result
}

func (f *File) locks() *locks {
	if f.node.locks == nil {
		f.node.locks = &locks{}
	}
	return f.node.locks
}

func (f *File) owned(l RangeLock) heldLock {
	if l.OfFile {
		return heldLock{l, f}
	}
	return heldLock{l, nil}
}

func (f *File) acquire(list *lockList, want heldLock, wait bool) error {
	for list.conflict(want) >= 0 {
		if !wait {
			return syscall.EAGAIN
		}
		f.process.kernel.Wait(&f.locks().released, "a lock on "+f.Path())
	}
	*list = list.with(want)
	f.locks().released.WakeAll()
	return nil
}

// Flock is flock(2). Changing a lock's type first gives it up.
func (f *File) Flock(t LockType, wait bool) error {
	l, want := f.locks(), f.owned(RangeLock{t, 0, math.MaxInt64, true})
	if !slices.Contains(l.whole, want) {
		f.unlockAll(&l.whole, true)
	}
	return f.acquire(&l.whole, want, wait)
}

// LockRange takes, changes or gives up a lock on a range.
func (f *File) LockRange(l RangeLock, wait bool) error {
	if l.Type == Shared && !f.readable() || l.Type == Exclusive && !f.writable() {
		return syscall.EBADF
	}
	return f.acquire(&f.locks().ranges, f.owned(l), wait)
}

// Conflict returns a lock that keeps l from being taken, or one that is Unlocked.
func (f *File) Conflict(l RangeLock) RangeLock {
	held := f.locks().ranges
	if i := held.conflict(f.owned(l)); i >= 0 {
		return held[i].RangeLock
	}
	return RangeLock{}
}

// DropProcessLocks must follow the closing of any descriptor of the file, as POSIX has it.
func (f *File) DropProcessLocks() {
	if l := f.node.locks; l != nil {
		f.unlockAll(&l.ranges, false)
	}
}

func (f *File) dropLocks() {
	if l := f.node.locks; l != nil {
		f.unlockAll(&l.whole, true)
		f.unlockAll(&l.ranges, true)
		if f.process.proc.Dead() {
			f.DropProcessLocks()
		}
	}
}

func (f *File) unlockAll(list *lockList, ofFile bool) {
	_ = f.acquire(list, f.owned(RangeLock{Unlocked, 0, math.MaxInt64, ofFile}), false) // Unlocking meets no conflict.
}
