package globals

import (
	"reflect"
	"slices"

	"github.com/dst/dst/internal/sim/overlay/abi"
)

// watch is what a sentinel's initialiser has been seen to do.
type watch struct {
	slot uint32 // the sentinel's, or 0 between such initialisers
	// usedState says that it used a variable that differs between boots.
	usedState bool
	// adopted lists the sentinels that hold the real start-up's error.
	adopted []uint32
}

// initialiseSentinel runs an error's initialiser, and then puts the error from the
// real start-up in its place, so that errors.Is works between a boot and the test.
// The boot keeps its own error if the initialiser may have stored it elsewhere,
// as in a registry of codes, or if the two differ.
func (s *Set) initialiseSentinel(step abi.Step) {
	index := *step.Sentinel
	v := s.program.slots[index]
	if !v.plain {
		step.Run()
		return
	}
	// Without Cells, every use of a variable comes to miss.
	s.Cells, s.watch.slot, s.watch.usedState = nil, index, false
	step.Run()
	s.Cells, s.watch.slot = s.cells, 0

	first := reflect.ValueOf(v.Start).Elem()
	own := reflect.NewAt(first.Type(), s.cells[index]).Elem()
	same := false
	if !s.watch.usedState {
		s.program.outside(func() { same = sameError(own.Interface(), first.Interface()) })
	}
	if same {
		own.Set(first)
		s.watch.adopted = append(s.watch.adopted, index)
	}
}

func (s *Set) noteUse(index uint32) {
	v := s.program.slots[index]
	if index == s.watch.slot || slices.Contains(s.watch.adopted, index) {
		return
	}
	// Another error, which this one may wrap, is no state while it is the original.
	if v.Start != nil && !v.Sentinel && reflect.TypeOf(v.Real) == reflect.TypeFor[*error]() {
		first := reflect.ValueOf(v.Start).Elem()
		if s.cells[index] == nil || first.Comparable() && first.Equal(reflect.NewAt(first.Type(), s.cells[index]).Elem()) {
			return
		}
	}
	s.watch.usedState = true
}

func sameError(a, b any) (same bool) {
	defer func() { _ = recover() }() // One may be nil, or a nil pointer.
	return reflect.TypeOf(a) == reflect.TypeOf(b) && a.(error).Error() == b.(error).Error()
}

// plainDepth is beyond any error that is not part of a cycle.
const plainDepth = 16

// isPlainData reports whether v is free of what changes when it is merely used:
// locks, atomics, channels and maps. A protobuf message, as in a gRPC status, is
// not: it keeps a pointer to the type information of the first boot that reads it.
func isPlainData(v reflect.Value, depth int) bool {
	if path := v.Type().PkgPath(); depth > plainDepth || path == "sync" || path == "sync/atomic" {
		return false
	}
	switch v.Kind() {
	case reflect.Map, reflect.Chan, reflect.Func, reflect.UnsafePointer:
		return v.IsNil()
	case reflect.Pointer, reflect.Interface:
		return v.IsNil() || isPlainData(v.Elem(), depth+1)
	case reflect.Struct:
		for i := range v.NumField() {
			if !isPlainData(v.Field(i), depth+1) {
				return false
			}
		}
	case reflect.Array, reflect.Slice:
		if v.Kind() == reflect.Array && v.Len() == 0 { // [0]sync.Mutex marks a type that must not be copied.
			return isPlainData(reflect.Zero(v.Type().Elem()), depth+1)
		}
		for i := range v.Len() {
			if !isPlainData(v.Index(i), depth+1) {
				return false
			}
		}
	}
	return true
}
