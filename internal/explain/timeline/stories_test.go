package timeline

import (
	"fmt"
	"strings"
	"time"

	"github.com/dst/dst/internal/sim/kernel"
	"github.com/dst/dst/internal/sim/world"
)

// These runs have the shapes of failures whose pages must show the cause.

// step is of a task on the first host.
func (r *run) step(task int64, name string) {
	r.emit(kernel.KindStep, 0, -1, task, 0, name)
}

// streamed sends a message on a connection, from one port to the other.
func (r *run) streamed(from, to int, ports [2]uint16, label string, outcome kernel.Kind) {
	r.messages++
	r.emitDetail(kernel.KindSend, from, to, r.messages, 40<<32, label, kernel.Detail{Port: ports[0], PeerPort: ports[1]})
	r.now += ms
	r.emit(outcome, from, to, r.messages, 40<<32, label)
}

// retried is an operation that takes effect twice, between two of the same client's.
func retried() *run {
	r := newRun("client", "server")
	read := func(id int64) {
		r.emit(kernel.KindCall, 0, -1, id, 1, `get("x")`)
		r.now += ms / 10
		r.emit(kernel.KindReturn, 0, -1, id, 1, `get("x") -> "a value that is long enough to reach the next bar"`)
	}
	read(1)
	r.step(5, "client")
	r.emit(kernel.KindCall, 0, -1, 2, 1, `cas("x")`)
	r.streamed(0, 1, [2]uint16{40000, 80}, "CAS x", kernel.KindDeliver)
	r.streamed(1, 0, [2]uint16{80, 40000}, "true", kernel.KindDrop)
	r.step(5, "client")
	r.note(kernel.KindLog, 0, "timed out, so trying again")
	r.streamed(0, 1, [2]uint16{40001, 80}, "CAS x", kernel.KindDeliver)
	r.streamed(1, 0, [2]uint16{80, 40001}, "false", kernel.KindDeliver)
	r.emit(kernel.KindReturn, 0, -1, 2, 1, `cas("x") -> false`)
	read(3)
	r.now += 100 * ms
	r.fault(world.PowerLoss, 1)
	r.emit(kernel.KindBlame, 0, -1, 2, 1, "")
	return r.fail("Linearizability", "no order fits"+strings.Repeat("\n  one of several lines, each long enough to wrap in a window that is as narrow as this one is", 6))
}

func raced() *run {
	r := newRun("test")
	r.step(1, "main")
	r.step(3, "go bank.go:9")
	r.step(4, "go bank.go:9")
	r.fail(kernel.PropertyDataRace, "two goroutines used the same memory").page.Failure.Stacks = []kernel.Stack{
		{Host: "test", Task: "go bank.go:9", ID: 4, State: "read", Frames: "example.com/bank.Get\n\t/bank/bank.go:17\n"},
		{Host: "test", Task: "go bank.go:9", ID: 3, State: "earlier write", Frames: "example.com/bank.Put\n\t/bank/bank.go:21\n"},
	}
	return r
}

// noticedLate is a power loss, and then three minutes of polling.
func noticedLate() *run {
	const dir = "var/lib/store/accounts/default/streams/orders/blocks/"
	r := newRun("test", "a")
	r.now += time.Second
	r.note(kernel.KindDisk, 1, "rename "+dir+"1.tmp to "+dir+"1.blk")
	r.now += ms
	restart := r.fault(world.PowerLoss, 1)
	r.note(kernel.KindDown, 1, "power loss")
	r.emitDetail(kernel.KindDisk, 1, -1, 0, 0, "power loss took the unsynced bytes 0-9 of "+dir+"1.blk", kernel.Detail{Damage: true, File: dir + "1.blk"})
	r.now += 20 * ms
	restart()
	r.emit(kernel.KindBoot, 1, -1, 2, 0, "")
	for i := range 180 {
		r.now += time.Second
		r.message(i%2, 1-i%2, []string{"PING", "STATUS"}[i%2], "")
	}
	r.fail("Liveness", "a never recovers").page.Failure.Others = []kernel.Stack{
		{Host: "a", Task: "main", ID: 9, State: "waiting for a lock", Frames: "example.com/store.Open\n\t/store/store.go:40\n"},
	}
	return r
}

// deposed is a change of leader, amid many probes and writes.
func deposed() *run {
	r := newRun("a", "b")
	r.role(0, "leader")
	r.role(1, "follower")
	r.emit(kernel.KindState, 0, -1, 1, 0, "term=1")
	r.emit(kernel.KindSend, 0, 1, 99, 0, "Append")
	r.now += ms
	r.note(kernel.KindDown, 1, "killed")
	r.emit(kernel.KindDrop, 0, 1, 99, 0, "b is down")
	r.emit(kernel.KindBoot, 1, -1, 2, 0, "")
	r.role(1, "candidate")
	r.role(1, "leader")
	r.emit(kernel.KindState, 0, -1, 10, 0, "term=10")
	r.role(0, "follower")
	r.note(kernel.KindProbe, 0, "tail-cut")
	r.note(kernel.KindDisk, 0, "truncate log to 5 bytes")
	for i := range 50 {
		r.message(1, 0, "Heartbeat", "")
		r.note(kernel.KindProbe, 0, "appended")
		r.note(kernel.KindDisk, 0, fmt.Sprintf("write log: 1 bytes at %d", i))
	}
	return r.fail("Safety", "the logs differ")
}

// crowded has several lines of its story just before the violation.
func crowded() *run {
	r := newRun("test", "store")
	r.now += time.Second
	for _, call := range []string{`Put a0 = "new"`, "Sync", "Close", "Open"} {
		r.note(kernel.KindAction, 1, call)
	}
	return r.fail("Lost", "key a0 holds nothing")
}
