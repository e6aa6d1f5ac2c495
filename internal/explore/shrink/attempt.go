package shrink

import (
	"fmt"
	"hash/fnv"
	"math"
	"math/rand/v2"

	"github.com/dst/dst/internal/explore/saved"
	"github.com/dst/dst/internal/sim/kernel"
)

// started is an attempt that is under way.
type started struct {
	Attempt
	key uint64
	// result is nil for an attempt that has been made before.
	result chan kernel.Result
}

// series makes the attempts numbered from 0 to n-1, and shows judge those that fail
// as the original did. It returns the number of the first for which judge returns
// true, or -1.
//
// Later attempts run ahead on other cores. Those past the last that is judged leave
// no trace, not even in the count of runs, so that the cores change only the speed.
func (s *shrinker) series(n int, attempt func(i int) Attempt, judge func(Attempt, kernel.Result) bool) int {
	var ahead []started
	defer func() {
		for _, a := range ahead {
			if a.result != nil {
				<-a.result
			}
		}
	}()
	for i := 0; i < n && s.running(); i++ {
		for len(ahead) < min(max(s.Width, 1), n-i) {
			s.rand = rand.New(rand.NewPCG(s.Salt, s.drawn+uint64(len(ahead))))
			ahead = append(ahead, s.start(attempt(i+len(ahead))))
		}
		a := ahead[0]
		ahead, s.drawn = ahead[1:], s.drawn+1
		if a.result == nil {
			continue
		}
		if r := <-a.result; !s.tried[a.key] && s.sameFailure(a, &r) && judge(a.Attempt, r) {
			return i
		}
	}
	return -1
}

func (s *shrinker) start(a Attempt) started {
	key := keyOf(a)
	if s.tried[key] || key == s.bestKey {
		return started{}
	}
	result := make(chan kernel.Result, 1)
	if s.Width > 1 {
		go func() { result <- s.Run(a) }()
	} else {
		result <- s.Run(a)
	}
	return started{a, key, result}
}

// keyOf tells attempts apart, so that none is paid for twice.
func keyOf(a Attempt) uint64 {
	h := fnv.New64a()
	_, _ = fmt.Fprint(h, a.Seed, a.Settings, a.Keep, a.Redraw)
	for _, f := range a.Faults {
		f.Story, f.Rivals = "", nil
		_, _ = fmt.Fprint(h, f)
	}
	return h.Sum64()
}

// sameFailure counts a run, and reports whether it failed as the original did.
func (s *shrinker) sameFailure(a started, r *kernel.Result) bool {
	s.best.Runs, s.tried[a.key] = s.best.Runs+1, true
	if r.Failure == nil {
		return false
	}
	s.stuck = kernel.EndsProcess(r.Failure.Property)
	// A run that reached MaxEvents does not count, even if its last step failed: a full run would
	// have more events.
	if r.Events > a.MaxEvents {
		return false
	}
	cause := s.Cause(r)
	if cause != s.cause && s.Strayed != nil {
		s.Strayed(cause, saved.CaseOf(a.Seed, a.Keep, r))
	}
	return cause == s.cause
}

// firstBetter keeps the first of n attempts that is better than the best so far, and
// returns its number, or -1.
func (s *shrinker) firstBetter(n int, attempt func(i int) Attempt) int {
	return s.series(n, func(i int) Attempt {
		// Removing faults may lengthen a run, but not without bound.
		a := attempt(i)
		removed := max(len(s.best.Faults)-len(a.Faults)-a.Redraw.Most, 0)
		a.MaxEvents = 1 + uint64(min(float64(s.best.Result.Events)*math.Exp(faultCost*float64(removed)), 2*float64(s.Result.Events)))
		return a
	}, func(a Attempt, r kernel.Result) bool {
		better := cost(a.Keep, &r) < s.cost
		if better {
			s.improve(a.Case, r)
		}
		return better
	})
}

// try keeps c if it is better than the best so far.
func (s *shrinker) try(c saved.Case) bool {
	return s.firstBetter(1, func(int) Attempt { return Attempt{Case: c} }) == 0
}

// tryEach tries every one of n changes in turn, each on the best case so far.
func (s *shrinker) tryEach(n int, change func(i int) saved.Case) {
	for done := 0; done < n; done++ {
		i := s.firstBetter(n-done, func(i int) Attempt { return Attempt{Case: change(done + i)} })
		if i < 0 {
			return
		}
		done += i
	}
}
