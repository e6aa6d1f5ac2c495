//go:build linux && (amd64 || arm64)

package simtest_test

import (
	"context"
	"io"
	"net"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/dst/dst/detsim/simtest"
)

// onLinuxAndInProcess holds the real loopback and a process's to the same test.
func onLinuxAndInProcess(t *testing.T, test func(t testing.TB, dir string)) {
	t.Run("real", func(t *testing.T) { test(t, t.TempDir()) })
	t.Run("simulated", func(t *testing.T) { inProcess(t, func(t *simtest.T) { test(t, "/tmp") }) })
}

func readOnce(r io.Reader) string {
	buffer := make([]byte, 64)
	return string(buffer[:must(r.Read(buffer))])
}

func TestTCPConnsOptionsAndState(t *testing.T) {
	onLinuxAndInProcess(t, func(t testing.TB, _ string) {
		near, far, stop, err := connectedPair("tcp", "127.0.0.1:0")
		require.NoError(t, err)
		defer stop()
		conn := near.(*net.TCPConn)
		require.NoError(t, conn.SetKeepAliveConfig(net.KeepAliveConfig{Enable: true, Idle: 7 * time.Second, Interval: time.Second, Count: 3}))
		require.NoError(t, conn.SetNoDelay(false))
		require.NoError(t, conn.SetReadBuffer(10_000))
		require.False(t, must(conn.MultipathTCP()))
		require.NoError(t, far.(*net.TCPConn).CloseWrite())
		require.Empty(t, must(io.ReadAll(conn)))
		require.NoError(t, must(conn.SyscallConn()).Control(func(fd uintptr) {
			get := func(level, name int) int { return must(unix.GetsockoptInt(int(fd), level, name)) }
			require.Equal(t, []int{7, 3, 0, 20_000}, []int{
				get(unix.SOL_TCP, unix.TCP_KEEPIDLE), get(unix.SOL_TCP, unix.TCP_KEEPCNT),
				get(unix.SOL_TCP, unix.TCP_NODELAY), get(unix.SOL_SOCKET, unix.SO_RCVBUF),
			})
			info := must(unix.GetsockoptTCPInfo(int(fd), unix.SOL_TCP, unix.TCP_INFO))
			require.EqualValues(t, unix.BPF_TCP_CLOSE_WAIT, info.State)
			require.Positive(t, info.Rto)
		}))

		require.NoError(t, conn.SetLinger(0))
		require.NoError(t, conn.Close())
		_, err = far.Read(make([]byte, 1))
		require.ErrorIs(t, err, syscall.ECONNRESET)
	})
}

func TestListenersTimeOutCloseAndOutliveTheirOriginals(t *testing.T) {
	onLinuxAndInProcess(t, func(t testing.TB, _ string) {
		first := must(net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}))
		address := first.Addr().String()
		_, err := net.Listen("tcp", address)
		require.ErrorIs(t, err, syscall.EADDRINUSE)
		require.NoError(t, first.SetDeadline(time.Now().Add(time.Millisecond)))
		_, err = first.Accept()
		require.ErrorIs(t, err, os.ErrDeadlineExceeded)

		file := must(first.File())
		second := must(net.FileListener(file))
		require.NoError(t, first.Close())
		require.NoError(t, file.Close())
		client := must(net.Dial("tcp", address))
		defer client.Close()
		server := must(second.Accept())
		defer server.Close()
		must((&net.Buffers{[]byte("one "), []byte("write")}).WriteTo(client))
		require.Equal(t, "one write", readOnce(server))

		time.AfterFunc(time.Millisecond, func() { second.Close() })
		_, err = second.Accept()
		require.ErrorIs(t, err, net.ErrClosed)
	})
}

