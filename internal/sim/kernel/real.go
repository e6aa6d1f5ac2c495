package kernel

// Real runs f without native mode's hooks, so that its system calls reach the
// real kernel and its locks leave no trace on the run. It is for the simulator's
// own needs, such as memory to map. f must not wait or call the kernel.
func (k *Kernel) Real(f func()) {
	if k.native != nil {
		defer k.native.runtime.Attach(k.native.runtime.Attach(false))
	}
	f()
}
