package testbin

import (
	"maps"
	"reflect"
	"slices"
	"sync"
	"testing"
	"time"
)

// This file reads what package testing knows of a test, but does not show.

// StateOf returns a pointer to tb's private state. It is found through tb.Output, which leads to it
// even if tb is a wrapper around the real test.
func StateOf(tb testing.TB) reflect.Value { return Follow(reflect.ValueOf(tb.Output()), "c") }

// Follow returns a field of the struct that pointer points to, if there is one.
func Follow(pointer reflect.Value, name string) reflect.Value {
	if pointer.Kind() != reflect.Pointer || pointer.Elem().Kind() != reflect.Struct {
		return reflect.Value{}
	}
	return pointer.Elem().FieldByName(name)
}

// Field is Follow for a field of a known type. It returns nil if a release of Go has
// moved the field.
func Field[T any](pointer reflect.Value, name string) *T {
	if f := Follow(pointer, name); f.IsValid() && f.Type() == reflect.TypeFor[T]() {
		return (*T)(f.Addr().UnsafePointer())
	}
	return nil
}

// TopLevelTest returns the top-level test that tb is or is under, or nil if it cannot be found.
func TopLevelTest(tb testing.TB) *testing.T {
	if common, ok := reflect.TypeFor[testing.T]().FieldByName("common"); !ok || common.Offset != 0 {
		return nil
	}
	for test := StateOf(tb); test.IsValid(); test = Follow(test, "parent") {
		if level, bench := Field[int](test, "level"), Field[bool](test, "bench"); level != nil && *level == 1 && bench != nil && !*bench {
			return (*testing.T)(test.UnsafePointer())
		}
	}
	return nil
}

// Deadline is when go test's timeout falls. A T without a name was not made by package
// testing, and would panic.
func Deadline(tb testing.TB) (time.Time, bool) {
	if timed, ok := tb.(interface{ Deadline() (time.Time, bool) }); ok && tb.Name() != "" {
		return timed.Deadline()
	}
	return time.Time{}, false
}

// Root returns the test that package testing makes to run a package's tests, or nil.
// Its clean-ups follow them all and can still fail the package, with no simtest.Main.
func Root(tb testing.TB) (root *testing.T) {
	if _, isBenchmark := tb.(*testing.B); isBenchmark {
		return nil
	}
	for p := Follow(StateOf(tb), "parent"); p.IsValid() && !p.IsNil(); p = Follow(p, "parent") {
		root = (*testing.T)(p.UnsafePointer()) // A T begins with its state.
	}
	return root
}

// Subtests lists the full names of the subtests that the binary has begun, whether or not
// they were then skipped. Known is false if a release of Go has moved the list.
func Subtests(t *testing.T) (names []string, known bool) {
	matcher := Follow(Follow(reflect.ValueOf(t), "tstate"), "match")
	mu, begun := Field[sync.Mutex](matcher, "mu"), Field[map[string]int32](matcher, "subNames")
	if mu == nil || begun == nil {
		return nil, false
	}
	mu.Lock()
	defer mu.Unlock()
	return slices.Collect(maps.Keys(*begun)), true
}
