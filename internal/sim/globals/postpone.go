package globals

// A boot uses few of the packages in a test binary. This file spares it the others'
// initialisation, where nothing could tell: the first boot watches what each package's
// steps do, and later boots postpone the self-contained ones until their first use.
// Such steps have no input, so what they did in one boot they do in all.

// Activity is a set of counters, of which one changes whenever code uses the simulation:
// its clock, random numbers, goroutines, locks, environment or stack traces.
type Activity [3]uint64

// reach says whether a package's initialisation touches anything outside that package.
type reach uint8

const (
	unknown reach = iota
	// selfContained steps use neither the simulation nor another package's variables.
	selfContained
	outreaching
)

// stage is how far a package is in one boot.
type stage uint8

const (
	unused stage = iota
	used
	postponed
)

func (s *Set) initialisePackage(pkg int) {
	known := &s.reaches[pkg]
	switch {
	case *known == unknown:
		*known = s.observe(pkg)
	// If a variable of the package has been used, its cell exists. Later uses would then not come
	// to miss, which is where postponed steps are run.
	case *known == selfContained && s.stages[pkg] == unused:
		s.stages[pkg] = postponed
	default:
		s.runSteps(pkg)
	}
}

// observe runs a package's steps, with every use of a variable coming to miss.
func (s *Set) observe(pkg int) reach {
	before := s.program.activity()
	s.Cells, s.observed, s.strayed = nil, pkg, false
	s.runSteps(pkg)
	s.Cells, s.observed = s.cells, -1
	if s.strayed || s.program.activity() != before {
		return outreaching
	}
	return selfContained
}

// usePackage is called before a use of one of the package's variables. It runs the package's
// steps if they were postponed.
func (s *Set) usePackage(pkg int) {
	if s.observed >= 0 && s.observed != pkg {
		s.strayed = true
	}
	was := s.stages[pkg]
	s.stages[pkg] = used
	if was != postponed {
		return
	}
	// The use may be by a sentinel's initialiser, whose watch must not see these steps.
	remember, sentinel, usedState := s.Remember, s.watch.slot, s.watch.usedState
	s.Remember, s.watch.slot = s.program.remember, 0
	s.runSteps(pkg)
	s.Remember, s.watch.slot, s.watch.usedState = remember, sentinel, usedState
}
