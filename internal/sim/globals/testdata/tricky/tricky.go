// Package tricky uses package-level variables in every way that is hard to rewrite.
package tricky

import (
	_ "embed"
	"fmt"
	"iter"
	"runtime"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"github.com/dst/dst/internal/sim/globals/testdata/lib"
)

// A Case changes its variables, so only a call on fresh ones gives Want.
type Case struct {
	Name, Want string
	Run        func() any
}

var (
	plain          int
	first, second          = pair()
	found, isFound         = map[int]int{1: 5}[1]
	_, kept                = pair()
	typed          float64 = 1 << 3
	array                  = [3]int{1, 2, 3}
	sized          [len(array) + int(unsafe.Sizeof(plain))]byte
	target         = 10
	pointer        = &target
	nested         = map[string][]*point{"a": {{x: 1}}}
	passed         = []int{1, 2}
	ranged         = []*point{{x: 1}}
	sliced         = [2]int{1, 2}
	method         = counter{}
	bound          = method.next
	x              = 1
	keyed          = map[int]point{x: {x: x}}
	hook           = func() int { hooked++; return hooked }
	hooked         int
	once           sync.Once
	onced          int
	channel        = make(chan int, 1)
	index          int
	boxed          interface{} = point{x: 3}
	list           List[string]
	generic        func([]int) int = slices.Max
	text                           = "a"
	next                           = 1
	one, two                       = allocate(), allocate()
	effects        []string
	sum            int
)

var _ = func() int { text += "b"; effects = append(effects, "blank"); return 0 }()

var _ fmt.Stringer = stringer()

func stringer() fmt.Stringer { effects = append(effects, "typed"); return nil }

//go:embed tricky.go
var embedded string

//go:linkname linked
var linked = []int{4}

// The package's own names may hide Go's.
type any = interface{}

type point struct{ x int }

type counter struct{ n int }

func (c *counter) next() int { c.n++; return c.n }

type List[T any] struct{ items []T }

func (l *List[T]) Add(v T) int { l.items = append(l.items, v); return len(l.items) }

func addTo[T ~int](v T) T { sum += int(v); return T(sum) }

func pair() (int, int) { return 1, 2 }

func allocate() int { next++; return next - 1 }

func bump(s []int) int { s[0]++; return s[0] }

func line() int { _, _, n, _ := runtime.Caller(1); return n }

var lines = []int{
	line(),

	line(),
}

func init() { lib.Order = append(lib.Order, "tricky 1"); lines = append(lines, line()) }
func init() { lib.Order = append(lib.Order, "tricky 2") }

var Cases = []Case{
	{"zero value", "1", func() any { plain++; return plain }},
	{"several results", "[2 2 6 true 3]", func() any { first++; found++; kept++; return []any{first, second, found, isFound, kept} }},
	{"untyped constant", "4", func() any { typed /= 2; return typed }},
	{"constant length", "13", func() any { const n = len(sized); array[0]++; return n + array[0] }},
	{"pointer to another", "11", func() any { *pointer++; return target }},
	{"nested literal", "2", func() any { nested["a"][0].x++; return nested["a"][0].x }},
	{"table passed on", "2", func() any { return bump(passed) }},
	{"table ranged over", "2", func() (n any) {
		for _, p := range ranged {
			p.x++
			n = p.x
		}
		return n
	}},
	{"array sliced", "2", func() any { return bump(sliced[:]) }},
	{"method value", "2", func() any { bound(); return method.next() }},
	{"keys and fields", "1", func() any { x++; return keyed[x-1].x }},
	{"function literal", "1", func() any { defer hook(); return hook() }},
	{"once", "1", func() any { once.Do(func() { onced++ }); defer func() { onced++ }(); return onced }},
	{"select and range", "7", func() any {
		was := index
		for index = range 3 {
		}
		channel <- index + was + 5
		select {
		case index = <-channel:
		default:
		}
		return index
	}},
	{"type switch", "3", func() any {
		switch boxed := boxed.(type) {
		case point:
			defer reset()
			return boxed.x
		}
		return nil
	}},
	{"generics", "[1 2 9]", func() any { return []int{list.Add("a"), addTo(2), generic([]int{9})} }},
	{"changed by an initialiser", "abc 1 2 3 [blank typed]", func() any {
		text += "c"
		return fmt.Sprint(text, " ", one, two, allocate(), effects)
	}},
	{"embedded and linknamed", "// Package 4 1", func() any { return fmt.Sprint(embedded[:11], linked[0], method2.next()) }},
	{"coroutine", "1", func() any {
		pull, stop := iter.Pull(func(yield func(int) bool) { pulled++; yield(pulled) })
		defer stop()
		n, _ := pull()
		return n
	}},
	{"goroutine", "1", func() any {
		done := make(chan int)
		go func() { started++; done <- started }()
		return <-done
	}},
	{"another package's", "[2 8 1]", func() any {
		lib.
			Table[0]++
		lib.Registry["a"]++
		return []int{lib.Table[0], lib.Hidden.Next(), lib.Registry["a"]}
	}},
	{"order", "[lib tricky 1 tricky 2 dot !]", func() any { lib.Order = append(lib.Order, "!"); return lib.Order }},
	{"dot import", "6", dotted},
	{"lines", "[\tline(), \tline(), func init() \t\treturn]", func() any {
		lines[0]--
		source := strings.Split(embedded, "\n")
		return []string{source[lines[0]], source[lines[1]-1], source[lines[2]-1][:11], source[line()-1][:8]}
	}},
}

var (
	method2         counter
	pulled, started int
)

func reset() { boxed = nil }
