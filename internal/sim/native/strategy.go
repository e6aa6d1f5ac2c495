package native

// chooseStrategy draws the run's way of interleaving. The first choice of each
// setting is the one that a failure shrinks toward.
func (s *simulation) chooseStrategy() {
	k := s.k
	if k.Choice("scheduler", []string{"uniform", "pct"}) == 1 {
		k.UsePriorities([]int{1000, 100, 10}[k.Choice("scheduler.drop-period", []string{"1000", "100", "10"})])
	}
	s.switchOdds = []int{0, 0, 32, 3}[k.Choice("switching", []string{"never", "never", "rarely", "often"})]
	s.switches = k.Stream("offers")
	*rt.Switching = s.switchOdds != 0
}

// switchPoint may let another task run, at a lock or channel operation that does
// not have to wait.
//
// It draws a random number, so a seed must reach it equally often in its first run
// in a test binary and in later ones. Code that fills a shared cache runs only in
// the first, and so must have no switch points: see callSite.switchable and hold.shared.
func switchPoint(pc uintptr) {
	s := sim
	t := s.k.Current()
	if t == nil || s.k.Describing() || !siteAt(pc).switchable || taskOf(t).sharedLocks > 0 {
		return
	}
	s.k.Preempt(&siteAt(pc).point, s.switches.IntN(s.switchOdds) == 0)
}
