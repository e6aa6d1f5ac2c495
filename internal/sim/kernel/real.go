package kernel

// AtEnd has f called once the run is over and its tasks have ended, to release what
// the garbage collector cannot.
func (k *Kernel) AtEnd(f func()) { k.atEnd = append(k.atEnd, f) }

// Real runs f without native mode's hooks, so that its system calls reach the
// real kernel and its locks leave no trace on the run. It is for the simulator's
// own needs, such as memory to map. f must not wait or call the kernel.
func (k *Kernel) Real(f func()) {
	if k.native != nil {
		defer k.native.runtime.Attach(k.native.runtime.Attach(false))
	}
	f()
}
