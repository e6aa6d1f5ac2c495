//go:build linux

package cluster_test

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/dst/dst/detsim"
	"github.com/dst/dst/detsim/simtest"
	"github.com/dst/dst/workloads/cluster"
)

var role = detsim.NewState("role")

// library is an embedded system whose nodes share one map, and so are always right. The
// first node changes its role each second.
type library struct {
	values map[string]string
	// lapse is how long a node that changes its role forgets all values.
	lapse    time.Duration
	changing string
}

func (l *library) spec() cluster.Spec[cluster.Node] {
	l.values = map[string]string{}
	return cluster.Spec[cluster.Node]{
		Sizes: []int{3}, Embedded: true, Timeout: timeout, Hostile: 3 * time.Second, Recovery: 5 * time.Second,
		Start: func(t *simtest.T, n cluster.Node) *simtest.Host { return t.Host(n.Name, l.main) },
		Dial:  func(_ context.Context, n cluster.Node) (cluster.Node, error) { return n, nil },
		Probe: func(context.Context, cluster.Node) error { return nil },
	}
}

func (l *library) main(env detsim.Env) error {
	for n := 0; env.Name == "n1" && env.Context().Err() == nil; n++ {
		time.Sleep(time.Second)
		l.changing = env.Name
		role.Set(env.Context(), fmt.Sprint("role-", n%2))
		time.Sleep(l.lapse)
		l.changing = ""
	}
	<-env.Context().Done()
	return nil
}

func (l *library) run(t *simtest.T) {
	c := cluster.Start(t, l.spec())
	c.Run(c.KeyValue(cluster.KeyValue[cluster.Node]{
		Get: func(_ context.Context, n cluster.Node, key string) (string, error) {
			if l.lapse > 0 && l.changing == n.Name {
				return "", nil
			}
			return l.values[key], nil
		},
		Put: func(_ context.Context, _ cluster.Node, key, value string) error {
			l.values[key] = value
			return nil
		},
	}))
}

func TestAnEmbeddedSystemIsAskedAtItsTurningPoints(t *testing.T) {
	search := func(lapse time.Duration, greeter string) *simtest.Failure {
		run := func(t *simtest.T) { (&library{lapse: lapse}).run(t) }
		return simtest.Search(t, run, append(oneQuietSeed, simtest.Set("greeter", greeter))...).Failure
	}
	require.Nil(t, search(0, "true"))
	require.Nil(t, search(time.Microsecond, "false"))
	require.Equal(t, "Linearizability", search(time.Microsecond, "true").Property)
}

func TestAnEmbeddedRequestEndsInTime(t *testing.T) {
	simtest.Run(t, func(t *simtest.T) {
		c := cluster.Start(t, new(library).spec())
		began, asked := t.Now(), false
		err := c.Ask(c.Nodes[0], func(context.Context, cluster.Node) error { select {} })
		require.ErrorIs(t, err, context.DeadlineExceeded)
		require.InDelta(t, timeout, t.Now()-began, float64(time.Millisecond))

		c.Hosts[1].Pause()
		err = c.Ask(c.Nodes[1], func(context.Context, cluster.Node) error { asked = true; return nil })
		require.ErrorIs(t, err, context.DeadlineExceeded)
		c.Hosts[1].Resume()
		time.Sleep(time.Second)
		require.False(t, asked, "a request began after its client had given up")

		c.Hosts[2].Kill()
		require.ErrorIs(t, c.Ask(c.Nodes[2], nil), simtest.ErrHostDown)
	}, simtest.Seeds(1), simtest.Buggify(0, 0))
}

func TestAStallTellsOfEachNodeUnlessItIsAllowed(t *testing.T) {
	search := func(mayStall bool) *simtest.Failure {
		return simtest.Search(t, func(t *simtest.T) {
			s := new(library).spec()
			s.MayStall, s.Status = mayStall, func(n cluster.Node) string { return n.Name + " sulks" }
			s.Probe = func(context.Context, cluster.Node) error {
				if t.Now() > time.Second {
					return errors.New("no")
				}
				return nil
			}
			cluster.Start(t, s).Run()
		}, oneQuietSeed...).Failure
	}
	require.Nil(t, search(true))
	require.Contains(t, search(false).Message, "n1 sulks\nn2 sulks\nn3 sulks")
}

func TestAnOperatorFindsTheLeader(t *testing.T) {
	simtest.Run(t, func(t *simtest.T) {
		c := cluster.Start(t, new(library).spec())
		done := map[string]bool{}
		c.Run(c.Operator("chores", func(_ context.Context, turn cluster.Turn[cluster.Node]) error {
			require.Contains(t, c.Nodes, turn.AnyNode())
			done[turn.Value] = turn.Conn.Name == "n3"
			if !done[turn.Value] {
				return cluster.ErrNotLeader
			}
			return nil
		}))
		require.NotEmpty(t, done)
		for turn, reached := range done {
			require.True(t, reached, turn)
		}
	}, append(oneQuietSeed, simtest.Set("chores", "true"), simtest.Set("chores.pause", "150ms"))...)
}

func TestReplicasMustConverge(t *testing.T) {
	search := func(until time.Duration) *simtest.Failure {
		return simtest.Search(t, func(t *simtest.T) {
			c := cluster.Start(t, new(library).spec())
			c.Run(cluster.Converge(c, func(_ context.Context, n, _ cluster.Node) (bool, error) {
				return n.Index == 0 && t.Now() < until, nil
			}))
		}, oneQuietSeed...).Failure
	}
	require.Nil(t, search(5*time.Second))
	require.Equal(t, "Convergence", search(time.Hour).Property)
}

func TestAServerThatLogsAnAlarmIsRestartedOnce(t *testing.T) {
	simtest.Run(t, func(t *simtest.T) {
		boots := 0
		host := t.Process("a", func() {
			boots++
			fmt.Println("disk", boots)
			select {}
		})
		cluster.RestartIfLogged(host, regexp.MustCompile("disk 1"))
		time.Sleep(time.Minute)
		require.Equal(t, 2, boots)
	}, simtest.Seeds(1), simtest.Buggify(0, 0))
}