func TestUDPConnsTruncateAndReportTheAddressAsked(t *testing.T) {
	onLinuxAndInProcess(t, func(t testing.TB, _ string) {
		config := net.ListenConfig{Control: func(_, _ string, c syscall.RawConn) error {
			return c.Control(func(fd uintptr) { require.NoError(t, unix.SetsockoptInt(int(fd), unix.SOL_IP, unix.IP_PKTINFO, 1)) })
		}}
		server := must(config.ListenPacket(context.Background(), "udp4", "127.0.0.1:0")).(*net.UDPConn)
		client := must(net.Dial("udp", server.LocalAddr().String()))
		defer client.Close()
		must(client.Write([]byte("too long")))
		data, control := make([]byte, 3), make([]byte, 64)
		n, controlSize, flags, from, err := server.ReadMsgUDP(data, control)
		require.NoError(t, err)
		require.Equal(t, "too", string(data[:n]))
		require.NotZero(t, flags&unix.MSG_TRUNC)
		require.Equal(t, client.LocalAddr().String(), from.String())
		require.Equal(t, []byte{127, 0, 0, 1}, must(unix.ParseSocketControlMessage(control[:controlSize]))[0].Data[8:])

		require.NoError(t, server.Close())
		must(client.Write(data))
		_, err = client.Read(data)
		require.ErrorIs(t, err, syscall.ECONNREFUSED)
	})
}

func TestUnixSocketsHaveNamesOnTheDisk(t *testing.T) {
	onLinuxAndInProcess(t, func(t testing.TB, dir string) {
		for _, network := range []string{"unix", "unixpacket"} {
			path := filepath.Join(dir, network)
			listener := must(net.ListenUnix(network, &net.UnixAddr{Name: path}))
			require.Equal(t, os.ModeSocket, must(os.Stat(path)).Mode().Type())
			listener.SetUnlinkOnClose(false)
			require.NoError(t, listener.Close())
			_, err := net.Dial(network, path)
			require.ErrorIs(t, err, syscall.ECONNREFUSED)
			_, err = net.Listen(network, path)
			require.ErrorIs(t, err, syscall.EADDRINUSE)
			require.NoError(t, os.Remove(path))
			require.NoError(t, must(net.Listen(network, path)).Close())
			require.NoFileExists(t, path)
		}
		one := must(net.ListenPacket("unixgram", filepath.Join(dir, "one")))
		defer one.Close()
		other := must(net.ListenPacket("unixgram", filepath.Join(dir, "other")))
		defer other.Close()
		must(one.WriteTo([]byte("hello"), other.LocalAddr()))
		n, from, err := other.ReadFrom(make([]byte, 8))
		require.NoError(t, err)
		require.Equal(t, []any{5, one.LocalAddr().String()}, []any{n, from.String()})
	})
}

func TestASocketPairPassesDescriptors(t *testing.T) {
	onLinuxAndInProcess(t, func(t testing.TB, dir string) {
		var ends [2]*net.UnixConn
		for i, fd := range must(unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)) {
			file := os.NewFile(uintptr(fd), "end")
			ends[i] = must(net.FileConn(file)).(*net.UnixConn)
			defer ends[i].Close()
			require.NoError(t, file.Close())
		}
		path := filepath.Join(dir, "passed")
		require.NoError(t, os.WriteFile(path, []byte("contents"), 0o600))
		file := must(os.Open(path))
		_, _, err := ends[0].WriteMsgUnix([]byte("x"), unix.UnixRights(int(file.Fd())), nil)
		require.NoError(t, err)
		require.NoError(t, file.Close())

		control := make([]byte, 64)
		_, size, _, _, err := ends[1].ReadMsgUnix(make([]byte, 1), control)
		require.NoError(t, err)
		fds := must(unix.ParseUnixRights(&must(unix.ParseSocketControlMessage(control[:size]))[0]))
		passed := os.NewFile(uintptr(fds[0]), "passed")
		defer passed.Close()
		require.Equal(t, "contents", readOnce(passed))
	})
}

// The function that RawConn.Read calls is not waiting when the second write comes.
func TestDataThatArrivesBetweenTwoWaitsEndsTheSecond(t *testing.T) {
	onLinuxAndInProcess(t, func(t testing.TB, dir string) {
		near, far, stop, err := connectedPair("unix", filepath.Join(dir, "socket"))
		require.NoError(t, err)
		defer stop()
		require.NoError(t, near.SetDeadline(time.Now().Add(10*time.Second)))
		got := 0
		require.NoError(t, must(near.(*net.UnixConn).SyscallConn()).Read(func(fd uintptr) bool {
			n, _ := unix.Read(int(fd), make([]byte, 8))
			must(far.Write([]byte{1}))
			got += max(n, 0)
			return got >= 2
		}))
	})
}
