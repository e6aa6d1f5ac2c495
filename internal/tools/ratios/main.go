// Ratios runs the benchmarks, each beside its baseline, and prints how they
// compare with their targets. Run it from the repository's root on an idle machine.
package main

import (
	"cmp"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
)

// A suite is benchmarks that one process runs, so that each meets the same
// machine as its baseline.
type suite struct {
	command []string
	pattern string
	time    string
	rows    []row
}

// A row compares two benchmarks. With no baseline it only shows a figure, which
// is nanoseconds unless the name is followed by another unit.
type row struct {
	title, benchmark, baseline string
	// target is the most that the cost may be, as a share of the baseline's.
	target float64
}

var suites = []suite{
	{[]string{"test", "./detsim"}, "RoundTrip|Sleepers|Hosts|Tasks", "300ms", []row{
		{"Task round trip, to two iter.Pull round trips", "RoundTrip/detsim", "RoundTrip/iter.Pull", 1.3},
		{"Task round trip, to channels under synctest", "RoundTrip/detsim", "RoundTrip/synctest", 1.0 / 2},
		{"Wake of one of 1,000 sleepers, to synctest", "Sleepers/detsim", "Sleepers/synctest", 1.0 / 3},
		{"Event among 5 hosts", "Hosts/5", "", 0},
		{"Event among 50 hosts", "Hosts/50", "", 0},
		{"Event among 500 hosts", "Hosts/500", "", 0},
		{"Event among 10 tasks", "Tasks/10", "", 0},
		{"Event among 100,000 tasks", "Tasks/100000", "", 0},
	}},
	{[]string{"test", "./internal/sim/simnet"}, "Echo/(stream|synctest)", "300ms", []row{
		{"64-byte stream echo, to net.Pipe under synctest", "Echo/stream", "Echo/synctest", 1.0 / 3},
	}},
	{[]string{"tool", "detsim", "test", "./internal/sim/native"}, "ChannelRoundTrip", "300ms", []row{
		{"Native channel round trip, to synctest", "ChannelRoundTrip/native", "ChannelRoundTrip/synctest", 1.0 / 2},
		{"The same with an invariant", "ChannelRoundTrip/native-with-invariant", "ChannelRoundTrip/synctest", 0},
	}},
	{[]string{"tool", "detsim", "test", "./detsim/simtest"}, "TCPEcho", "300ms", []row{
		{"64-byte echo between processes, to real loopback", "TCPEcho/simulated", "TCPEcho/real", 1.0 / 5},
	}},
	{[]string{"test", "-C", "examples", "./bench"}, "RaftMessage|DriverStep", "1000000x", []row{
		{"Simulated and checked Raft message, to etcd's bare loop", "RaftMessage/simulated", "RaftMessage/etcd", 1},
		{"The same for each command", "RaftMessage/simulated ns/command", "RaftMessage/etcd ns/command", 0},
		{"The same in a run ten times longer, to the shorter", "RaftMessage/simulated-10x-longer", "RaftMessage/simulated", 0},
		{"Checked driver step, to etcd's bare loop", "DriverStep/driver", "DriverStep/etcd", 1.0 / 2},
		{"The same with logs ten times longer, to the shorter", "DriverStep/driver-10x-longer", "DriverStep/driver", 0},
	}},
	{[]string{"test", "./workloads"}, "ManyHosts/partitions", "20x", []row{
		{"Partitions among 2,000 hosts, to 200", "ManyHosts/partitions/2000", "ManyHosts/partitions/200", 0},
	}},
	{[]string{"test", "./workloads"}, "Seed", "300x", []row{
		{"TestChaos", "Seed/chaos seeds/s", "", 0},
		{"TestChaos", "Seed/chaos simulated-s/s", "", 0},
		{"TestKV", "Seed/kv seeds/s", "", 0},
		{"TestKV", "Seed/kv simulated-s/s", "", 0},
		{"TestChain", "Seed/chain seeds/s", "", 0},
		{"TestChain", "Seed/chain simulated-s/s", "", 0},
	}},
}

func main() {
	log.SetFlags(0)
	rounds := flag.Int("rounds", 5, "how many times to run each benchmark; medians are shown")
	if flag.Parse(); *rounds < 1 {
		log.Fatal("-rounds must be at least 1")
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\tcost\tbaseline\tratio\ttarget")
	for _, s := range suites {
		costs := map[string][]float64{}
		for range *rounds {
			if err := s.measure(costs); err != nil {
				log.Fatal(err)
			}
		}
		for _, r := range s.rows {
			fmt.Fprintln(table, r.format(costs))
		}
	}
	if err := table.Flush(); err != nil {
		log.Fatal(err)
	}
}

// measure adds one run's figures to costs.
func (s suite) measure(costs map[string][]float64) error {
	cmd := exec.Command("go", slices.Concat(s.command, []string{"-run=^$", "-cpu=1", "-bench=" + s.pattern, "-benchtime=" + s.time})...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		return fmt.Errorf("%v: %w\n%s", cmd, err, out)
	}
	for line := range strings.Lines(string(out)) {
		rest, isResult := strings.CutPrefix(line, "Benchmark")
		fields := strings.Fields(rest)
		for i := 2; isResult && i+1 < len(fields); i += 2 {
			figure, err := strconv.ParseFloat(fields[i], 64)
			if err != nil {
				return err
			}
			name := strings.TrimSuffix(fields[0]+" "+fields[i+1], " ns/op")
			costs[name] = append(costs[name], figure)
		}
	}
	for _, r := range s.rows {
		if costs[r.benchmark] == nil || r.baseline != "" && costs[r.baseline] == nil {
			return fmt.Errorf("%v did not measure %q:\n%s", cmd, r.title, out)
		}
	}
	return nil
}

// format takes the median of each run's own ratio.
func (r row) format(costs map[string][]float64) string {
	_, unit, _ := strings.Cut(r.benchmark, " ")
	text := fmt.Sprintf("%s\t%.0f %s", r.title, median(costs[r.benchmark]), cmp.Or(unit, "ns"))
	if r.baseline == "" {
		return text + "\t\t\t"
	}
	var ratios []float64
	for i, cost := range costs[r.benchmark] {
		ratios = append(ratios, cost/costs[r.baseline][i])
	}
	ratio := median(ratios)
	text += fmt.Sprintf("\t%.0f ns\t%.2f\t", median(costs[r.baseline]), ratio)
	switch {
	case r.target == 0:
		return text
	case ratio > r.target:
		return text + fmt.Sprintf("%.2f, missed", r.target)
	}
	return text + fmt.Sprintf("%.2f", r.target)
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
