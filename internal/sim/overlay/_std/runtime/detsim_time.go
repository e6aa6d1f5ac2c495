package runtime

import "unsafe"

// DetsimStartNano is what package time subtracts from a monotonic reading.
var DetsimStartNano int64

func detsimNow() (sec int64, nsec int32, mono int64) {
	wall, mono := DetsimHooks.Now()
	return wall / 1e9, int32(wall % 1e9), DetsimStartNano + 1 + mono
}

func detsimNano() int64 {
	_, _, mono := detsimNow()
	return mono
}

func detsimNewTimer(when, period int64, f func(any, uintptr, int64), arg any, c *hchan) *timeTimer {
	t := new(timeTimer)
	t.timer.init(f, arg)
	t.init = true
	if c != nil {
		t.isChan, c.timer = true, &t.timer
	}
	DetsimHooks.SetTimer(&t.detsim, when-detsimNano(), period, f, arg)
	return t
}

// detsimResetTimer also adopts a timer that was made outside the simulation.
func detsimResetTimer(t *timeTimer, when, period int64) bool {
	pending := t.detsim == nil && t.stop()
	if DetsimHooks.SetTimer(&t.detsim, when-detsimNano(), period, t.f, t.arg) {
		pending = true
	}
	return t.isChan && timerchandrain(t.hchan()) || pending
}

func detsimStopTimer(t *timeTimer) bool {
	pending := getg().detsim && DetsimHooks.StopTimer(t.detsim)
	return t.isChan && timerchandrain(t.hchan()) || pending
}

func detsimPollTimer(timer unsafe.Pointer) {
	if getg().detsim {
		DetsimHooks.PollTimer(timer)
	}
}

func detsimUnread(arg any) bool { return (*hchan)(efaceOf(&arg).data).qcount > 0 }
