package native

// chooseStrategy draws the run's way of interleaving. The first choice of each
// setting is the one that a failure shrinks toward.
func (s *simulation) chooseStrategy() {
	k := s.k
	if k.Choice("scheduler", []string{"uniform", "pct"}) == 1 {
		k.UsePriorities([]int{1000, 100, 10}[k.Choice("scheduler.drop-period", []string{"1000", "100", "10"})])
	}
	s.offerOdds = []int{0, 0, 32, 3}[k.Choice("switching", []string{"never", "never", "rarely", "often"})]
	s.offers = k.Stream("offers")
	*rt.Offering = s.offerOdds != 0
}

// offer lets another task run at a lock or channel operation.
//
// It draws a number, so it must be reached equally often by a seed's first run
// in a process and by its later ones. That rules out whatever may be filling a
// cache: see site.switchable and hold.pins.
func offer(pc uintptr) {
	s := sim
	t := s.k.Current()
	if t == nil || s.k.Describing() || !siteAt(pc).switchable || taskOf(t).pinned > 0 {
		return
	}
	if s.offers.IntN(s.offerOdds) == 0 {
		s.k.Preempt()
	}
}
