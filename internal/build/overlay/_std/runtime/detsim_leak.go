package runtime

// detsimUnwakeable borrows the collector's search for leaked goroutines, which
// goes by each goroutine's reason for waiting. A simulated one always waits as a
// coroutine, so for one collection it is given the reason that a real one would have.
func detsimUnwakeable(waiters []Waiter) {
	for _, w := range waiters {
		if gp := (*g)(w.G); gp.detsimBlocked {
			gp.waitreason = waitReasonSelect
		} else if w.On != nil {
			sg := new(sudog)
			sg.elem.set(w.On)
			gp.waiting, gp.waitreason = sg, waitReasonSyncMutexLock
		}
	}
	for i := range waiters {
		waiters[i].On = nil
	}
	goroutineLeakGC()
	for i := range waiters {
		w := &waiters[i]
		gp := (*g)(w.G)
		w.Unwakeable = readgstatus(gp)&^_Gscan == _Gleaked
		if w.Unwakeable {
			systemstack(func() { casgstatus(gp, _Gleaked, _Gwaiting) })
		}
		if gp.waitreason == waitReasonSyncMutexLock {
			w.On, gp.waiting = gp.waiting.elem.get(), nil
		}
		gp.waitreason = waitReasonCoroutine
	}
}
