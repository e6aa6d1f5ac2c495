//go:build linux && amd64

package simtest_test

import (
	"bufio"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/dst/dst/detsim/simtest"
)

var fewSeeds = []simtest.Option{simtest.Seeds(2), simtest.Buggify(0, 0)}

func shell(t *simtest.T, script string, options ...simtest.ProcessOption) *simtest.Host {
	return t.Process("app", simtest.Executable("sh"), append(options, simtest.Args("-c", script))...)
}

func outputOf(h *simtest.Host) string {
	exit := h.Wait()
	return fmt.Sprintln(strings.Join(append(h.Output(), exit.String()), "\n"))
}

// Each script begins with the program that it needs besides a shell and its usual tools.
var scripts = map[string]string{
	"pipes":    `tr: echo b a | tr ' ' '\n' | sort | wc -l; yes | head -n 2; (exit 3); echo $?; exit 4`,
	"files":    `ln: mkdir -p d/e; echo x >d/f; ln d/f d/g; ln -s f d/h; mv d/g d/e; cat d/h d/e/g; ls d; rmdir d; stat -c '%h %s %a' d/f`,
	"fifo":     `mkfifo: mkfifo p; echo through >p & cat p; wait`,
	"signals":  `sleep: trap 'echo caught' USR1; kill -USR1 $$; sleep 9 & kill -9 $!; wait $! 2>/dev/null; echo $?`,
	"ignoring": `sh: trap '' TERM; sh -c 'kill $$; echo survived'`,
	"timeout":  `timeout: timeout 0.1 sleep 9; echo $?`,
	"scripts":  `chmod: printf '#!/bin/sh -e\necho "$0" "$1"\n' >s; ./s 2>/dev/null; echo $?; chmod +x s; ./s a; exec ./s b`,
	"copies":   `cp: cp /bin/echo e; ./e copied`,
	"locks":    `flock: flock l sh -c 'flock -n l true; echo $?'; flock -n l true; echo $?`,
	"perl":     `perl: perl -e '$SIG{ALRM} = sub { print "rang\n" }; alarm 1; select(undef, undef, undef, 9); print "$!\n"; fork or exit 5; wait; print $? >> 8, "\n"'`,
	"python": `python3: python3 -S -c '
import mmap, os, signal, threading
shared, lock = mmap.mmap(-1, 8), threading.Lock()
def add():
    with lock: shared[0] += 1
threads = [threading.Thread(target=add) for _ in range(3)]
[t.start() for t in threads]; [t.join() for t in threads]
if os.fork() == 0:
    shared[0] += 10; os.kill(os.getpid(), signal.SIGSTOP); os._exit(2)
child, status = os.waitpid(-1, os.WUNTRACED)
os.kill(child, signal.SIGCONT)
print(shared[0], status, os.waitpid(child, 0)[1])
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1]); os.kill(os.getpid(), signal.SIGUSR1)
print(signal.sigpending(), signal.sigwait([signal.SIGUSR1]))
'`,
}

func TestExecutablesDoWhatTheyDoOnLinux(t *testing.T) {
	requireProcesses(t)
	const path = "PATH=/usr/bin:/bin"
	for name, text := range scripts {
		t.Run(name, func(t *testing.T) {
			needed, script, _ := strings.Cut(text, ": ")
			if _, err := os.Stat("/usr/bin/" + needed); err != nil {
				t.Skip(err)
			}
			real := exec.CommandContext(t.Context(), "sh", "-c", "umask 022; "+script)
			real.Dir, real.Env = t.TempDir(), []string{path}
			want, _ := real.CombinedOutput()
			simtest.Run(t, func(t *simtest.T) {
				require.Equal(t, fmt.Sprintln(string(want)+real.ProcessState.String()), outputOf(shell(t, script, simtest.Dir("/work"), simtest.Environ(path))))
			}, fewSeeds...)
		})
	}
}

func TestAnExecutableFollowsTheSeedAndTheSimulatedClock(t *testing.T) {
	requireProcesses(t)
	outputs := map[string]uint64{}
	simtest.Run(t, func(t *simtest.T) {
		out := outputOf(shell(t, `sleep 1800; date +%H:%M; od -An -N8 -tx8 /dev/urandom; mktemp; cat /proc/self/maps | cksum`))
		require.True(t, strings.HasPrefix(out, "00:30\n"), out)
		if seed, seen := outputs[out]; seen {
			require.Equal(t, seed, t.Seed())
		}
		outputs[out] = t.Seed()
	}, fewSeeds...)
	require.Len(t, outputs, 2, "each seed gives its own output, and the same whenever it runs")
}

