package simtest_test

import (
	"errors"
	"log"
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/dst/dst/buggify"
	"github.com/dst/dst/detsim"
	"github.com/dst/dst/detsim/simtest"
)

func watchExits(h *simtest.Host) *[]simtest.Exit {
	exits := new([]simtest.Exit)
	h.OnExit(func(e simtest.Exit) { *exits = append(*exits, e) })
	return exits
}

func TestOnExitSeesEveryEnd(t *testing.T) {
	failure := errors.New("first boot")
	simtest.Run(t, func(t *simtest.T) {
		boots := 0
		h := t.Host("a", func(env detsim.Env) error {
			boots++
			if boots == 1 {
				return failure
			}
			return idle(env)
		})
		exits := watchExits(h)
		for _, end := range []func(){h.Kill, h.PowerOff, func() { h.Stop(time.Second) }} {
			h.Start()
			t.Env().Clock.Sleep(time.Second)
			end()
			h.Wait()
		}
		require.Equal(t, []simtest.Exit{
			{Status: 1, Err: failure}, {Status: -1, Signal: syscall.SIGKILL}, {Status: -1, PowerLoss: true}, {},
		}, *exits)
	}, calm...)
}

func TestOnExitMayWaitAndStartTheHost(t *testing.T) {
	simtest.Run(t, func(t *simtest.T) {
		boots := 0
		h := t.Host("job", func(detsim.Env) error { boots++; return nil })
		h.OnExit(func(simtest.Exit) {
			h.Stop(time.Second)
			t.Env().Clock.Sleep(time.Minute)
			h.Start()
		})
		t.Env().Clock.Sleep(150 * time.Second)
		require.Equal(t, 3, boots)
	}, calm...)
}

// stopOnDiskError writes until its disk fails, and then calls stop.
func stopOnDiskError(stop func(error) error) func(detsim.Env) error {
	return func(env detsim.Env) error {
		for size := 1; ; size++ {
			if err := env.Disk.WriteFile("log", make([]byte, size<<12), 0o666); err != nil {
				return stop(err)
			}
			env.Clock.Sleep(time.Second)
		}
	}
}

func fillDisk(t *simtest.T, h *simtest.Host) {
	t.Inject(simtest.Fault{Kind: simtest.DiskFull, Hosts: []*simtest.Host{h}, For: 5 * time.Second})
	t.Env().Clock.Sleep(20 * time.Second)
}

func TestStoppingAfterAnIOErrorCanBeACrash(t *testing.T) {
	panics := stopOnDiskError(func(err error) error { panic(err) })
	for name, main := range map[string]func(detsim.Env) error{
		"panic": panics, "success": stopOnDiskError(func(error) error { return nil }),
	} {
		t.Run(name, func(t *testing.T) {
			simtest.Run(t, func(t *simtest.T) {
				h := t.Host("db", main)
				h.RestartAfterIOErrors()
				exits := watchExits(h)
				fillDisk(t, h)
				require.True(t, h.Up())
				require.NotEmpty(t, *exits)
				if e := (*exits)[0]; name == "panic" {
					require.Equal(t, 2, e.Status)
					require.ErrorIs(t, e.Panic.(error), syscall.ENOSPC)
				}
			}, calm...)
		})
	}
	t.Run("undeclared", func(t *testing.T) {
		mustFail(t, "Panic", func(t *simtest.T) { fillDisk(t, t.Host("db", panics)) }, calm...)
	})
	t.Run("a runtime error", func(t *testing.T) {
		mustFail(t, "Panic", func(t *simtest.T) {
			h := t.Host("db", stopOnDiskError(func(err error) error { return []error{}[len(err.Error())] }))
			h.RestartAfterIOErrors()
			fillDisk(t, h)
		}, calm...)
	})
	t.Run("in a later boot that met no error", func(t *testing.T) {
		failure := mustFail(t, "Panic", func(t *simtest.T) {
			h := t.Host("db", panics)
			h.RestartAfterIOErrors()
			fillDisk(t, h)
			h.UpgradeHost(explode)
			h.Kill()
			h.Start()
			h.Wait()
		}, calm...)
		require.Equal(t, "boom", failure.Message)
	})
}

func TestHostThatNeverRanFailsTheRun(t *testing.T) {
	neverRuns := func(t *testing.T, lastWords string, start func(*simtest.T)) {
		failure := mustFail(t, "Never ran", func(t *simtest.T) {
			start(t)
			t.Env().Clock.Sleep(time.Minute)
		}, calm...)
		require.Contains(t, failure.Message, "doomed")
		require.Contains(t, failure.Message, lastWords)
	}
	t.Run("error", func(t *testing.T) {
		neverRuns(t, "no such flag", func(t *simtest.T) {
			t.Host("doomed", func(detsim.Env) error { return errors.New("no such flag") })
		})
	})
	t.Run("log.Fatal", func(t *testing.T) {
		simtest.RequireNative(t)
		neverRuns(t, "bad configuration", func(t *simtest.T) {
			t.Host("doomed", func(detsim.Env) error {
				time.Sleep(5 * time.Second)
				log.Fatal("bad configuration")
				return nil
			})
		})
	})
	t.Run("process", func(t *testing.T) {
		requireProcesses(t)
		neverRuns(t, "no newline", func(t *simtest.T) {
			t.Process("doomed", func() {
				os.Stderr.WriteString("no newline")
				os.Exit(3)
			})
		})
	})
}

var refusesToStart = buggify.NewSite("exit-test/refuses-to-start")

func TestAHostsOwnSiteIsAFaultToBlame(t *testing.T) {
	simtest.Run(t, func(t *simtest.T) {
		t.Host("unlucky", func(env detsim.Env) error {
			if refusesToStart.Fire(env.Context()) {
				return errors.New("injected")
			}
			return idle(env)
		})
		t.Env().Clock.Sleep(time.Minute)
	}, simtest.Buggify(1, 1), simtest.Seeds(10))
}

func TestHostsThatMayDieAtEveryBoot(t *testing.T) {
	notYet := errors.New("not yet")
	for name, test := range map[string]func(*simtest.T){
		"until a peer is up": func(t *simtest.T) {
			t.Host("client", func(env detsim.Env) error {
				if _, err := env.Net.DialContext(env.Context(), "tcp", "server:80"); err != nil {
					return err
				}
				return idle(env)
			})
			t.Env().Clock.Sleep(30 * time.Second)
			t.Host("server", func(env detsim.Env) error {
				if _, err := env.Net.Listen("tcp", ":80"); err != nil {
					return err
				}
				return idle(env)
			})
		},
		"while a peer is held down": func(t *simtest.T) {
			t.Host("server", idle).Kill()
			t.Host("client", func(detsim.Env) error { return notYet })
		},
		"after doing its work": func(t *simtest.T) {
			t.Host("job", func(env detsim.Env) error { env.Clock.Sleep(time.Second); return notYet })
		},
		"while the test watches": func(t *simtest.T) {
			watchExits(t.Host("doomed", func(detsim.Env) error { return notYet }))
		},
	} {
		t.Run(name, func(t *testing.T) {
			simtest.Run(t, func(t *simtest.T) {
				test(t)
				t.Env().Clock.Sleep(10 * time.Second)
			}, calm...)
		})
	}
}
