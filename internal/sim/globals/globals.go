// Package globals gives a boot package-level variables of its own.
//
// Package rewriter prepares the program: each variable that can change gets a
// slot, and each use of it asks the running goroutine's [Set] for the cell in that
// slot. A cell is the boot's copy of the variable, or the real one if it is shared.
package globals

import (
	"reflect"
	"slices"
	"unsafe"

	"github.com/dst/dst/internal/build/overlay/abi"
	"github.com/dst/dst/internal/sim/race"
)

// Program is all that a binary's packages have registered. One simulation uses
// it at a time.
type Program struct {
	packages []abi.Package
	slots    []slot
	byReal   map[unsafe.Pointer]uint32
	extents  map[extentKey]*extent
	// outside runs a function as a goroutine that is not simulated.
	outside    func(func())
	remembered map[any]any
	activity   func() Activity
}

type slot struct {
	*abi.Variable
	pkg int
	typ reflect.Type
	// contents is a hash of a sentinel's error as it first was, or zero if the error is
	// not safe to share.
	contents  uint64
	isCounter bool
}

// at returns the value in one of the variable's cells.
func (v *slot) at(cell unsafe.Pointer) reflect.Value { return reflect.NewAt(v.typ, cell).Elem() }

// NewProgram indexes the packages, which are in the order of their initialisation.
func NewProgram(packages []abi.Package, outside func(func()), activity func() Activity) *Program {
	p := &Program{
		packages: packages, slots: make([]slot, 1), byReal: map[unsafe.Pointer]uint32{},
		outside: outside, remembered: map[any]any{}, activity: activity, extents: map[extentKey]*extent{},
	}
	var changed []string
	for _, pkg := range packages {
		changed = append(changed, pkg.ChangedErrors...)
	}
	for i, pkg := range packages {
		for j := range pkg.Variables {
			v := &pkg.Variables[j]
			p.byReal[reflect.ValueOf(v.Real).UnsafePointer()] = uint32(len(p.slots))
			p.slots = append(p.slots, slot{Variable: v, pkg: i, typ: reflect.TypeOf(v.Real).Elem(), isCounter: isCounter(&pkg, v)})
			if v.Sentinel && !pkg.Dormant && !slices.Contains(changed, typeName(reflect.ValueOf(v.Start).Elem())) {
				p.slots[len(p.slots)-1].contents = contentsOf(v)
			}
		}
	}
	return p
}

// Packages is how many the program has.
func (p *Program) Packages() int { return len(p.packages) }

// rememberLimit bounds what initialisers that differ at each boot can leave behind.
const rememberLimit = 1 << 14

// remember computes outside the simulation, so that the run that does the work
// is no different from those that find it done.
func (p *Program) remember(key any, compute func() any) (value any) {
	p.outside(func() {
		value = p.remembered[key]
		if value == nil {
			value = compute()
			if len(p.remembered) < rememberLimit {
				p.remembered[key] = value
			}
		}
	})
	return value
}

// Set is one boot's variables.
type Set struct {
	abi.Globals
	program *Program
	*extent
	// cells is also Globals.Cells, except while initialisers are watched.
	cells []unsafe.Pointer
	// spare holds words for cells that are yet to be made.
	spare []unsafe.Pointer
	watch watch
	// counters holds the copies that counter.go makes. Separate keeps them.
	counters map[unsafe.Pointer]*uint64
	// stages says, by package, whether its variables have been used or postponed.
	stages []stage
	// observed is the package whose reach is being learned, or -1.
	observed int
	strayed  bool // it has used another package's variable
}

// NewSet returns a set in which every variable is the real one.
func (p *Program) NewSet() *Set {
	s := &Set{program: p, extent: p.extentOf(Nothing, nil), cells: make([]unsafe.Pointer, len(p.slots))}
	s.stages, s.observed = make([]stage, len(p.packages)), -1
	s.Cells, s.Miss = s.cells, s.miss
	return s
}