func TestAnExecutableSeesOnlyInstalledSoftware(t *testing.T) {
	requireProcesses(t)
	secret := filepath.Join(t.TempDir(), "secret")
	require.NoError(t, os.WriteFile(secret, []byte("kept"), 0o644))
	script := fmt.Sprintf(`exec 2>/dev/null; cat %s; echo $?; kill -0 %d; echo $?; echo x >>/bin/sh; echo $?; echo x >/usr/bin/detsim-new; cat /usr/bin/detsim-new`, secret, os.Getpid())
	simtest.Run(t, func(t *simtest.T) {
		require.Equal(t, "1\n1\n2\nx\nexit status 0\n", outputOf(shell(t, script)))
	}, fewSeeds...)
	require.NoFileExists(t, "/usr/bin/detsim-new")
	require.Empty(t, tracees(), "a real process has outlived its run")
}

func TestPowerLossTakesWhatAnExecutableHasNotSynced(t *testing.T) {
	requireProcesses(t)
	write := func(sync string) func(*simtest.T) {
		return func(t *simtest.T) {
			h := shell(t, "echo data >/f; "+sync)
			h.Wait()
			h.PowerOff()
			data, _ := fs.ReadFile(h.FS(), "f")
			require.Equal(t, "data\n", string(data))
		}
	}
	simtest.Run(t, write("sync /f /"), calm...)
	mustFail(t, "Assertion", write(""), calm...)
}

func TestAPausedExecutableStandsStill(t *testing.T) {
	simtest.Run(t, func(t *simtest.T) {
		h := shell(t, "sleep 10; echo woke")
		time.Sleep(time.Second)
		h.Pause()
		time.Sleep(time.Minute)
		require.Empty(t, h.Output())
		h.Resume()
		require.Equal(t, "woke\nexit status 0\n", outputOf(h))
	}, fewSeeds...)
}

func TestAGoProcessRunsCommands(t *testing.T) {
	simtest.Run(t, func(t *simtest.T) {
		h := t.Process("app", func() {
			cmd := exec.Command("tr", "a-z", "A-Z")
			cmd.Stdin = strings.NewReader("quiet")
			must(0, os.WriteFile("/f", must(cmd.Output()), 0o644))
			simtest.Executable("cat")()
		}, simtest.Args("/f"))
		require.Equal(t, "QUIET\nexit status 0\n", outputOf(h))
	}, fewSeeds...)
}

func TestAMissingExecutableIsNamed(t *testing.T) {
	requireProcesses(t)
	failure := mustFail(t, "Assertion", func(t *simtest.T) { t.Process("app", simtest.Executable("no-such")) }, fewSeeds...)
	require.Contains(t, failure.Message, `"no-such": executable file not found`)
}

func TestPreparedFilesAreMadeOnce(t *testing.T) {
	requireProcesses(t)
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	made := 0
	files := simtest.Prepared("/data", t.TempDir(), func(t *simtest.T) *simtest.Host {
		made++
		h := shell(t, "mkdir -m 700 /data; echo made >/data/f")
		h.Wait()
		return h
	})
	simtest.Run(t, func(t *simtest.T) {
		require.Equal(t, "made\n700 app\nexit status 0\n", outputOf(shell(t, "cat /data/f; stat -c '%a %U' /data", files, simtest.User("app"))))
	}, fewSeeds...)
	require.Equal(t, 1, made)

	broken := simtest.Prepared("/data", t.TempDir(), func(t *simtest.T) *simtest.Host { t.Fatal("no luck"); return nil })
	failure := mustFail(t, "Assertion", func(t *simtest.T) { shell(t, "true", broken) }, fewSeeds...)
	require.Contains(t, failure.Message, "preparing /data: no luck")
}

