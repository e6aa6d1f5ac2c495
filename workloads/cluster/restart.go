package cluster

import (
	"regexp"
	"slices"
	"time"

	"github.com/dst/dst/detsim/simtest"
)

// RestartIfLogged does an operator's job for a server that stays up but stops serving after
// some errors, and says so in its log. Every five seconds it reads the host's new output, and
// restarts the host gracefully if a line matches.
func RestartIfLogged(host *simtest.Host, alarm *regexp.Regexp) {
	go func() {
		for read := 0; ; {
			time.Sleep(5 * time.Second)
			lines := host.Output()
			if slices.ContainsFunc(lines[min(read, len(lines)):], alarm.MatchString) {
				host.Stop(10 * time.Second)
				lines = host.Output()
				host.Start()
			}
			read = len(lines)
		}
	}()
}
