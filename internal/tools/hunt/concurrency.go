package main

import "time"

const smallBugsDir = "internal/tools/hunt/testdata/bugs"

// concurrencyBugs are ordinary tests with one mistake each, which "detsim explore -race -leaks" must find.
func concurrencyBugs() (targets []target) {
	for _, name := range []string{
		"LockOrder", "LockRing", "ReadLockTwice", "LostWakeUp", "SendUnderLock", "DroppedNotification", "AbandonedWorker",
		"OverwrittenCancel", "UnclosedResponse", "CloseTwice", "SendOnClosed", "AddInsideGoroutine", "LoadThenStore",
		"RevivedReference", "StaleCompareAndSwap", "StaleTimer", "StopOvertakesWork", "TornSnapshot",
		"DoubleCheckedLock", "RaceAfterTimeout", "UseAfterPut",
	} {
		broken := variant{dir: smallBugsDir, test: "Test" + name, mode: explored}
		fixed := broken
		fixed.flags = []string{"-fixed"}
		targets = append(targets, target{
			name: name, lists: []string{"concurrency"}, variant: broken, limit: 10 * time.Second, planted: true,
			bugs: []bug{{name, control{name: "-fixed", variant: fixed}}},
		})
	}
	return targets
}
