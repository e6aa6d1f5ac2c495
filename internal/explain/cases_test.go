package explain_test

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dst/dst/detsim"
	"github.com/dst/dst/detsim/simtest"
	"github.com/dst/dst/internal/explain"
	"github.com/dst/dst/workloads"
)

// Each test here plants a bug, and reads the text of its failure as a stranger would.

func textOfFailure(t *testing.T, test func(*simtest.T)) string {
	failure := simtest.Search(t, test, simtest.Seeds(1), simtest.Buggify(0, 0), simtest.Set("disk.power-loss", "lose")).Failure
	require.NotNil(t, failure)
	t.Log(failure.Report)
	return failure.Report
}

// serve answers each line of each connection with what handle returns.
func serve(env detsim.Env, handle func(request string) string) error {
	listener, err := env.Net.Listen("tcp", ":80")
	if err != nil {
		return err
	}
	for {
		conn, err := listener.Accept()
		if err != nil {
			return err
		}
		env.Go("serve", func() {
			for lines := bufio.NewScanner(conn); lines.Scan(); {
				_, _ = fmt.Fprintf(conn, "%s\r\n", handle(lines.Text()))
			}
		})
	}
}

func ask(env detsim.Env, host, request string) string {
	env.Clock.Sleep(10 * time.Millisecond)
	conn, err := env.Net.DialContext(env.Context(), "tcp", host+":80")
	if err != nil {
		return ""
	}
	defer func() { _ = conn.Close() }()
	_ = conn.SetDeadline(env.Clock.Now().Add(time.Second))
	_, _ = fmt.Fprintf(conn, "%s\r\n", request)
	answer, _ := bufio.NewReader(conn).ReadString('\n')
	return strings.TrimSpace(answer)
}

func TestAChangeHalfMade(t *testing.T) {
	text := textOfFailure(t, func(t *simtest.T) {
		store := t.Host("store", func(env detsim.Env) error {
			meta, _ := env.Disk.ReadFile("data/meta")
			if sum, _ := env.Disk.ReadFile("data/sum"); string(meta) != string(sum) {
				env.Log.Error("the checksum is wrong")
				return errors.New("exit status 1")
			}
			_ = env.Disk.MkdirAll("data", 0o777)
			return serve(env, func(request string) string {
				for _, name := range []string{"data/meta", "data/sum"} {
					_ = env.Disk.WriteFile(name+".tmp", []byte(request), 0o666)
					if request == "UPDATE orders" && name == "data/sum" {
						env.Clock.Sleep(time.Hour)
					}
					_ = env.Disk.Rename(name+".tmp", name)
				}
				return "+OK"
			})
		})
		ask(t.Env(), "store", "CREATE orders")
		t.Env().Clock.Sleep(2 * time.Second)
		ask(t.Env(), "store", "UPDATE orders")
		store.Kill()
		store.Start()
		t.Eventually("Recovery", 20*time.Second, func() error {
			if ask(t.Env(), "store", "PING") == "" {
				return errors.New("the store does not answer")
			}
			return nil
		})
	})
	assert.Regexp(t, `test sends to store: UPDATE orders \(never answered\)\n.*in data: .* meta.tmp; renames meta.tmp to meta; creates, then writes sum.tmp\n.*kill store`, text)
	assert.Regexp(t, `store exits: exit status 1, after it logs: ERROR the checksum is wrong \(\d+ times`, text)
	assert.NotRegexp(t, "last actions|nothing to disk", text)
}