// TestTracedHelper is what the tests below run as an executable.
func TestTracedHelper(t *testing.T) {
	switch os.Getenv("TRACED") {
	case "wait in a loop":
		var done atomic.Bool
		time.AfterFunc(time.Millisecond, func() { done.Store(true) })
		for !done.Load() {
			runtime.KeepAlive(t)
		}
	case "reach out":
		_, err := net.Dial("tcp", os.Getenv("ADDRESS"))
		require.ErrorIs(t, err, syscall.ECONNREFUSED)
		_ = syscall.Mount("none", "/no/such", "tmpfs", 0, "")
	case "hold a tracee":
		simtest.Run(t, func(t *simtest.T) {
			shell(t, "sleep 1000")
			time.Sleep(time.Second)
			t.Outside(func() {
				fmt.Println(tracees())
				time.Sleep(time.Minute)
			})
		}, fewSeeds...)
	}
}

func tracees() (pids []string) {
	for _, list := range must(filepath.Glob("/proc/self/task/*/children")) {
		for pid := range strings.FieldsSeq(string(must(os.ReadFile(list)))) {
			if !strings.Contains(string(must(os.ReadFile("/proc/"+pid+"/status"))), "TracerPid:\t0\n") {
				pids = append(pids, pid)
			}
		}
	}
	return pids
}

func tracedHelper(environ ...string) func(*simtest.T) {
	self := must(os.Executable())
	return func(t *simtest.T) {
		h := t.Process("app", simtest.Executable(self), simtest.Args("-test.run=^TestTracedHelper$"), simtest.Environ(environ...))
		require.Zero(t, h.Wait(), h.Output())
	}
}

func TestAThreadThatSpinsLetsOthersRun(t *testing.T) {
	simtest.Run(t, tracedHelper("TRACED=wait in a loop"), fewSeeds...)
}

func TestAnExecutableCannotGetOut(t *testing.T) {
	requireProcesses(t)
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	failure := mustFail(t, "Not simulated", tracedHelper("TRACED=reach out", "ADDRESS="+listener.Addr().String()), fewSeeds...)
	require.Contains(t, failure.Message, "system call mount")
}

func TestAnExecutableDiesWithTheTestBinary(t *testing.T) {
	requireProcesses(t)
	cmd := exec.CommandContext(t.Context(), must(os.Executable()), "-test.run=^TestTracedHelper$")
	cmd.Env = append(os.Environ(), "TRACED=hold a tracee")
	output := must(cmd.StdoutPipe())
	require.NoError(t, cmd.Start())
	pids := strings.Fields(strings.Trim(must(bufio.NewReader(output).ReadString('\n')), "[]\n"))
	require.NotEmpty(t, pids)
	require.NoError(t, cmd.Process.Kill())
	require.Error(t, cmd.Wait())
	for _, pid := range pids {
		require.Eventually(t, func() bool {
			status, err := os.ReadFile("/proc/" + pid + "/status")
			return err != nil || strings.Contains(string(status), "zombie")
		}, time.Minute, 10*time.Millisecond)
	}
}

func TestASavedFailureNamesItsExecutables(t *testing.T) {
	requireProcesses(t)
	if os.Getenv("SAVE_EXECUTABLE") != "" {
		simtest.Run(t, func(t *simtest.T) { require.Zero(t, t.Process("app", simtest.Executable("false")).Wait()) }, fewSeeds...)
		return
	}
	file := filepath.Join(t.TempDir(), "false.detsim")
	run := func(flag string) string {
		cmd := exec.CommandContext(t.Context(), must(os.Executable()), "-test.run=^"+t.Name()+"$", "-detsim.shrink=0", flag+"="+file)
		cmd.Env = append(os.Environ(), "SAVE_EXECUTABLE=1", "TMPDIR="+t.TempDir())
		output, err := cmd.CombinedOutput()
		require.Error(t, err)
		return string(output)
	}
	run("-detsim.save")
	require.NotContains(t, run("-detsim.replay"), "another build")
	saved := regexp.MustCompile(`(?m)^(executable \S+) \w{16}$`).ReplaceAll(must(os.ReadFile(file)), []byte("$1 0"))
	require.NoError(t, os.WriteFile(file, saved, 0o644))
	require.Contains(t, run("-detsim.replay"), "was saved with another build of ")
}

func TestProcNamesAChildsParent(t *testing.T) {
	simtest.Run(t, func(t *simtest.T) {
		h := shell(t, `echo $$; cut -d' ' -f4 /proc/self/stat; sed -n 's/^PPid:.//p' /proc/self/status; true`)
		require.Zero(t, h.Wait(), h.Output())
		pid := h.Output()[0]
		require.Equal(t, []string{pid, pid, pid}, h.Output())
	}, fewSeeds...)
}