// Separate gives the set cells of its own for the variables in scope, which
// Initialise must then fill. If main is not nil, only it and its imports are initialised.
func (s *Set) Separate(scope Scope, main *abi.Program) {
	s.extent = s.program.extentOf(scope, main)
	clear(s.cells)
	copy(s.stages, s.first)
}

// Scope is what Separate was given.
func (s *Set) Scope() Scope { return s.scope }

// Initialise does what Go does before main. The caller's goroutine must be using
// the set. It may wait, panic or never return, as an init function may.
func (s *Set) Initialise() {
	s.Remember = s.program.remember
	if race.Enabled {
		// A cell that one goroutine made on first use would seem to race with the next.
		for i, v := range s.program.slots[1:] {
			if s.first[v.pkg] != postponed && (s.covered[v.pkg] || !s.program.packages[v.pkg].Dormant) {
				s.miss(reflect.ValueOf(v.Real).UnsafePointer(), uint32(i+1))
			}
		}
	}
	for i, pkg := range s.program.packages {
		if len(pkg.Steps) > 0 && s.owns(i, false) && s.first[i] != postponed {
			s.initialisePackage(i)
		}
	}
	s.Remember = nil
}

func (s *Set) runSteps(pkg int) {
	for _, step := range s.program.packages[pkg].Steps {
		switch {
		case !s.owns(pkg, step.InTest):
		case step.Sentinel != nil:
			s.initialiseSentinel(step)
		default:
			step.Run()
		}
	}
}

// Initialising reports whether Initialise is under way. The set may be nil.
func (s *Set) Initialising() bool { return s != nil && s.Remember != nil }

func (s *Set) owns(pkg int, inTest bool) bool {
	return s.covered[pkg] && (!inTest || s.scope == Explored)
}

// Cell returns the set's own copy of a package-level variable, or the variable
// itself if that is shared.
func Cell[T any](s *Set, variable *T) *T {
	return (*T)(s.miss(unsafe.Pointer(variable), s.program.byReal[unsafe.Pointer(variable)]))
}

// Holds reports whether p points into one of the set's cells. The set may be nil.
func (s *Set) Holds(p unsafe.Pointer) bool {
	if s == nil {
		return false
	}
	for i, cell := range s.cells {
		if cell != nil && uintptr(p) >= uintptr(cell) && uintptr(p)-uintptr(cell) < s.program.slots[i].typ.Size() {
			return true
		}
	}
	return false
}

// miss finds or makes the cell in a slot. Rewritten code calls it when Cells has none there.
func (s *Set) miss(variable unsafe.Pointer, index uint32) unsafe.Pointer {
	if index == 0 || int(index) >= len(s.cells) {
		return variable // Its package has not finished its real start-up.
	}
	v := &s.program.slots[index]
	s.usePackage(v.pkg)
	if s.watch.slot != 0 {
		s.noteUse(index)
	}
	switch {
	case s.cells[index] != nil:
	case v.isCounter && !s.owns(v.pkg, v.InTest):
		s.cells[index] = s.counter(variable)
	case !s.owns(v.pkg, v.InTest):
		s.cells[index] = variable
	default:
		s.cells[index] = s.newCell(v.typ)
		if v.Make != nil {
			v.Make()
		} else if v.Start != nil && !v.Sentinel {
			v.at(s.cells[index]).Set(reflect.ValueOf(v.Start).Elem())
		}
	}
	return s.cells[index]
}

// newCell cuts the commonest cells, which hold only pointers, from larger blocks. A boot
// makes hundreds, and reflect.New is slow.
func (s *Set) newCell(t reflect.Type) unsafe.Pointer {
	switch t.Kind() {
	case reflect.Pointer, reflect.Map, reflect.Chan, reflect.Func, reflect.Interface:
	default:
		return reflect.New(t).UnsafePointer()
	}
	const block = 64
	words := int(t.Size() / unsafe.Sizeof(s))
	if len(s.spare) < words {
		s.spare = make([]unsafe.Pointer, block)
	}
	cell := &s.spare[0]
	s.spare = s.spare[words:]
	return unsafe.Pointer(cell)
}
