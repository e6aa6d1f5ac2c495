package simclock

import "time"

// Until is [time.Until] on this clock. In native mode a time that comes from
// time.Now has a monotonic reading, which jumps of the wall clock do not move.
func (d *Device) Until(t time.Time) time.Duration {
	if d.kernel.Native() && t != t.Round(0) { // Equal would hide the monotonic reading.
		return time.Until(t)
	}
	return t.Sub(d.Now())
}
