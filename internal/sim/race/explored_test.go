package race_test

import (
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
)

// Only under explore does the detector skip repeated accesses, and is the simulator not instrumented.
func TestVerdictsUnderExplore(t *testing.T) {
	requireDetector(t)
	explore := exec.CommandContext(t.Context(), "go", "run", "../../../cmd/detsim", "explore", "-race", "-seeds=3", "-shrink=0", "./testdata/repeats_test.go")
	out, _ := explore.CombinedOutput()
	assert.Contains(t, string(out), "1 passed, 5 failed, 0 skipped, 0 not explored")
	for _, test := range []string{"AfterRelease", "WriteAfterRead", "OtherByte", "RestOfRange", "ThroughFiles"} {
		assert.Regexp(t, "failed: .* TestRace"+test+", with 3 of 3 seeds\n +Data Race", string(out))
	}
}
