package globals

import (
	"hash/maphash"
	"math"
	"reflect"
	"slices"

	"github.com/dst/dst/internal/build/overlay/abi"
)

// A sentinel is a package-level error, such as io.EOF, that callers compare others with. A watch
// records what the initialiser of one has been seen to do.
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
// as in a registry of codes, if the two differ, or if the real one has been changed.
func (s *Set) initialiseSentinel(step abi.Step) {
	index := *step.Sentinel
	v := s.program.slots[index]
	if v.contents == 0 || v.contents != contentsOf(v.Variable) {
		step.Run()
		return
	}
	// Without Cells, every use of a variable comes to miss.
	cells := s.Cells
	s.Cells, s.watch.slot, s.watch.usedState = nil, index, false
	step.Run()
	s.Cells, s.watch.slot = cells, 0

	first, own := reflect.ValueOf(v.Start).Elem(), v.at(s.cells[index])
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
	// Using another error, perhaps to wrap it, does not count as using state while that error
	// still has its first value.
	if v.Start != nil && !v.Sentinel && reflect.TypeOf(v.Real) == reflect.TypeFor[*error]() {
		first := reflect.ValueOf(v.Start).Elem()
		if s.cells[index] == nil || first.Comparable() && first.Equal(v.at(s.cells[index])) {
			return
		}
	}
	s.watch.usedState = true
}

func sameError(a, b any) (same bool) {
	defer func() { _ = recover() }() // One may be nil, or a nil pointer.
	return reflect.TypeOf(a) == reflect.TypeOf(b) && a.(error).Error() == b.(error).Error()
}

// typeName is that of the value which an error points to, as "path.Type".
func typeName(v reflect.Value) string {
	for (v.Kind() == reflect.Interface || v.Kind() == reflect.Pointer) && !v.IsNil() {
		v = v.Elem()
	}
	return v.Type().PkgPath() + "." + v.Type().Name()
}

// plainDepth is beyond any error that is not part of a cycle.
const plainDepth = 16

// contentsOf hashes a sentinel's real error. It returns zero unless that is plain data.
func contentsOf(v *abi.Variable) uint64 {
	var h plainHash
	if !h.add(reflect.ValueOf(v.Start).Elem(), 0) {
		return 0
	}
	return uint64(h) | 1
}

// plainHash is a hash of plain data, which is free of what changes when it is merely
// used: locks, atomics, channels and maps. A protobuf message, as in a gRPC status, is
// not plain: it keeps a pointer to the type information of the first boot that reads it.
type plainHash uint64

func (h *plainHash) mix(word uint64) { *h = (*h<<5 | *h>>59 ^ plainHash(word)) * 0x9e3779b97f4a7c15 }

// add reports whether v is plain.
func (h *plainHash) add(v reflect.Value, depth int) bool {
	if depth > plainDepth {
		return false
	}
	h.mix(uint64(v.Kind()))
	switch kind := v.Kind(); {
	case kind == reflect.Map, kind == reflect.Chan, kind == reflect.Func, kind == reflect.UnsafePointer:
		return v.IsNil()
	case kind == reflect.Pointer, kind == reflect.Interface:
		return v.IsNil() || h.add(v.Elem(), depth+1)
	case kind == reflect.Struct:
		if path := v.Type().PkgPath(); path == "sync" || path == "sync/atomic" {
			return false
		}
		for i := range v.NumField() {
			if !h.add(v.Field(i), depth+1) {
				return false
			}
		}
	case kind == reflect.Array && v.Len() == 0: // [0]sync.Mutex marks a type that must not be copied.
		return h.add(reflect.Zero(v.Type().Elem()), depth+1)
	case kind == reflect.Array, kind == reflect.Slice:
		for i := range v.Len() {
			if !h.add(v.Index(i), depth+1) {
				return false
			}
		}
	case kind == reflect.String:
		h.mix(maphash.String(stringSeed, v.String()))
	case v.CanInt():
		h.mix(uint64(v.Int()))
	case v.CanUint():
		h.mix(v.Uint())
	case v.CanFloat():
		h.mix(math.Float64bits(v.Float()))
	case !v.IsZero():
		h.mix(1)
	}
	return true
}

var stringSeed = maphash.MakeSeed()
