package sweep

// TimeOnly applies p's Timeout to one seed alone, so that a slow machine cannot
// make another look hung.
func (p *Program) TimeOnly(seed uint64) {
	p.counts = func(running uint64) bool { return running == seed }
}
