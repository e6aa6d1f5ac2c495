// Package race is how the simulator tells native mode's race detector about
// happens-before.
//
// The detector ignores the simulator's own accesses, and switches between tasks order
// nothing. So wherever the simulator stands in for something that orders
// goroutines on a real machine, it must say so here, and nowhere else: a missing
// edge is a false alarm, and an extra one hides races.
//
// A key is any pointer to the heap. Without -race these functions compile to
// nothing, and in plain mode they do nothing.
package race

import (
	"unsafe"

	"github.com/dst/dst/internal/build/overlay/abi"
)

// Detector is set at start-up, if the runtime has one.
var Detector *abi.Races

// On reports whether races are being looked for.
func On() bool { return Enabled && Detector != nil }

// Release makes all that the caller has done happen before each later Acquire of key.
func Release[T any](key *T) {
	if Enabled && Detector != nil {
		Detector.Release(unsafe.Pointer(key))
	}
}

// Acquire orders the caller after each Release of key so far.
func Acquire[T any](key *T) {
	if Enabled && Detector != nil {
		Detector.Acquire(unsafe.Pointer(key))
	}
}

// Synchronize stands for taking and freeing a lock.
func Synchronize[T any](key *T) {
	Acquire(key)
	Release(key)
}

// Sent stands for syscall.Write, which reads b and happens before each later
// syscall.Read of the same process.
func Sent[T any](process *T, b []byte) {
	if Enabled && Detector != nil {
		Detector.Release(unsafe.Pointer(process))
		Detector.Access(unsafe.Pointer(unsafe.SliceData(b)), uintptr(len(b)), false)
	}
}

// Received stands for a syscall.Read that has filled b.
func Received[T any](process *T, b []byte) {
	if Enabled && Detector != nil {
		Detector.Access(unsafe.Pointer(unsafe.SliceData(b)), uintptr(len(b)), true)
		Detector.Acquire(unsafe.Pointer(process))
	}
}

// Schedule makes all that the caller has done happen before the callbacks with this key.
func Schedule[T any](key *T) {
	if Enabled && Detector != nil {
		Detector.Fork(unsafe.Pointer(key))
	}
}

// Callback calls f, which passes on happens-before as the goroutine of a real timer
// would. The key, which may be nil, may have been given to Schedule.
func Callback[T any](key *T, f func()) {
	if Enabled && Detector != nil {
		callback(unsafe.Pointer(key), f)
	} else {
		f()
	}
}

func callback(key unsafe.Pointer, f func()) {
	Detector.Begin(key, abi.RaceOwner{Role: abi.RoleCallback})
	defer Detector.End(nil)
	f()
}