// forgetful acknowledges each write before it has synced it, and even if the disk has refused it.
func forgetful(env detsim.Env) error {
	log, err := env.Disk.OpenFile("log", os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	return serve(env, func(request string) string {
		if request == "FLUSH all" {
			_ = errors.Join(log.Sync(), env.Disk.SyncDir("."))
		} else {
			_, _ = log.Write([]byte(request))
		}
		return "+OK"
	})
}

func TestTheAcknowledgedWriteThatWasLost(t *testing.T) {
	text := textOfFailure(t, func(t *simtest.T) {
		store := t.Host("store", forgetful)
		for n := range 40 {
			ask(t.Env(), "store", fmt.Sprint("PUT ", n))
			if n == 30 {
				ask(t.Env(), "store", "FLUSH all")
			}
		}
		store.PowerOff()
		t.Env().Clock.Sleep(time.Second)
		t.Violate("Durability", errors.New("a write is gone"))
	})
	assert.Regexp(t, `PUT 31 \(answered at .*: \+OK\); store syncs nothing to disk between this and its crash at .*, and answers 8 more`, text)
}

func TestAWriteThatAFullDiskRefuses(t *testing.T) {
	text := textOfFailure(t, func(t *simtest.T) {
		store := t.Host("store", forgetful)
		ask(t.Env(), "store", "PUT a")
		t.Inject(simtest.Fault{Kind: simtest.DiskFull, Hosts: []*simtest.Host{store}, For: time.Second})
		ask(t.Env(), "store", "PUT b")
		t.Violate("Durability", errors.New("a write is gone"))
	})
	assert.Regexp(t, `PUT b \(answered at .*: \+OK\)\n.*disk-full on store: append log fails with ENOSPC\n`, text)
}

func TestARequestThatHangs(t *testing.T) {
	text := textOfFailure(t, func(t *simtest.T) {
		t.Host("db", func(env detsim.Env) error {
			row := detsim.NewMutex(env)
			return serve(env, func(request string) string {
				if request == "LOCK row" {
					row.Lock()
				} else {
					row.Unlock()
				}
				return "+OK"
			})
		})
		t.Host("worker", func(env detsim.Env) error {
			for n := range 32 {
				ask(env, "db", "LOCK row")
				if n == 30 {
					env.Log.Info("the payment failed")
				} else if n < 30 {
					ask(env, "db", "COMMIT all")
				}
			}
			return nil
		})
		t.Eventually("Drained", 10*time.Second, func() error { return errors.New("a job is not done") })
	})
	assert.Regexp(t, `COMMIT all .*\n.*LOCK row \(answered.*\n.*worker logs: the payment failed\n.*LOCK row \(never answered\)\n`, text)
}

func TestAStuckWorker(t *testing.T) {
	text := textOfFailure(t, func(t *simtest.T) {
		jobs := []string{"JOB 1", "JOB bad", "JOB 3"}
		t.Host("queue", func(env detsim.Env) error {
			return serve(env, func(request string) string {
				if request != "POP jobs" || len(jobs) == 0 {
					return "+OK"
				}
				job := jobs[0]
				jobs = jobs[1:]
				return job
			})
		})
		t.Host("worker", func(env detsim.Env) error {
			env.Go("metrics", func() {
				for {
					ask(env, "queue", "STATS queue")
				}
			})
			busy := detsim.NewMutex(env)
			for {
				job := ask(env, "queue", "POP jobs")
				busy.Lock()
				if job == "JOB bad" {
					env.Log.Error("cannot parse the job")
					continue
				}
				busy.Unlock()
			}
		})
		t.Eventually("Drained", 10*time.Second, func() error { return errors.New("a job is not done") })
	})
	_, standing, _ := strings.Cut(text, "\n  worker\n")
	assert.Regexp(t, `^    goroutine \d+ \(main\) at cases_test.go:\d+: waiting for .*(?i:mutex|lock).*, since 0\.\d+s\n +before that: .* sends to queue: POP jobs \(answered at .*: JOB 3\)\n`, standing)
	assert.Regexp(t, `its routine, \d+ times since .*: sends to queue: STATS queue\n`, standing)
	assert.Regexp(t, `error: .* logs: ERROR cannot parse the job\n`, standing)
}

// A reader takes a cursor past a row that is numbered first and committed last.
func TestWhatCameBetweenTheStepsOfARequest(t *testing.T) {
	text := textOfFailure(t, func(t *simtest.T) {
		t.Host("db", func(env detsim.Env) error { return serve(env, func(string) string { return "+OK" }) })
		t.Host("api", func(env detsim.Env) error {
			return serve(env, func(request string) string {
				ask(env, "db", "INSERT row")
				if request == "ORDER ann20" {
					env.Clock.Sleep(500 * time.Millisecond)
				}
				return ask(env, "db", "COMMIT all")
			})
		})
		env := t.Env()
		env.Clock.Sleep(time.Second)
		for n := range 40 {
			if n == 20 {
				env.Clock.AfterFunc(200*time.Millisecond, func() { ask(env, "db", "SELECT rows") })
			}
			ask(env, "api", fmt.Sprint("ORDER ann", n))
		}
		t.Violate("Shipped", errors.New("order ann20 is not shipped"))
	})
	assert.Regexp(t, `ORDER ann20 .*\n.*api, on connection 1, sends to db: INSERT row .*\n.*SELECT rows .*\n.*api, on connection 2, sends to db: COMMIT all `, text)
}

func TestAShorterBoundShowsWhatEventuallySaw(t *testing.T) {
	text := textOfFailure(t, func(t *simtest.T) {
		workloads.Run(t, workloads.Workload{Name: "customer", Check: func(t *simtest.T) error {
			t.Eventually("Balance", time.Hour, func() error { return errors.New("20 points, want 10") })
			return nil
		}})
	})
	assert.Regexp(t, `customer had not finished\n *Phases.Recovery sets that bound\n *still waiting for Balance: 20 points, want 10\n`, text)
}

func TestTheCallsThatAFailureIsAbout(t *testing.T) {
	text := textOfFailure(t, func(t *simtest.T) {
		t.Host("store", func(env detsim.Env) error {
			for n := range 30 {
				t.Step(0, func() string { return fmt.Sprintf(`Put k%d = "v%d"`, n%7, n) })
			}
			t.Step(0, func() string { return "Compact" })
			t.Violate("Lost", errors.New(`k3 holds "v17", and should hold "v24"`))
			return nil
		})
		t.Env().Clock.Sleep(time.Second)
	})
	assert.Regexp(t, `led to it:\n.*does: Put k3 = "v17"\n.*does: Put k3 = "v24"\n.*does: Compact\n.*Lost fails`, text)
}

// A failure is saved outside its package, so the command cannot tell that from the file.
func TestTheCommandToShrinkNamesThePackage(t *testing.T) {
	assert.Regexp(t, `^go tool detsim shrink .*'a b.detsim' \./internal/explain$`, explain.ShrinkCommand("a b.detsim"))
}
