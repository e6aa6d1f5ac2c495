//go:build linux && (amd64 || arm64)

package linux

import (
	"encoding/binary"
	"syscall"
)

// Control messages are the ancillary data of sendmsg and recvmsg.

const (
	descriptorSize = 4
	// maxRights is SCM_MAX_FD.
	maxRights = 253
)

// rightsIn returns the files that a message passes by SCM_RIGHTS, each with a reference held.
// Control messages of other types are ignored.
func (c *call) rightsIn(s socket, control []byte) (rights []file, err error) {
	if len(control) == 0 || s.base().family != syscall.AF_UNIX {
		return nil, nil
	}
	// The parser's results point into its argument, which must not be on a stack.
	messages, err := syscall.ParseSocketControlMessage(append([]byte(nil), control...))
	if err != nil {
		return nil, syscall.EINVAL
	}
	for _, m := range messages {
		if m.Header.Level != syscall.SOL_SOCKET || m.Header.Type != syscall.SCM_RIGHTS {
			continue
		}
		for b := m.Data; len(b) >= descriptorSize; b = b[descriptorSize:] {
			f, err := c.lookUp(int(int32(binary.NativeEndian.Uint32(b))))
			if err != nil {
				return nil, err
			}
			rights = append(rights, f)
		}
	}
	if len(rights) > maxRights {
		return nil, syscall.EINVAL
	}
	for _, f := range rights {
		hold(f)
	}
	return rights, nil
}

// controlWriter fills the control buffer of a recvmsg.
type controlWriter struct {
	size, used int
	truncated  bool
}

// room is how much data one more message could have.
func (w *controlWriter) room() int { return max(w.size-w.used-syscall.SizeofCmsghdr, 0) }

func (w *controlWriter) put(buffer []byte, level, kind int, data []byte) {
	if len(data) > w.room() {
		w.truncated, data = true, data[:w.room()]
	}
	if w.size-w.used < syscall.SizeofCmsghdr {
		return
	}
	b := buffer[w.used:]
	binary.NativeEndian.PutUint64(b, uint64(syscall.CmsgLen(len(data))))
	binary.NativeEndian.PutUint32(b[8:], uint32(level))
	binary.NativeEndian.PutUint32(b[12:], uint32(kind))
	copy(b[syscall.SizeofCmsghdr:], data)
	w.used = min(w.used+syscall.CmsgSpace(len(data)), w.size)
}

// putControl gives the program what came with a message, as far as it has room.
func (c *call) putControl(s socket, m message, h *msghdr, flags int) {
	var buffer []byte
	if h.Control != 0 {
		buffer = arrayAt[byte](c, &h.Control, int(h.Controllen))
	}
	w, base := controlWriter{size: len(buffer)}, s.base()
	if ip := m.to.ip.Addr(); ip.IsValid() {
		index := binary.NativeEndian.AppendUint32(nil, interfaceIndex(ip))
		if base.option(syscall.SOL_IPV6, syscall.IPV6_RECVPKTINFO) != 0 {
			mapped := ip.As16()
			w.put(buffer, syscall.SOL_IPV6, syscall.IPV6_PKTINFO, append(mapped[:], index...))
		}
		if base.option(syscall.SOL_IP, syscall.IP_PKTINFO) != 0 && ip.Is4() {
			w.put(buffer, syscall.SOL_IP, syscall.IP_PKTINFO, append(append(index, ip.AsSlice()...), ip.AsSlice()...))
		}
	}
	if base.family == syscall.AF_UNIX && base.option(syscall.SOL_SOCKET, syscall.SO_PASSCRED) != 0 {
		w.put(buffer, syscall.SOL_SOCKET, syscall.SCM_CREDENTIALS, encode(m.writer))
	}
	var numbers []byte
	for _, f := range m.rights {
		if len(numbers)+descriptorSize > w.room() {
			break
		}
		if fd, err := c.install(f, flags&syscall.MSG_CMSG_CLOEXEC != 0); err == nil {
			numbers = binary.NativeEndian.AppendUint32(numbers, uint32(fd))
		}
	}
	c.dropAll(m.rights)
	if numbers != nil {
		w.put(buffer, syscall.SOL_SOCKET, syscall.SCM_RIGHTS, numbers)
	}
	h.Controllen = uint64(w.used)
	if w.truncated || len(numbers) < descriptorSize*len(m.rights) {
		h.Flags |= syscall.MSG_CTRUNC
	}
}

func (p *Process) credentials() syscall.Ucred {
	return syscall.Ucred{Pid: int32(p.pid), Uid: p.config.User.UID, Gid: p.config.User.GID}
}
