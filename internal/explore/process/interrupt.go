package process

import (
	"context"
	"os"
	"os/signal"
	"slices"
	"sync"
	"syscall"
	"time"
)

const (
	// testGrace is how long an interrupted test binary has to tell what it has found.
	testGrace = 3 * time.Second
	// commandGrace is how long a command's descendants have before they are killed.
	commandGrace = testGrace + 2*time.Second
)

// TestContext returns a context for a test binary, which ends at Ctrl-C or SIGTERM. The process
// exits a little later, since a run that is under way cannot be stopped.
func TestContext(parent context.Context) (ctx context.Context, stop func() (interrupted bool)) {
	return onSignal(parent, func(cancel func()) {
		cancel()
		time.AfterFunc(testGrace, func() { os.Exit(1) })
	})
}

// CommandContext returns a context for a command, which ends at Ctrl-C or SIGTERM. The go command
// does not pass such a signal on, so it is sent to each descendant that a terminal would reach. Stop
// then waits until all the descendants have ended.
func CommandContext() (ctx context.Context, stop func() (interrupted bool)) {
	return onSignal(context.Background(), func(cancel func()) {
		family := tree(table(), os.Getpid())
		cancel()
		if len(family) > 1 {
			end(family[1:], family[0].group)
		}
	})
}

func end(descendants []entry, group int) {
	for _, e := range descendants {
		if e.group == group {
			send(e.id, os.Interrupt)
		}
	}
	const look = 50 * time.Millisecond
	for deadline := time.Now().Add(commandGrace); len(descendants) > 0 && time.Now().Before(deadline); {
		time.Sleep(look)
		descendants = survivors(descendants)
	}
	for _, e := range descendants {
		send(e.id, os.Kill)
	}
}

// survivors returns those that still run, and the processes that they have started.
func survivors(before []entry) (left []entry) {
	all := table()
	for _, old := range before {
		for _, e := range tree(all, old.id) {
			if e.state != 'Z' && !slices.Contains(left, e) {
				left = append(left, e)
			}
		}
	}
	return left
}

func send(id int, s os.Signal) {
	if p, err := os.FindProcess(id); err == nil {
		_ = p.Signal(s) // it may have ended already
		_ = p.Release()
	}
}

// onSignal calls react at the first signal, and ignores those that follow, since one
// sent to a group also arrives by way of each parent. Stop waits for react.
func onSignal(parent context.Context, react func(cancel func())) (ctx context.Context, stop func() (interrupted bool)) {
	ctx, cancel := context.WithCancel(parent)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	reacted := make(chan bool)
	go func() {
		_, signalled := <-signals
		if signalled {
			signal.Notify(make(chan os.Signal, 1), os.Interrupt, syscall.SIGTERM)
			react(cancel)
		}
		reacted <- signalled
	}()
	return ctx, sync.OnceValue(func() bool {
		defer cancel()
		signal.Stop(signals)
		close(signals)
		return <-reacted
	})
}
