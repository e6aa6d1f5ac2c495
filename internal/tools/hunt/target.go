package main

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// A target is a test that has bugs to find.
type target struct {
	name string
	// lists are the names that choose this target along with others.
	lists []string
	variant
	// limit is the CPU time of one search.
	limit time.Duration
	bugs  []bug
	// planted says that we put the target's one bug there. Otherwise each bug is named as
	// the test names it to simtest.Known.
	planted bool
	// properties, if there are any, are the only ones whose failure counts as a catch.
	properties []string
}

type bug struct {
	name    string
	control control
}

// A control is a variant of a target from which a bug is gone. If the bug is met there
// too, the search has found something else. A control with no name does not exist.
type control struct {
	name string
	variant
}

func allTargets() []target { return slices.Concat(realSystems(), plantedMistakes(), concurrencyBugs()) }

// choose narrows the targets to the named lists, targets and bugs. No name means every one.
func choose(all []target, names []string) (chosen []target, err error) {
	var valid []string
	named := func(name string) bool {
		if !containsFold(valid, name) {
			valid = append(valid, name)
		}
		return len(names) == 0 || containsFold(names, name)
	}
	for _, t := range all {
		whole := false
		for _, name := range append(slices.Clip(t.lists), t.name) {
			whole = named(name) || whole
		}
		t.bugs = slices.DeleteFunc(slices.Clone(t.bugs), func(b bug) bool { return !named(b.name) && !whole })
		if len(t.bugs) > 0 {
			chosen = append(chosen, t)
		}
	}
	for _, given := range names {
		if !containsFold(valid, given) {
			return nil, fmt.Errorf("no list, target or bug is named %q; flags come first, and then any of %s", given, strings.Join(valid, ", "))
		}
	}
	return chosen, nil
}

func containsFold(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}
