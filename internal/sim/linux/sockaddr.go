//go:build linux && (amd64 || arm64)

package linux

import (
	"encoding/binary"
	"net/netip"
	"strings"
	"syscall"
)

const (
	familySize = 2
	// maxSockaddr is the size of sockaddr_storage.
	maxSockaddr = 128
	// shortSockaddrInet6 is the older form, which has no scope.
	shortSockaddrInet6 = 24
)

// sockaddr is a socket address of any family. The zero value is no address.
type sockaddr struct {
	family int
	size   int // as the program gave it, or as it is to be told
	ip     netip.AddrPort
	// path is a Unix socket's name: it starts with NUL if it is abstract, and is
	// empty if there is none.
	path string
	pid  uint32 // of netlink
}

func (a sockaddr) given() bool { return a.size > 0 }

func unixAddress(path string) sockaddr {
	a := sockaddr{family: syscall.AF_UNIX, size: familySize + len(path), path: path}
	if path != "" && path[0] != 0 {
		a.size++ // the terminating NUL
	}
	return a
}

// inetAddress is at as a socket of the family shows it.
func inetAddress(family int, at netip.AddrPort) sockaddr {
	if family == syscall.AF_INET6 {
		return sockaddr{family: family, size: syscall.SizeofSockaddrInet6, ip: at}
	}
	return sockaddr{family: family, size: syscall.SizeofSockaddrInet4, ip: at}
}

// decodeSockaddr leaves it to the socket to say whether the family and the size will do.
func decodeSockaddr(b []byte) (sockaddr, error) {
	size := len(b)
	if size < familySize {
		return sockaddr{}, syscall.EINVAL
	}
	a := sockaddr{family: int(binary.NativeEndian.Uint16(b)), size: size}
	switch {
	case a.family == syscall.AF_INET && size >= syscall.SizeofSockaddrInet4:
		a.ip = netip.AddrPortFrom(netip.AddrFrom4([4]byte(b[4:])), binary.BigEndian.Uint16(b[2:]))
	case a.family == syscall.AF_INET6 && size >= shortSockaddrInet6:
		a.ip = netip.AddrPortFrom(netip.AddrFrom16([16]byte(b[8:])).Unmap(), binary.BigEndian.Uint16(b[2:]))
	case a.family == syscall.AF_UNIX:
		a.path = string(b[familySize:])
		if a.path != "" && a.path[0] != 0 {
			a.path, _, _ = strings.Cut(a.path, "\x00")
		}
	}
	return a, nil
}

// sockaddr is the address at argument i, whose size is the next argument.
func (c *call) sockaddr(i int) (sockaddr, error) {
	size := c.int(i + 1)
	if size < familySize || size > maxSockaddr {
		return sockaddr{}, syscall.EINVAL
	}
	return decodeSockaddr(array[byte](c, i, size))
}

// putSockaddr stores as much of the address as fits in *size bytes, and sets *size to its full
// length. Buffer returns the program's memory for it.
func putSockaddr(a sockaddr, size *uint32, buffer func(n int) []byte) error {
	if int32(*size) < 0 {
		return syscall.EINVAL
	}
	var b [maxSockaddr]byte
	binary.NativeEndian.PutUint16(b[:], uint16(a.family))
	switch a.family {
	case syscall.AF_INET:
		binary.BigEndian.PutUint16(b[2:], a.ip.Port())
		*(*[4]byte)(b[4:]) = a.ip.Addr().As4()
	case syscall.AF_INET6:
		binary.BigEndian.PutUint16(b[2:], a.ip.Port())
		*(*[16]byte)(b[8:]) = a.ip.Addr().As16()
	case syscall.AF_UNIX:
		copy(b[familySize:], a.path)
	case syscall.AF_NETLINK:
		binary.NativeEndian.PutUint32(b[4:], a.pid)
	}
	copy(buffer(min(int(*size), a.size)), b[:])
	*size = uint32(a.size)
	return nil
}

// returnSockaddr is putSockaddr for argument i and the next.
func (c *call) returnSockaddr(a sockaddr, i int) error {
	return putSockaddr(a, required[uint32](c, i+1), func(n int) []byte { return array[byte](c, i, n) })
}
