package overlay

// testingHooks let "detsim explore" take over a test binary, and watch package
// testing run inside a simulation.
func testingHooks() []hook {
	return in("testing",
		before("MainStart", `detsimTakeOver($deps, $tests, $fuzzTargets, $examples)`),
		// The counters are shared, and the real run of package testing reports them.
		before("registerCover", `if detsimExplored() { return }`),
		before("M.Run", `if detsimExplored() { detsimExplorer.Begin() }`),
		replace("common.log", "n.flushPartial", "n.detsimLog(s).flushPartial"),
		before("common.Fail", `if detsimExplored() && $c.level == 1 { detsimExplorer.Fail($c.name) }`),
		before("common.SkipNow", `if detsimExplored() && $c.level == 1 { detsimExplorer.Skip($c.name) }`),
		before("M.after", `if detsimExplored() { detsimExplorer.End() }`),
	)
}
