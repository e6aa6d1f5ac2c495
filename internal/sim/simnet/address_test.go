package simnet_test

import (
	"context"
	"net"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dst/dst/internal/sim/kernel"
)

func TestWhoReachesAListener(t *testing.T) {
	for _, c := range []struct {
		listen, addr   string
		public, v4, v6 bool
	}{
		{":80", "10.0.0.3:80", true, true, true},
		{"0.0.0.0:http", "10.0.0.3:80", true, true, true},
		{"[::]:80", "10.0.0.3:80", true, true, true},
		{"b:80", "10.0.0.3:80", true, false, false},
		{"10.0.0.3:80", "10.0.0.3:80", true, false, false},
		{"localhost:80", "127.0.0.1:80", false, true, false},
		{"127.0.0.2:80", "127.0.0.2:80", false, false, false},
		{"[::1]:80", "[::1]:80", false, false, true},
	} {
		run(t, kernel.Config{}, func(l *lab) {
			assert.Equal(l, c.addr, l.listen(l.b, c.listen).Addr().String())
			check := func(from *host, reaches bool, addresses ...string) {
				for _, address := range addresses {
					_, err := from.dial(address)
					assert.Equal(l, reaches, err == nil, "%s dials %s, listening on %s: %v", from.Name, address, c.listen, err)
				}
			}
			check(l.a, c.public, "b:80", "B.:80", "10.0.0.3:80", "[::ffff:10.0.0.3]:80")
			check(l.b, c.public, "b:80")
			check(l.b, c.v4, ":80", "127.0.0.1:80")
			check(l.b, c.v6, "[::1]:80")
			check(l.b, c.v4 || c.v6, "localhost:80")
			check(l.a, false, "localhost:80", "b:81")
		})
	}
}

func TestAddressErrors(t *testing.T) {
	run(t, kernel.Config{}, func(l *lab) {
		_, err := l.a.dial("nobody:80")
		var dns *net.DNSError
		require.ErrorAs(l, err, &dns)
		assert.True(l, dns.IsNotFound)
		require.EqualError(l, err, "dial tcp: lookup nobody: no such host")
		_, err = l.a.dial("10.9.9.9:80")
		require.ErrorIs(l, err, syscall.EHOSTUNREACH)
		_, err = l.a.dial("b:gopher")
		require.EqualError(l, err, "dial tcp: lookup tcp/gopher: unknown port")
		_, err = l.a.DialContext(context.Background(), "unix", "socket")
		require.EqualError(l, err, "dial unix: unknown network unix")
		_, err = l.a.Listen("tcp", "b:80")
		require.ErrorIs(l, err, syscall.EADDRNOTAVAIL)

		l.listen(l.a, "a:80")
		l.listen(l.a, "localhost:80")
		_, err = l.a.Listen("tcp", ":80")
		require.ErrorIs(l, err, syscall.EADDRINUSE)
	})
}

func TestEachDatagramHasItsOwnAddress(t *testing.T) {
	run(t, kernel.Config{}, func(l *lab) {
		a, b := l.socket(l.a, ":1"), l.socket(l.b, ":1")
		var senders []*net.UDPAddr
		for range 100 {
			l.send(a, b, "")
			_, from, err := b.ReadFrom(nil)
			require.NoError(l, err)
			senders = append(senders, from.(*net.UDPAddr))
		}
		for _, from := range senders {
			assert.Equal(l, "10.0.0.2:1", from.String())
			from.Port, from.IP[3] = 9, 9
		}
	})
}
