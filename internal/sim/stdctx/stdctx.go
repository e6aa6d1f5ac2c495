// Package stdctx hears at once when a context of the standard library's is
// cancelled.
//
// Package context tells code outside itself only by starting a goroutine, which
// plain mode cannot schedule. Inside, a cancelled context calls a method of each
// of its children. This package adds a child to that set. It checks the layout
// of the set by reflection first, and declines if that has changed.
package stdctx

import (
	"context"
	"reflect"
	"sync"
	"time"
	"unsafe"
)

// canceler has the methods of the interface of that name in package context, and
// so the same representation.
type canceler interface {
	cancel(removeFromParent bool, err, cause error)
	Done() <-chan struct{}
}

// cancelCtx is the start of the type of that name in package context.
type cancelCtx struct {
	_        context.Context
	mu       sync.Mutex
	_        [2]uintptr
	children map[canceler]struct{}
}

// internals is what was learnt of package context.
type internals struct {
	key      any          // makes Value return the nearest *cancelCtx
	typ      reflect.Type // *cancelCtx
	canceler canceler     // some *cancelCtx, for its method table
}

var std = learn()

func learn() *internals {
	spy := &keySpy{done: make(chan struct{})}
	parent, cancelParent := context.WithCancel(spy)
	defer cancelParent()
	_, cancelChild := context.WithCancel(parent)
	defer cancelChild()

	typ, ours := reflect.TypeOf(parent), reflect.TypeFor[cancelCtx]()
	for _, name := range []string{"mu", "children"} {
		want, _ := ours.FieldByName(name)
		got, ok := typ.Elem().FieldByName(name)
		if !ok || got.Offset != want.Offset || got.Type.Kind() != want.Type.Kind() ||
			name == "children" && !sameMethods(got.Type.Key(), want.Type.Key()) {
			return nil
		}
	}
	for child := range pointerOf(parent).children {
		return &internals{spy.key, typ, child}
	}
	return nil
}

func sameMethods(a, b reflect.Type) bool {
	same := a.Kind() == reflect.Interface && a.NumMethod() == b.NumMethod()
	for i := 0; same && i < a.NumMethod(); i++ {
		same = a.Method(i).Name == b.Method(i).Name && a.Method(i).Type == b.Method(i).Type
	}
	return same
}

// keySpy is a parent that notes the key by which package context looks for its own.
type keySpy struct {
	done chan struct{}
	key  any
}

func (*keySpy) Deadline() (time.Time, bool)  { return time.Time{}, false }
func (s *keySpy) Done() <-chan struct{}      { return s.done }
func (*keySpy) Err() error                   { return nil }
func (*keySpy) AfterFunc(func()) func() bool { return func() bool { return true } }

func (s *keySpy) Value(key any) any {
	s.key = key
	return nil
}

func pointerOf(ctx context.Context) *cancelCtx {
	return (*cancelCtx)(reflect.ValueOf(ctx).UnsafePointer())
}

// Link is a child's place in a context. The zero value is no place.
type Link struct {
	parent *cancelCtx
	child  canceler
}

// Notify has f called when ctx is cancelled, by the goroutine that cancels it and
// with its lock held. It reports false if ctx has ended, or is not standard.
func Notify(ctx context.Context, f func()) (Link, bool) {
	return link(ctx, &callback{f})
}

// Adopt has child, a result of context.WithCancel, cancelled along with ctx.
func Adopt(ctx, child context.Context) (Link, bool) {
	if std == nil || reflect.TypeOf(child) != std.typ {
		return Link{}, false
	}
	c := std.canceler
	(*[2]unsafe.Pointer)(unsafe.Pointer(&c))[1] = unsafe.Pointer(pointerOf(child))
	return link(ctx, c)
}

func link(ctx context.Context, child canceler) (Link, bool) {
	if std == nil {
		return Link{}, false
	}
	nearest, ok := ctx.Value(std.key).(context.Context)
	if !ok || reflect.TypeOf(nearest) != std.typ || nearest.Done() != ctx.Done() {
		return Link{}, false
	}
	parent := pointerOf(nearest)
	parent.mu.Lock()
	defer parent.mu.Unlock()
	if nearest.Err() != nil {
		return Link{}, false
	}
	if parent.children == nil {
		parent.children = map[canceler]struct{}{}
	}
	parent.children[child] = struct{}{}
	return Link{parent, child}, true
}

// Remove takes the child out of its context.
func (l Link) Remove() {
	if l.parent != nil {
		l.parent.mu.Lock()
		defer l.parent.mu.Unlock()
		delete(l.parent.children, l.child)
	}
}

type callback struct{ f func() }

func (c *callback) cancel(bool, error, error) { c.f() }

func (*callback) Done() <-chan struct{} { return nil }

// The linker drops a method that no code seems to call through its interface.
var idle canceler = &callback{func() {}}

func init() { idle.cancel(false, nil, nil) }
