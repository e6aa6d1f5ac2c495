// Package linux is the operating system of a simulated process. It serves
// Linux's system calls from the host's simulated network, disk and clock, on
// linux/amd64 and linux/arm64.
//
// table.go says which calls are served, and how far. A call that is not there
// fails the run. No call is ever passed on to the real kernel.
//
// As in POSIX, a descriptor is a number in a process's table. It refers to an open file
// description, here a file, which dup shares between descriptors. A process runs either a Go
// program, which is code in the test binary, or an executable, which is a real process that
// package ptrace traces. Both make their calls to the same handlers.
//
// # The program's memory
//
// An argument may point into the calling goroutine's stack, which the runtime
// moves whenever it grows or shrinks. So only memory.go turns an argument into a
// pointer. The runtime keeps the result up to date while it is in a local
// variable or a parameter, but not once it is stored in the heap. Handlers and
// devices must therefore copy what they keep.
package linux
